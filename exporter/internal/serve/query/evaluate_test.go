package query_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"

	"github.com/benchtail/benchtail/exporter/internal/serve/query"
)

type matrixSet struct {
	rest promql.Matrix
	at   promql.Series
}

func (s *matrixSet) Next() bool {
	if len(s.rest) == 0 {
		return false
	}
	s.at, s.rest = s.rest[0], s.rest[1:]
	return true
}
func (s *matrixSet) At() storage.Series              { return promql.NewStorageSeries(s.at) }
func (*matrixSet) Err() error                        { return nil }
func (*matrixSet) Warnings() annotations.Annotations { return nil }

func sortedLines(v parser.Value) []string {
	return slices.Sorted(strings.SplitSeq(v.String(), "\n"))
}

func TestBatchesAndSubqueriesGiveWhatThePlainEngineGives(t *testing.T) {
	const x = "bench_track_seconds"
	e := engineWithMemory(filled(t), 1) // This leaves room for about a thousand steps.
	var all promql.Matrix
	if err := e.Query(t.Context(), query.Request{Expr: x + "[1y]", End: day(100)}, func(a query.Answer) {
		for _, s := range a.Value.(promql.Matrix) {
			all = append(all, promql.Series{Metric: s.Metric, Floats: slices.Clone(s.Floats)})
		}
	}); err != nil {
		t.Fatal(err)
	}
	stored := &storage.MockQueryable{MockQuerier: &storage.MockQuerier{
		SelectMockFunction: func(bool, *storage.SelectHints, ...*labels.Matcher) storage.SeriesSet { return &matrixSet{rest: all} },
	}}
	plain := promql.NewEngine(promql.EngineOpts{
		MaxSamples: 1e6, Timeout: time.Minute, EnableAtModifier: true, EnableNegativeOffset: true,
		NoStepSubqueryIntervalFn: func(int64) int64 { return time.Minute.Milliseconds() },
	})
	compare := func(req query.Request) {
		q, err := plain.NewInstantQuery(t.Context(), stored, nil, req.Expr, req.End)
		if req.Step != 0 {
			q, err = plain.NewRangeQuery(t.Context(), stored, nil, req.Expr, req.Start, req.End, req.Step)
		}
		if err != nil {
			t.Fatal(err)
		}
		want := q.Exec(t.Context())
		if want.Err != nil {
			t.Fatal(want.Err)
		}
		if err := e.Query(t.Context(), req, func(got query.Answer) {
			if !slices.Equal(sortedLines(got.Value), sortedLines(want.Value)) {
				t.Errorf("%s with step %v: got %.200s, want %.200s", req.Expr, req.Step, got.Value, want.Value)
			}
		}); err != nil {
			t.Errorf("%s with step %v: %v", req.Expr, req.Step, err)
		}
	}
	const last = "last_over_time(" + x + "[7d])"
	for _, expr := range []string{
		x,
		"time()",
		"-" + last + " or vector(0)",
		"timestamp(" + last + ")",
		"topk(1, " + last + ")",
		`count_values by (workload, suite, phase) ("a", ` + last + ")",
		"absent_over_time(" + x + "[1d])",
		last + " / last_over_time(" + x + "[1y] @ end())",
		"predict_linear(" + x + "[1y] @ end(), time())",
		"sum_over_time(" + last + "[3d:37m])",
		"sum_over_time((" + last + "[3d:5h] offset -2d))",
		"sum_over_time(" + last + "[30d:5h] @ end() offset 1d)",
		"last_over_time((" + last + " * 2)[2d:1d])",
		"sum_over_time(last_over_time(" + x + "[1y] @ end())[2d:7h] offset 3d)",
		"sum_over_time(max_over_time(" + last + "[2d:3h] offset 1d)[4d:11h] offset 2d)",
		"quantile_over_time(scalar(count_over_time(vector(1)[1h:7m])) / 10, " + last + "[20d:1d])",
		"count_over_time(vector(1)[1s:1y])",
		"absent_over_time(vector(1)[1s:1y])",
		"count_over_time(vector(1)[1h:] @ -1000)",
	} {
		compare(query.Request{Expr: expr, End: day(33)})
		compare(query.Request{Expr: expr, Start: day(1), End: day(40), Step: 20 * time.Minute})
	}
	for _, expr := range []string{last + "[30d:1d]", "(" + last + "[9h:] offset 1d @ end())", "vector(1)[1s:1y]", `"text"`} {
		compare(query.Request{Expr: expr, End: day(33)})
	}
}
