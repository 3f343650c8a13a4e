package gather_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/judge/gather"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// How the output of go test may end.
const (
	passed   = "PASS\n"
	killed   = ""
	panicked = "panic: boom\nexit status 2\nFAIL\tp\t0.1s\n"
)

// A push has labels as name=value, beside those of a pull request's first commit.
type push struct{ labels, end string }

// sides uploads a commit of main on day 0 and then the pushes, and gathers main and pr/9.
func sides(t *testing.T, pushes ...push) (base, head compare.Side) {
	t.Helper()
	c, l := config.Default(), ledgertest.Open(t, t.TempDir())
	reader, err := ingest.NewReader(c, "")
	if err != nil {
		t.Fatal(err)
	}
	in := ingest.New(reader, l.Drops, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	for i, p := range append([]push{{"branch=main commit=aaaa000 time=2025-01-01T00:00:00Z", passed}}, pushes...) {
		input := ingest.InMemory("bench.txt", fmt.Appendf(nil, "goos: linux\npkg: p\nBenchmarkN%d 1 1 ns/op\n%s", i, p.end))
		for label := range strings.FieldsSeq("suite=s branch=pr/9 commit=bbbb001 machine=x86 " + p.labels) {
			name, value, _ := strings.Cut(label, "=")
			if err := labeling.Set(&input.Given, name, value); err != nil {
				t.Fatal(err)
			}
		}
		if reports, err := in.Upload(t.Context(), input, fmt.Sprint(i), ledgertest.Day(10+i)); err != nil || reports[0].Outcome != ingest.Added {
			t.Fatal(reports, err)
		}
	}
	stored := gather.Stored{Ledger: l.Findings, Config: &c, History: history.New(l.Findings, &c, slog.New(slog.DiscardHandler))}
	both, err := stored.Sides(t.Context(), "", []string{"main", "pr/9"})
	if err != nil {
		t.Fatal(err)
	}
	return both[0], both[1]
}

func TestWhatMakesASideIncomplete(t *testing.T) {
	for name, tc := range map[string]struct {
		pushes []push
		want   string
	}{
		"killed":                    {[]push{{"", killed}}, "a file of r2 is cut short"},
		"failed":                    {[]push{{"", panicked}}, "a file of r2 reports a failure"},
		"killed, and run again":     {[]push{{"", killed}, {"", passed}}, ""},
		"killed on another machine": {[]push{{"machine=arm", killed}, {"", passed}}, "a file of r2 is cut short"},
		"an earlier shard killed":   {[]push{{"shard=1/2", killed}, {"shard=2/2", passed}}, "a file of r2 is cut short"},
		"that shard run again":      {[]push{{"shard=1/2", killed}, {"shard=2/2", passed}, {"shard=1/2", passed}}, ""},
		"a machine lacks a shard":   {[]push{{"shard=1/2", passed}, {"shard=2/2", passed}, {"shard=1/2 machine=arm", passed}}, "it has 1 of 2 shards on arm"},
		"hosted shards":             {[]push{{"shard=1/2 shared_hardware=true", passed}, {"shard=2/2 machine=arm shared_hardware=true", passed}}, ""},
		"a suite lags":              {[]push{{"", passed}, {"suite=t", passed}, {"commit=bbbb002", passed}}, "the suite t is at bbbb001, and s at bbbb002"},
		"it has caught up":          {[]push{{"suite=t", passed}, {"commit=bbbb002", passed}, {"suite=t commit=bbbb002", passed}}, ""},
	} {
		if _, head := sides(t, tc.pushes...); head.Incomplete != tc.want {
			t.Errorf("%s: got %q, want %q", name, head.Incomplete, tc.want)
		}
	}
}

func TestABaseIsCalledEarlierOnlyIfThatIsKnown(t *testing.T) {
	later := push{"branch=main commit=aaaa002 time=2025-01-03T00:00:00Z", passed}
	for labels, want := range map[string]struct {
		commit, note string
		warnings     int
	}{
		"merge_base=aaaa001 merge_base_time=2025-01-02T00:00:00Z": {"aaaa000", "the nearest earlier commit", 0},
		"merge_base=aaaa001": {"aaaa002", "could not be placed", 1},
		"":                   {"aaaa002", "is not known", 1},
	} {
		base, _ := sides(t, later, push{labels, passed})
		if base.Commits[0] != want.commit || !strings.Contains(base.Note, want.note) || len(base.Warnings) != want.warnings ||
			want.warnings > 0 && strings.Contains(base.Note, "earlier") {
			t.Errorf("%q: got %+v, want %+v", labels, base.Source, want)
		}
	}
}
