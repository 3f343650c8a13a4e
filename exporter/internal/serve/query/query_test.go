package query_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/serve/query"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

var day = ledgertest.Day

// filled has w at 1, 2 and 3 on days 10, 20 and 30, just after midnight, and a pull request.
func filled(t *testing.T) *ledger.Ledger {
	l := ledgertest.Open(t, t.TempDir())
	for n := 1; n <= 3; n++ {
		ledgertest.AddRun(t, l, ledgertest.Labels(fmt.Sprint("c", n)), day(10*n).Add(time.Second), ledgertest.Time("w", float64(n)))
	}
	pr := ledgertest.Labels("p")
	pr.Branch = "pr/1"
	ledgertest.AddRun(t, l, pr, day(31), ledgertest.Time("draft", 9))
	return l
}

func engine(l *ledger.Ledger) *query.Engine {
	return query.New(l.Findings, history.New(l.Findings, &config.Config{}, nil), config.Default().Limits)
}

func ask(t *testing.T, e *query.Engine, req query.Request) (values []float64, warning string) {
	t.Helper()
	if err := e.Query(t.Context(), req, func(a query.Answer) {
		warning = strings.Join(a.Warnings, "\n")
		switch v := a.Value.(type) {
		case promql.Vector:
			for _, s := range v {
				values = append(values, s.F)
			}
		case promql.Matrix:
			for _, s := range v {
				for _, p := range s.Floats {
					values = append(values, p.F)
				}
			}
		}
	}); err != nil {
		t.Fatalf("%s: %v", req.Expr, err)
	}
	return values, warning
}

func TestLatestAnswersForAnyTime(t *testing.T) {
	e := engine(filled(t))
	const latest = `bench_latest_seconds{workload="w"}`
	for _, tc := range []struct {
		req  query.Request
		want []float64
	}{
		{query.Request{Expr: latest, End: day(10)}, nil},
		{query.Request{Expr: latest, End: day(20).Add(time.Second - time.Millisecond)}, []float64{1}},
		{query.Request{Expr: latest, End: day(20).Add(time.Second)}, []float64{2}},
		{query.Request{Expr: latest, End: day(900)}, []float64{3}},
		{query.Request{Expr: latest + " offset 10d", End: day(35)}, []float64{2}},
		{query.Request{Expr: latest, Start: day(1), End: day(43), Step: 7 * 24 * time.Hour}, []float64{1, 2, 2, 3, 3}},
		{query.Request{Expr: latest + "[3m]", End: day(20).Add(90 * time.Second)}, []float64{1, 1, 2, 2}},
		{query.Request{Expr: "changes(" + latest + "[1y])", End: day(100)}, []float64{2}},
		{query.Request{Expr: "min_over_time(" + latest + "[15d:1d])", End: day(40)}, []float64{2}},
	} {
		if got, warning := ask(t, e, tc.req); !slices.Equal(got, tc.want) || warning != "" {
			t.Errorf("%+v: got %v and warning %q, want %v", tc.req, got, warning, tc.want)
		}
	}
}

func TestAdviceComesOnlyWhereSparsenessIsTheCause(t *testing.T) {
	e := engine(filled(t))
	for _, tc := range []struct {
		req  query.Request
		want string
	}{
		{query.Request{Expr: `bench_result_seconds{workload="w"}`, End: day(100)}, `bench_latest_seconds{workload="w"} to get the newest`},
		{query.Request{Expr: `sum(bench_track_seconds{workload="w"})`, End: day(100)}, `bench_track_seconds{workload="w"}[99d] as an instant query`},
		{query.Request{Expr: `bench_result_seconds{commit="c1"}[1d]`, End: day(100)}, `last_over_time(bench_result_seconds{commit="c1"}[119d])`},
		{query.Request{Expr: `bench_track_seconds{workload="w"}`, Start: day(1), End: day(40), Step: 24 * time.Hour}, "bench_latest_seconds"},
		{query.Request{Expr: `bench_run_info`, End: day(1)}, "Ask at a later time"},
		{query.Request{Expr: `bench_result_seconds{workload="misspelt"}`, End: day(100)}, ""},
		{query.Request{Expr: `max_over_time(bench_track_seconds[1y]) > 100`, End: day(100)}, ""},
		{query.Request{Expr: `bench_step_info`, End: day(100)}, ""},
	} {
		got, warning := ask(t, e, tc.req)
		if len(got) > 0 || !strings.Contains(warning, tc.want) || tc.want == "" && warning != "" {
			t.Errorf("%s: got %v and warning %q, want %q", tc.req.Expr, got, warning, tc.want)
		}
	}
}

func TestSelectorsThatShareAReadKeepTheirOwnSpans(t *testing.T) {
	e := engine(filled(t))
	for expr, want := range map[string][]float64{
		`100 * sum_over_time(bench_track_seconds{workload="w"}[20d]) + sum_over_time(bench_track_seconds{workload="w"}[20d] offset 10d)`:         {503},
		`100 * count(count_over_time(bench_result_seconds{workload="w"}[6d])) + count(count_over_time(bench_result_seconds{workload="w"}[30d]))`: {103},
		`100 * last_over_time(bench_track_seconds{workload="w"}[20d]) + last_over_time(bench_track_seconds{workload="w"}[20d] offset 10d)`:       {302},
		`100 * last_over_time(bench_track_seconds{workload="w"}[20d]) + sum_over_time(bench_track_seconds{workload="w"}[20d] offset 3d)`:         {305},
		`100 * min_over_time(bench_latest_seconds{workload="w"}[12d]) + min_over_time(bench_latest_seconds{workload="w"}[12d] offset 10d)`:       {201},
	} {
		if got, _ := ask(t, e, query.Request{Expr: expr, End: day(35)}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", expr, got, want)
		}
	}
}

func TestOverlappingSelectorsCountOnceTowardsTheLimit(t *testing.T) {
	limits := config.Default().Limits
	limits.QuerySeries = 1
	const expr = `sum_over_time(bench_track_seconds{workload="w"}[20d]) + sum_over_time(bench_track_seconds{workload="w"}[20d] offset 10d)`
	l := filled(t)
	if got, _ := ask(t, query.New(l.Findings, history.New(l.Findings, &config.Config{}, nil), limits), query.Request{Expr: expr, End: day(35)}); !slices.Equal(got, []float64{8}) {
		t.Errorf("got %v, want 8", got)
	}
}

func TestALaterChangeDoesNotHideAnEarlierOneFromItsOwnTime(t *testing.T) {
	l := filled(t)
	ledgertest.AddRun(t, l, ledgertest.Labels("c4"), day(34), ledgertest.Time("w", 30))
	expr := fmt.Sprintf(`100 * max(max_over_time(%s[20d])) + max(max_over_time(%[1]s[20d] offset 10d))`, series.GroupChange)
	if got, _ := ask(t, engine(l), query.Request{Expr: expr, End: day(35)}); !slices.Equal(got, []float64{1002}) {
		t.Errorf("got %v, want 1002", got)
	}
}

func TestListedWorkloadsAreEachReadOnce(t *testing.T) {
	l := ledgertest.Open(t, t.TempDir())
	ledgertest.AddRun(t, l, ledgertest.Labels("c"), day(1), ledgertest.Time("a", 1), ledgertest.Time("b", 2), ledgertest.Time("B", 4), ledgertest.Time("c", 8))
	for matcher, want := range map[string]float64{
		`=~"(c|a)"`:              9,
		`=~"a|c|a|unknown"`:      9,
		`=~"(?i)a|b"`:            7,
		`!~"a|b"`:                12,
		`=~"a|b", workload!="a"`: 2,
	} {
		expr := "sum(sum_over_time(bench_track_seconds{workload" + matcher + "}[1y]))"
		if got, _ := ask(t, engine(l), query.Request{Expr: expr, End: day(2)}); !slices.Equal(got, []float64{want}) {
			t.Errorf("%s: got %v, want %v", expr, got, want)
		}
	}
}

func TestLabelValuesLookPastATrackThatHasEnded(t *testing.T) {
	l := ledgertest.Open(t, t.TempDir())
	on := func(machine string) result.Labels {
		labels := ledgertest.Labels("c")
		labels.Machine = machine
		return labels
	}
	ledgertest.AddRun(t, l, on("old"), day(1), ledgertest.Time("a", 1), ledgertest.Time("b", 1))
	ledgertest.AddRun(t, l, on("kept"), day(2), ledgertest.Time("a", 1), ledgertest.Time("b", 1))
	ledgertest.AddRun(t, l, on("kept"), day(9), ledgertest.Time("b", 1))
	tracks := [][]*labels.Matcher{{labels.MustNewMatcher(labels.MatchEqual, "__name__", "bench_track_seconds")}}
	for name, want := range map[string][]string{"machine": {"kept"}, "workload": {"b"}, "group": nil, "__name__": {"bench_track_seconds"}} {
		got, err := engine(l).LabelValues(t.Context(), name, query.Lookup{Selectors: tracks, Span: ledger.Span{From: day(5).UnixMilli(), To: day(10).UnixMilli()}})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v and error %v, want %v", name, got, err, want)
		}
	}
}

func TestTooManySeriesNamesTheLimit(t *testing.T) {
	limits := config.Default().Limits
	limits.QuerySeries = 2
	l := filled(t)
	e := query.New(l.Findings, history.New(l.Findings, &config.Config{}, nil), limits)
	err := e.Query(t.Context(), query.Request{Expr: `bench_result_seconds[1y]`, End: day(100)}, func(query.Answer) {})
	if err == nil || !strings.Contains(err.Error(), "limits.query_series") {
		t.Errorf("got %v, want the limit's name", err)
	}
}

func TestStepsAndAlertsAsSeries(t *testing.T) {
	l := filled(t)
	if err := errors.Join(
		l.StepWriter.Update(t.Context(), day(50), func(tx *ledger.StepTx) error {
			return tx.PutStep(ledger.Step{Incident: 1, Track: 1, BaseRun: 1, Run: 2, Before: 0, After: 2, Verdict: "environment", State: "open"})
		}),
		l.AlertWriter.SetAlerts(t.Context(), day(50), map[string]ledger.Alert{"k": {
			Name: "A", Family: "bench_incident_open_steps", Value: 7, Summary: "worse",
			Labels: map[string]string{"suite": "s", "verdict": "environment", "owner": "me"},
		}}, nil),
	); err != nil {
		t.Fatal(err)
	}
	for expr, want := range map[string][]float64{
		`bench_incident_open_steps{owner="me"}`:                                {7},
		`bench_alert_info{alert="A", owner="me", verdict="", summary="worse"}`: {1},
		`bench_step_info{commit="", base_commit=""}`:                           {1},
		`bench_step_after_seconds`:                                             {2},
		`bench_step_ratio`:                                                     nil,
	} {
		if got, _ := ask(t, engine(l), query.Request{Expr: expr, End: day(50)}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", expr, got, want)
		}
	}
}

func TestMetricsHaveTheStateWithoutPullRequests(t *testing.T) {
	const want = `
# HELP bench_latest_seconds The newest value of a track.
# TYPE bench_latest_seconds gauge
bench_latest_seconds{branch="main",measure="time",phase="total",suite="s",workload="w"} 3
# HELP bench_measure_info 1 for each measure of a suite.
# TYPE bench_measure_info gauge
bench_measure_info{better="lower",measure="time",suite="s",unit="seconds"} 1
`
	if err := testutil.GatherAndCompare(prometheus.Gatherers{engine(filled(t))}, strings.NewReader(want),
		"bench_latest_seconds", "bench_measure_info", "bench_result_seconds"); err != nil {
		t.Error(err)
	}
}
