package query_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/serve/query"
	"github.com/benchtail/benchtail/parsers/result"
)

// wide has 500 workloads on each of days 1 to 40.
func wide(t *testing.T) *ledger.Ledger {
	l := ledgertest.Open(t, t.TempDir())
	for n := 1; n <= 40; n++ {
		var samples []result.Sample
		for w := range 500 {
			samples = append(samples, ledgertest.Time(fmt.Sprint("w", w), float64(1000*n+w)))
		}
		ledgertest.AddRun(t, l, ledgertest.Labels(fmt.Sprint("c", n)), day(n), samples...)
	}
	return l
}

func engineWithMemory(l *ledger.Ledger, mib int) *query.Engine {
	limits := config.Default().Limits
	limits.QueryMemoryMiB = mib
	return query.New(l.Findings, history.New(l.Findings, &config.Config{}, nil), limits)
}

func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestCostlyQueriesAreRefusedBeforeTheyTakeTheMemory(t *testing.T) {
	const (
		mib             = 4
		latest          = "bench_latest_seconds"
		memory, samples = "limits.query_memory_mib", "limits.query_samples"
	)
	e, repeat := engineWithMemory(wide(t), mib), strings.Repeat
	long := `label_replace(` + latest + `, "a", "` + repeat("x", 500) + `", "", "")`
	longOne := `absent(none{a="` + repeat("x", 20_000) + `"})`
	for name, tc := range map[string]struct {
		expr string
		step time.Duration
		want string
	}{
		"a tiny step":             {expr: `max_over_time(` + latest + `[1y:1ms])`, want: samples},
		"a step of nothing":       {expr: latest + `[1h:0.0001]`, want: "1ms"},
		"nested subqueries":       {expr: `max_over_time(max_over_time(vector(1)[1s:1ms])[1y:1d])`, want: samples},
		"a subquery's result":     {expr: `max_over_time(` + latest + `[30d:1m])`, want: memory},
		"a long window":           {expr: `quantile_over_time(0.5, vector(1)[1d:1s])`, want: memory},
		"a distant subquery":      {expr: `vector(1)[1h:1m] @ 9e15`, want: "between the years"},
		"a range's result":        {expr: latest, step: 10 * time.Minute, want: memory},
		"simulated scrapes":       {expr: latest + `[30d]`, want: memory},
		"many series":             {expr: `count(count_over_time(bench_result_seconds[1y]))`, want: memory},
		"label_replace":           {expr: `label_replace(` + long + `, "a", "` + repeat("$1", 500) + `", "a", "(.*)")`, want: memory},
		"label_join":              {expr: `label_join(` + long + `, "a", ""` + repeat(`, "a"`, 60) + `)`, want: memory},
		"a separator":             {expr: `label_join(` + latest + `, "a", "` + repeat("x", 100_000) + `", "b", "c")`, want: memory},
		"group_left":              {expr: latest + ` * on () group_left (a) ` + longOne, want: memory},
		"a long partner":          {expr: latest + ` * on () group_left () ` + longOne, want: memory},
		"count_values":            {expr: `count_values("v", ` + latest + ` * time())`, step: time.Hour, want: memory},
		"topk's heaps":            {expr: `topk by (workload) (1e9, ` + latest + `)`, want: memory},
		"many operands":           {expr: latest + repeat(" or "+latest, 100), want: memory},
		"a long expression":       {expr: "1" + repeat("+1", 100_000), want: "more than 10000"},
		"deep nesting":            {expr: repeat("(", 600) + "1" + repeat(")", 600), want: "500 deep"},
		"an error for each label": {expr: `a + on (` + repeat("x,", 400) + `) group_left (` + repeat("x,", 400) + `) b`, want: "more than 64"},
		"repetitions":             {expr: `{a=~"` + repeat("b.{1000}", 500) + `"}`, want: memory},
		"repetitions to replace":  {expr: `label_replace(vector(1), "a", "", "", "` + repeat("b.{1000}", 500) + `")`, want: memory},
		"a slow pattern":          {expr: `{a=~"b` + repeat(".*", 10_000) + `"}`, want: "list of names"},
	} {
		var err error
		bytes := allocated(func() {
			err = e.Query(t.Context(), query.Request{Expr: tc.expr, Start: day(1), End: day(41), Step: tc.step}, func(query.Answer) {})
		})
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
		// This counts garbage too, and batches make plenty.
		if bytes > 20*mib<<20 {
			t.Errorf("%s: it allocated %d MiB", name, bytes>>20)
		}
	}
	if got, _ := ask(t, e, query.Request{Expr: "count(" + latest + ")", End: day(41)}); len(got) != 1 || got[0] != 500 {
		t.Errorf("afterwards: got %v, want 500", got)
	}
}

func TestASmallAnswerNeedsLittleMemoryHoweverManyStepsItHas(t *testing.T) {
	const expr = `sum_over_time(count(bench_latest_seconds / bench_latest_seconds)[30d:1h])`
	if got, _ := ask(t, engineWithMemory(wide(t), 4), query.Request{Expr: expr, End: day(41)}); len(got) != 1 || got[0] != 500*30*24 {
		t.Errorf("got %v, want %d", got, 500*30*24)
	}
}

func TestAListOfNamesMayBeLong(t *testing.T) {
	expr := `bench_latest_seconds{workload=~"(w` + strings.Repeat(`|f\\(x\\)\\.y\\{1\\}`, 3000) + `)"}`
	if got, _ := ask(t, engine(filled(t)), query.Request{Expr: expr, End: day(41)}); len(got) != 1 {
		t.Errorf("got %v, want one value", got)
	}
}

func TestTooManySamplesNamesTheLimit(t *testing.T) {
	limits := config.Default().Limits
	limits.QuerySamples = 2
	l := filled(t)
	e := query.New(l.Findings, history.New(l.Findings, &config.Config{}, nil), limits)
	err := e.Query(t.Context(), query.Request{Expr: `bench_track_seconds[1y]`, End: day(100)}, func(query.Answer) {})
	if err == nil || !strings.Contains(err.Error(), "limits.query_samples") {
		t.Errorf("got %v, want the limit's name", err)
	}
}

func TestAQueryThatIsOutOfTimeIsNotParsed(t *testing.T) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	if err := engine(filled(t)).Query(ctx, query.Request{Expr: "(", End: day(1)}, func(query.Answer) {}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestLookupsShareTheLimits(t *testing.T) {
	e := engineWithMemory(wide(t), 2)
	for _, tc := range []struct {
		selectors []string
		want      string
	}{
		{[]string{"bench_track_seconds"}, "<nil>"},
		{[]string{"bench_result_seconds"}, "limits.query_memory_mib"},
		{[]string{`{a=~"` + strings.Repeat("b.{1000}", 500) + `"}`}, "limits.query_memory_mib"},
		{strings.Fields(strings.Repeat("a ", 6000)), "more than 10000"},
	} {
		err := e.WithLookup(t.Context(), tc.selectors, ledger.Always(), func(l query.Lookup) error {
			_, err := e.Series(t.Context(), l)
			return err
		})
		if !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%.30s: got %v, want %s", tc.selectors[0], err, tc.want)
		}
	}
}
