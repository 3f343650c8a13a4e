package ledger_test

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestSecondOpenIsRefused(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a folder with ?#% in its name")
	ledgertest.Open(t, dir)
	if _, err := ledger.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "in use by another benchtail") {
		t.Errorf("got %v, want a refusal that names the other daemon", err)
	}
}

func TestNewerLedgerIsRefused(t *testing.T) {
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "ledger.db"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.Exec(`PRAGMA user_version = 99`); err != nil {
		t.Fatal(err)
	}
	db.Close()
	if _, err := ledger.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "schema version 99") {
		t.Errorf("got %v, want a refusal that names the version", err)
	}
}

func TestFailedUpdateLeavesNothing(t *testing.T) {
	l := ledgertest.Open(t, t.TempDir())
	part := ledgertest.AddRun(t, l, ledgertest.Labels("a"), ledgertest.Day(0), ledgertest.Time("w", 1))
	inBytes := ledgertest.Time("other", 1)
	inBytes.Unit = result.Bytes
	err := l.Drops.Update(t.Context(), ledgertest.Day(1), func(tx *ledger.DropTx) error {
		return tx.Set(part, 1, []result.Sample{ledgertest.Time("new", 2), inBytes})
	})
	if !errors.As(err, new(*ledger.MeasureError)) {
		t.Fatalf("got %v, want a MeasureError", err)
	}
	ledgertest.AddRun(t, l, ledgertest.Labels("b"), ledgertest.Day(2), ledgertest.Time("next", 3))
	want := map[cell]values{{1, "w"}: {Value: 1}, {2, "next"}: {Value: 3}}
	if diff := cmp.Diff(want, read(t, l, ledger.Always())); diff != "" || len(l.Tracks()) != 2 {
		t.Errorf("%d tracks, want 2; results:\n%s", len(l.Tracks()), diff)
	}
}

func TestRunsNeverShareAMillisecond(t *testing.T) {
	l := ledgertest.Open(t, t.TempDir())
	at := ledgertest.Day(0)
	withdrawn := ledgertest.AddRun(t, l, ledgertest.Labels("a"), at, ledgertest.Time("w", 1))
	ledgertest.Rewrite(t, l, withdrawn, at)
	ledgertest.AddRun(t, l, ledgertest.Labels("a"), at, ledgertest.Time("w", 1))
	ledgertest.AddRun(t, l, ledgertest.Labels("b"), at, ledgertest.Time("w", 1))
	ledgertest.AddRun(t, l, result.Labels{Suite: "other"}, at, ledgertest.Time("w", 1))
	var offsets []int64
	for _, run := range l.Runs() {
		offsets = append(offsets, run.Time-at.UnixMilli())
	}
	if want := []int64{0, 1, 2, 0}; !slices.Equal(offsets, want) {
		t.Errorf("got offsets %v, want %v", offsets, want)
	}
}

type cell struct {
	Run      ledger.RunID
	Workload string
}

type values struct {
	Value, Spread float64
	HasSpread     bool
}

func read(t *testing.T, l *ledger.Ledger, span ledger.Span) map[cell]values {
	t.Helper()
	got := map[cell]values{}
	if err := l.Points(t.Context(), l.Tracks(), span, func(track *ledger.Track, points []ledger.Point) error {
		for i, p := range points {
			if i > 0 && p.Time <= points[i-1].Time {
				t.Errorf("%s: points are out of order", track.Workload)
			}
			f := values{Value: p.Value}
			if !math.IsNaN(p.Spread) {
				f.Spread, f.HasSpread = p.Spread, true
			}
			got[cell{p.Run, track.Workload}] = f
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return got
}

// Chunks and journal must both agree with a plain map, through any additions,
// rewrites and restarts, with tracks that straddle buckets.
func TestChunksAndJournalFollowAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	dir, model := t.TempDir(), map[cell]values{}
	l := ledgertest.Open(t, dir)
	var parts []ledger.Part
	for step := range 60 {
		var samples []result.Sample
		for _, w := range random.Perm(200)[:random.IntN(200)] {
			s := ledgertest.Time(fmt.Sprint("w", w), float64(random.IntN(3)))
			if s.HasSpread = random.IntN(2) == 0; s.HasSpread {
				s.Spread, s.Repetitions = float64(random.IntN(2)), []float64{1, 2}
			}
			samples = append(samples, s)
		}
		var part ledger.Part
		if step < 5 || random.IntN(2) == 0 {
			part = ledgertest.AddRun(t, l, ledgertest.Labels(fmt.Sprint(step)), ledgertest.Day(random.IntN(30)), samples...)
			parts = append(parts, part)
		} else {
			part = parts[random.IntN(len(parts))]
			ledgertest.Rewrite(t, l, part, ledgertest.Day(99), samples...)
		}
		maps.DeleteFunc(model, func(c cell, _ values) bool { return c.Run == part.Run })
		for _, s := range samples {
			model[cell{part.Run, s.Workload}] = values{s.Value, s.Spread, s.HasSpread}
		}
		if step%25 == 24 {
			l.Close()
			l = ledgertest.Open(t, dir)
		}
	}

	if !maps.Equal(model, read(t, l, ledger.Always())) {
		t.Error("the chunks differ from the model")
	}
	journal := map[cell]values{}
	for _, run := range l.Runs() {
		d, err := l.Deliveries.Delivery(t.Context(), "a new sink", run.ID)
		if err != nil || len(d.Results) != run.Results {
			t.Fatalf("run %v counts %d results; delivery %v, error %v", run.ID, run.Results, d, err)
		}
		for _, r := range d.Results {
			journal[cell{run.ID, l.Track(r.Track).Workload}] = values{r.Value, r.Spread, r.HasSpread}
		}
	}
	if !maps.Equal(model, journal) {
		t.Error("the journal differs from the model")
	}

	span := ledger.Span{From: ledgertest.Day(10).UnixMilli(), To: ledgertest.Day(20).UnixMilli()}
	maps.DeleteFunc(model, func(c cell, _ values) bool { return !span.Holds(l.Run(c.Run).Time) })
	if !maps.Equal(model, read(t, l, span)) {
		t.Error("a span of the chunks differs from the model")
	}
	want, got := map[string]int64{}, map[string]int64{}
	for c := range model {
		want[c.Workload] = max(want[c.Workload], l.Run(c.Run).Time)
	}
	if err := l.Newest(t.Context(), l.Tracks(), span, func(track *ledger.Track, points []ledger.Point) error {
		got[track.Workload] = points[len(points)-1].Time * int64(len(points))
		return nil
	}); err != nil || !maps.Equal(want, got) {
		t.Errorf("the newest points differ from the model (error %v)", err)
	}
}
