package query

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const (
	// maxScrapesInRange limits the simulated scrapes of a state metric in one range
	// selector. In a longer range they are spaced further apart.
	maxScrapesInRange = 1000
	// bytesPerSelectedSeries is for a [sampledSeries] and its place in an [input].
	bytesPerSelectedSeries = 112
)

type selectKey struct {
	*read
	span          ledger.Span
	rangeMS, step int64
}

// planSelector plans the read of a selector that is evaluated at r, and returns
// the function that gives its series. Path has the selector's parents.
func (q *evaluation) planSelector(ctx context.Context, selector *parser.VectorSelector, r timeRange, path []parser.Node) func() (*input, error) {
	var (
		expr     parser.Expr = selector
		rangeMS  int64
		function string
	)
	for _, node := range path {
		switch n := node.(type) {
		case *parser.MatrixSelector:
			expr, rangeMS = n, n.Range.Milliseconds()
		case *parser.Call:
			function = n.Func.Name
		}
	}
	var span ledger.Span
	span.From, span.To = promql.FindMinMaxTime(&parser.EvalStmt{Expr: expr, Start: time.UnixMilli(r.start), End: time.UnixMilli(r.end), LookbackDelta: q.lookback})
	d := allSamples
	if function == "last_over_time" && span.To-span.From < rangeMS { // The query evaluates a single window.
		d = lastSample
	}
	key := selectKey{q.planRead(ctx, selector.LabelMatchers, span, d), span, rangeMS, r.step}
	return func() (in *input, err error) {
		if q.cache[key] == nil {
			q.cache[key], err = q.selectSeries(key)
		}
		return q.cache[key], err
	}
}

// selectSeries gives a selector its part of a read.
func (q *evaluation) selectSeries(key selectKey) (*input, error) {
	all, err := key.do()
	if err != nil {
		return nil, err
	}
	if err := q.account.take(float64(len(all)) * bytesPerSelectedSeries); err != nil {
		return nil, err
	}
	var (
		window = cmp.Or(key.rangeMS, q.lookback.Milliseconds())
		in     = &input{list: make([]storage.Series, 0, len(all))}
		seen   bool
	)
	for _, s := range all {
		one, scrapes := sampledSeries{labels: s.labels, points: s.points, span: key.span}, 0
		if !s.history {
			one.interval = max(scrapeInterval.Milliseconds(), key.rangeMS/maxScrapesInRange)
			scrapes = int(min(key.span.To-key.span.From, key.rangeMS+2*q.lookback.Milliseconds())/one.interval) + 1
		} else if one.points = s.within(key.span); len(one.times) == 0 {
			continue
		}
		in.add(&one, len(one.times)+scrapes)
		seen = seen || !s.history || anyInWindow(one.times, key.span.From, key.step, window)
	}
	if !seen {
		q.missed = append(q.missed, miss{matchers: key.matchers, end: key.span.To, window: time.Duration(window) * time.Millisecond})
	}
	in.size = sizeOf(in.list)
	return in, nil
}

func (p points) within(span ledger.Span) points {
	to := sort.Search(len(p.times), func(i int) bool { return p.times[i] > span.To })
	from, _ := slices.BinarySearch(p.times[:to], span.From)
	return points{p.times[from:to], p.values[from:to]}
}

// anyInWindow reports whether a time lies in one of the windows that open at
// start and again after each step.
func anyInWindow(times []int64, start, step, window int64) bool {
	return step == 0 || slices.ContainsFunc(times, func(t int64) bool { return (t-start)%step < window })
}
