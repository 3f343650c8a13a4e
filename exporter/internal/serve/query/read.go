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
	span  ledger.Span
	depth depth
	do    func() ([]storedSeries, error) // reads once
}

type storedSeries struct {
	labels  labels.Labels
	points  []ledger.Point
	history bool
}

// plan returns a read that covers span, reusing an earlier one if it can. It
// widens a read only for history metrics, since the points of a state metric, and
// a last sample, depend on the span that is asked for.
func (q *querier) plan(ctx context.Context, matchers []*labels.Matcher, span ledger.Span, d depth) *read {
	key := fmt.Sprint(matchers)
	for _, r := range q.reads[key] {
		overlaps := r.span.From <= span.To && span.From <= r.span.To
		if r.depth == d && (r.span == span || d == allSamples && overlaps && q.engine.onlyHistory(matchers)) {
			r.span = ledger.Span{From: min(r.span.From, span.From), To: max(r.span.To, span.To)}
			return r
		}
	}
	r := &read{span: span, depth: d}
	r.do = sync.OnceValues(func() (all []storedSeries, err error) {
		delete(q.reads, key) // Once it has started, it cannot be widened.
		s := &selection{matchers: matchers, span: r.span, depth: d}
		s.visit = func(l labels.Labels, points []ledger.Point) error {
			if q.selected++; q.selected > q.engine.maxSeries {
				return q.engine.tooManySeries()
			}
			all = append(all, storedSeries{l, points, s.family.Route == series.Pushed})
			return nil
		}
		err = q.engine.selectAll(ctx, s)
		return all, err
	})
	q.reads[key] = append(q.reads[key], r)
	return r
}

func (e *Engine) onlyHistory(matchers []*labels.Matcher) bool {
	return !slices.ContainsFunc(e.families, func(f family) bool { return f.Route != series.Pushed && f.mayMatch(matchers) })
}

func (e *Engine) tooManySeries() error {
	return fmt.Errorf("the query selects more than %d series (limits.query_series): name fewer workloads, or ask for %s_* in place of %s_*",
		e.maxSeries, series.Track, series.Result)
}
