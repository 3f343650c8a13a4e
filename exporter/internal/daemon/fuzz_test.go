package daemon

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/judge/explain"
	"github.com/benchtail/benchtail/exporter/internal/judge/gather"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/serve/query"
)

// scripted returns line protocol with a commit for each byte of a script. Changes to bytes of text
// seldom make a history, so each byte here says what happens to one: a step, a new machine, a gap.
// Tags are added to the lines of one workload.
func scripted(script []byte, tags string, end time.Time) (commits []string) {
	var (
		random                     = rand.New(rand.NewPCG(1, 1))
		levels                     = []float64{100, 200, 300, 400}
		machine, toolchain, branch = 0, 0, "main"
		own, shared, day           = 0.01, 0.0, -len(script)
	)
	for i, b := range script {
		choice, absent := int(b/16), -1
		switch b % 16 {
		case 1:
			levels[choice%4] *= []float64{1.1, 2, 0.5, -1}[choice/4]
		case 2:
			// In nanoseconds, the last two are just within the range of values that are kept.
			levels[choice%4] = []float64{0, 1e300, 1e67, 1e-50}[choice/4]
		case 3:
			machine = choice % 3
		case 4:
			toolchain = choice % 3
		case 5:
			branch = []string{"main", "topic", "pr/1", "releases"}[choice%4]
		case 6:
			own, shared = []float64{0, 0.01, 0.1, 0.01}[choice%4], 0.05*float64(choice/4)
		case 7:
			absent = choice % 4
		case 8:
			day -= choice
		}
		day++
		text, slow := "", 1+shared*random.NormFloat64()
		for w, level := range levels {
			if w != absent {
				text += fmt.Sprintf("w%d,suite=s,branch=%s,machine=m%d,toolchain=t%d,commit=c%d%s time_ns=%g %d\n", w, branch, machine, toolchain, i,
					strings.Repeat(tags, w/3), level*slow*(1+own*random.NormFloat64())*(1+0.2*float64(machine+toolchain)), end.Add(time.Duration(day)*12*time.Hour).Unix())
			}
		}
		commits = append(commits, text)
	}
	return commits
}

// FuzzFromBytesToAQuery takes a history and a file through every stage. Either may be refused, but
// nothing may fail afterwards.
func FuzzFromBytesToAQuery(f *testing.F) {
	quiet := strings.Repeat("\x00", 20)
	f.Add([]byte(quiet+"\x71"+quiet), `,phase=total\ `, []byte("w3,suite=s,commit=c1,phase=a/b time_ns=1"))
	f.Add([]byte("\x95\x05\x96"+quiet+"\x01\x13\x03\x13\x03\x13\x03"+quiet+"\x14\x02"+quiet), ",phase=a", []byte("commit,workload,time_ms\nc1,w0,3\n"))
	f.Add([]byte(quiet+"\x14"+quiet+"\x15\x41\x00\x00\x00\x25\x00"), "", []byte("BenchmarkX-8 1 100 ns/op\n"))
	// The fuzzer is slow to grow a long script by itself.
	random := rand.New(rand.NewPCG(2, 2))
	for range *seeds {
		script := make([]byte, 90)
		for range 5 + random.IntN(30) {
			script[random.IntN(len(script))] = byte(random.IntN(16)<<4 | random.IntN(9))
		}
		f.Add(script, "", []byte{})
	}
	f.Fuzz(func(t *testing.T, script []byte, tags string, file []byte) {
		var (
			ctx, now, c, log = t.Context(), time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC), config.Default(), slog.New(slog.NewTextHandler(t.Output(), nil))
			l                = ledgertest.Open(t, t.TempDir())
			past             = history.New(l.Findings, &c, log)
			judge            = triage.New(l.StepWriter, past, &c, alerting.New(l.AlertWriter, past, alerting.Options{Config: &c}).Update, log)
		)
		reader, err := ingest.NewReader(c, "")
		must(t, err)
		ingester, drops := ingest.New(reader, l.Drops, slog.New(slog.DiscardHandler), prometheus.NewRegistry()), []string{}
		for some := range slices.Chunk(scripted(script[:min(len(script), 150)], tags, now), 6) {
			drops = append(drops, strings.Join(some, ""))
		}
		for i, drop := range append(drops, string(file)) {
			_, err := ingester.Upload(ctx, ingest.InMemory("results", []byte(drop)), fmt.Sprint(i), now)
			must(t, err)
			must(t, judge.Sync(ctx, now))
			must(t, judge.Problem())
		}

		engine := query.New(l.Findings, past, c.Limits)
		_, err = engine.Gather()
		must(t, err)
		must(t, engine.Query(ctx, query.Request{Expr: `count({__name__=~"bench_.+"})`, End: now}, func(query.Answer) {}))
		explainer := explain.Explainer{Ledger: l.Findings, Config: &c, History: past, Triage: judge}
		rows, err := explainer.Sensitivity(ctx, l.Tracks())
		must(t, err)
		replies := []any{rows, l.Steps(), l.CostOf(l.Steps())}
		for _, track := range l.Tracks()[:min(len(l.Tracks()), 12)] {
			in, err := judge.Inspect(ctx, track)
			must(t, err)
			replies = append(replies, explainer.Track(track, in, now))
		}
		if runs := l.Runs(); len(runs) > 2 {
			sides, err := gather.Stored{Ledger: l.Findings, Config: &c, History: past}.Runs(ctx, runs[len(runs)-3:len(runs)-1]...)
			must(t, err)
			report, err := compare.Sides(ctx, sides...)
			must(t, err)
			replies = append(replies, report)
		}
		// JSON has no NaN and no infinity.
		text, err := json.Marshal(replies)
		if must(t, err); strings.Contains(string(text), "%!") && !strings.Contains(tags+string(file), "%!") {
			t.Errorf("got %s", text)
		}
	})
}
