package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// maxScrapesInRange limits the simulated scrapes of a state metric in one range
// selector. In a longer range they are spaced further apart.
const maxScrapesInRange = 1000

// A querier presents the ledger to the PromQL engine as its storage, for one query.
type querier struct {
	engine   *Engine
	lookback time.Duration
	selected int
	// missed are the selectors that gave the query no sample.
	missed []miss
	// reads are the reads planned so far, keyed by their matchers.
	reads map[string][]*read
	// cache has the series of each selector, since a query may repeat one.
	cache map[selectKey][]sampledSeries
}

type selectKey struct {
	*read
	span          ledger.Span
	rangeMS, step int64
	sorted        bool
}

// Querier implements [storage.Queryable]. Each Select has its own time range.
func (q *querier) Querier(_, _ int64) (storage.Querier, error) { return q, nil }

func (q *querier) Close() error { return nil }

// The engine never asks for labels; [Engine.LabelValues] serves the API.
func (q *querier) LabelNames(context.Context, *storage.LabelHints, ...*labels.Matcher) ([]string, annotations.Annotations, error) {
	return nil, nil, errors.ErrUnsupported
}

func (q *querier) LabelValues(context.Context, string, *storage.LabelHints, ...*labels.Matcher) ([]string, annotations.Annotations, error) {
	return nil, nil, errors.ErrUnsupported
}

// Select only plans a read, which happens when the set is first iterated. The
// engine calls Select for all selectors before that, so they can share reads.
func (q *querier) Select(ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	span, d := ledger.Span{From: hints.Start, To: hints.End}, allSamples
	if hints.Func == "last_over_time" && hints.End-hints.Start < hints.Range { // The query evaluates a single window.
		d = lastSample
	}
	v := selectKey{q.plan(ctx, matchers, span, d), span, hints.Range, hints.Step, sorted}
	return &seriesSet{load: func() ([]sampledSeries, error) {
		if list, ok := q.cache[v]; ok {
			return list, nil
		}
		all, err := v.do()
		if err != nil {
			return nil, err
		}
		window := cmp.Or(hints.Range, q.lookback.Milliseconds())
		list, seen := make([]sampledSeries, 0, len(all)), false
		for _, s := range all {
			one := sampledSeries{labels: s.labels, points: s.points, span: span}
			if !s.history {
				one.interval = max(scrapeInterval.Milliseconds(), hints.Range/maxScrapesInRange)
			} else if one.points = within(s.points, span); len(one.points) == 0 {
				continue
			}
			list, seen = append(list, one), seen || !s.history || anyInWindow(one.points, hints.Start, hints.Step, window)
		}
		if !seen {
			q.missed = append(q.missed, miss{matchers: matchers, end: hints.End, window: time.Duration(window) * time.Millisecond})
		}
		if sorted {
			slices.SortFunc(list, func(a, b sampledSeries) int { return labels.Compare(a.labels, b.labels) })
		}
		q.cache[v] = list
		return list, nil
	}}
}

func within(points []ledger.Point, span ledger.Span) []ledger.Point {
	points = points[:sort.Search(len(points), func(i int) bool { return points[i].Time > span.To })]
	return points[sort.Search(len(points), func(i int) bool { return points[i].Time >= span.From }):]
}

// anyInWindow reports whether a point lies in one of the windows that open at
// start and again after each step.
func anyInWindow(points []ledger.Point, start, step, window int64) bool {
	return step == 0 || slices.ContainsFunc(points, func(p ledger.Point) bool { return (p.Time-start)%step < window })
}

type seriesSet struct {
	load   func() ([]sampledSeries, error)
	series []sampledSeries
	err    error
	next   int
}

func (s *seriesSet) Next() bool {
	if s.next == 0 {
		s.series, s.err = s.load()
	}
	s.next++
	return s.next <= len(s.series)
}

func (s *seriesSet) At() storage.Series                { return &s.series[s.next-1] }
func (s *seriesSet) Err() error                        { return s.err }
func (s *seriesSet) Warnings() annotations.Annotations { return nil }
