package query

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// A read is one pass over the ledger. It is shared by the selectors of a query
// that have the same matchers and overlapping times, as is common in dashboards.
type read struct {
	matchers []*labels.Matcher
	span     ledger.Span
	depth    depth
	do       func() ([]storedSeries, error) // reads once
}

// bytesPerStoredSeries is for a [storedSeries] in a growing list, and for counting its labels' values.
const bytesPerStoredSeries = 200

type storedSeries struct {
	labels labels.Labels
	points
	history bool
}

// points are kept as columns, so that the series of the same runs can share their times.
type points struct {
	times  []int64
	values []float64
}

// planRead returns a read that covers span, reusing an earlier one if it can. It
// widens a read only for history metrics, since the points of a state metric, and
// a last sample, depend on the span that is asked for.
func (q *evaluation) planRead(ctx context.Context, matchers []*labels.Matcher, span ledger.Span, d depth) *read {
	key := fmt.Sprint(matchers)
	for _, r := range q.reads[key] {
		overlaps := r.span.From <= span.To && span.From <= r.span.To
		if r.depth == d && (r.span == span || d == allSamples && overlaps && q.engine.onlyHistory(matchers)) {
			r.span = ledger.Span{From: min(r.span.From, span.From), To: max(r.span.To, span.To)}
			return r
		}
	}
	r := &read{matchers: matchers, span: span, depth: d}
	r.do = sync.OnceValues(func() ([]storedSeries, error) { return q.read(ctx, r) })
	q.reads[key] = append(q.reads[key], r)
	return r
}

func (q *evaluation) read(ctx context.Context, r *read) (all []storedSeries, err error) {
	var times []int64 // of the series before
	s := &selection{matchers: r.matchers, span: r.span, depth: r.depth}
	s.visit = func(l labels.Labels, found []ledger.Point) error {
		if q.selected++; q.selected > q.engine.limits.QuerySeries {
			return q.engine.tooManySeries()
		}
		sameTimes := slices.EqualFunc(times, found, func(t int64, p ledger.Point) bool { return t == p.Time })
		bytesPerPoint := 16
		if sameTimes {
			bytesPerPoint = 8
		}
		if err := q.account.take(bytesPerStoredSeries + float64(l.ByteSize()) + float64(len(found)*bytesPerPoint)); err != nil {
			return err
		}
		if !sameTimes {
			times = column(found, func(p ledger.Point) int64 { return p.Time })
		}
		values := column(found, func(p ledger.Point) float64 { return p.Value })
		all = append(all, storedSeries{l, points{times, values}, s.family.Route == series.Pushed})
		return nil
	}
	err = q.engine.selectAll(ctx, s)
	return all, err
}

func column[T any](points []ledger.Point, of func(ledger.Point) T) []T {
	list := make([]T, len(points))
	for i, p := range points {
		list[i] = of(p)
	}
	return list
}

func (e *Engine) onlyHistory(matchers []*labels.Matcher) bool {
	return !slices.ContainsFunc(e.families, func(f family) bool { return f.Route != series.Pushed && f.mayMatch(matchers) })
}

func (e *Engine) tooManySeries() error {
	return fmt.Errorf("the query selects more than %d series (limits.query_series): name fewer workloads, or ask for %s_* in place of %s_*",
		e.limits.QuerySeries, series.Track, series.Result)
}
