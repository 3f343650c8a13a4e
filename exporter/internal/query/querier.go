package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// maxScrapesInRange thins out the pretended scrapes of a long range selector.
const maxScrapesInRange = 1000

// A querier is the ledger as the engine sees it during one query.
type querier struct {
	engine   *Engine
	lookback time.Duration
	selected int
	// missed are the selectors that gave the query no sample.
	missed []miss
	// found has the series of each selector, since dashboards repeat them within a query.
	found map[selectorKey][]*sampled
}

type selectorKey struct {
	matchers string
	span     ledger.Span
	depth    depth
	rangeMS  int64
	sorted   bool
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

func (q *querier) Select(ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	window := hints.Range
	if window == 0 {
		window = q.lookback.Milliseconds()
	}
	var (
		set  seriesSet
		seen bool
	)
	s := &selection{matchers: matchers, span: ledger.Span{From: hints.Start, To: hints.End}}
	if hints.Func == "last_over_time" && hints.End-hints.Start < hints.Range { // There is one window.
		s.depth = lastSample
	}
	key := selectorKey{fmt.Sprint(matchers), s.span, s.depth, hints.Range, sorted}
	if found, ok := q.found[key]; ok {
		return &seriesSet{series: found}
	}
	s.visit = func(l labels.Labels, points []ledger.Point) error {
		if q.selected++; q.selected > q.engine.maxSeries {
			return q.engine.tooManySeries()
		}
		found := &sampled{labels: l, points: points, span: s.span}
		if s.family.Route != series.Pushed {
			found.interval = max(scrapeInterval.Milliseconds(), hints.Range/maxScrapesInRange)
		}
		seen = seen || found.interval > 0 || anyInWindow(points, hints.Start, hints.Step, window)
		set.series = append(set.series, found)
		return nil
	}
	if err := q.engine.selectAll(ctx, s); err != nil {
		return storage.ErrSeriesSet(err)
	}
	if !seen {
		q.missed = append(q.missed, miss{matchers: matchers, end: hints.End, window: time.Duration(window) * time.Millisecond})
	}
	if sorted {
		slices.SortFunc(set.series, func(a, b *sampled) int { return labels.Compare(a.labels, b.labels) })
	}
	q.found[key] = set.series
	return &set
}

func (e *Engine) tooManySeries() error {
	return fmt.Errorf("the query selects more than %d series (limits.query_series): name fewer workloads, or ask for %s_* in place of %s_*",
		e.maxSeries, series.Track, series.Result)
}

// anyInWindow reports whether a point lies in one of the windows that open at
// start and again after each step.
func anyInWindow(points []ledger.Point, start, step, window int64) bool {
	return step == 0 || slices.ContainsFunc(points, func(p ledger.Point) bool { return (p.Time-start)%step < window })
}

type seriesSet struct {
	series []*sampled
	next   int
}

func (s *seriesSet) Next() bool                        { s.next++; return s.next <= len(s.series) }
func (s *seriesSet) At() storage.Series                { return s.series[s.next-1] }
func (s *seriesSet) Err() error                        { return nil }
func (s *seriesSet) Warnings() annotations.Annotations { return nil }
