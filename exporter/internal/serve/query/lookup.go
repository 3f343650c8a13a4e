package query

import (
	"context"
	"maps"
	"slices"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
)

// A Lookup picks the series that match any of its selectors and have a sample
// in its span. With no selectors it picks all.
type Lookup struct {
	Selectors [][]*labels.Matcher
	Span      ledger.Span

	filter func(*ledger.Track) bool // as in [selection]
}

func (e *Engine) lookUp(ctx context.Context, l Lookup, d depth, visit func(labels.Labels) error) error {
	if len(l.Selectors) == 0 {
		l.Selectors = [][]*labels.Matcher{nil}
	}
	for _, matchers := range l.Selectors {
		s := &selection{matchers: matchers, span: l.Span, depth: d, filter: l.filter, visit: func(l labels.Labels, _ []ledger.Point) error { return visit(l) }}
		if err := e.selectAll(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// Series returns the labels of the series that l picks, sorted.
func (e *Engine) Series(ctx context.Context, l Lookup) ([]labels.Labels, error) {
	var all []labels.Labels
	err := e.lookUp(ctx, l, allSamples, func(l labels.Labels) error {
		if all = append(all, l); len(all) > e.maxSeries {
			return e.tooManySeries()
		}
		return nil
	})
	slices.SortFunc(all, labels.Compare)
	return slices.CompactFunc(all, labels.Equal), err
}

// LabelNames returns the names of the labels of the series that l picks, sorted.
func (e *Engine) LabelNames(ctx context.Context, l Lookup) ([]string, error) {
	names := map[string]bool{}
	err := e.lookUp(ctx, l, eachTrack, func(l labels.Labels) error {
		l.Range(func(label labels.Label) { names[label.Name] = true })
		return nil
	})
	return slices.Sorted(maps.Keys(names)), err
}

// LabelValues returns the values of a label in the series that l picks, sorted.
func (e *Engine) LabelValues(ctx context.Context, name string, l Lookup) ([]string, error) {
	d := eachTrack
	if name == series.Commit {
		d = eachCommit
	}
	values := map[string]bool{}
	record := func(l labels.Labels) error {
		values[l.Get(name)] = true
		return nil
	}

	// Thousands of tracks may share a value, and the first usually proves that it has
	// a sample. So read one track for each value, and the others only if that one had
	// none.
	tried, skipped := map[string]bool{}, map[string]bool{}
	l.filter = func(t *ledger.Track) bool {
		value, ok := selector.TrackLabel(&t.Track, name)
		if ok && tried[value] {
			skipped[value] = true
			return false
		}
		tried[value] = true
		return true
	}
	err := e.lookUp(ctx, l, d, record)
	if maps.DeleteFunc(skipped, func(value string, _ bool) bool { return value == "" || values[value] }); err == nil && len(skipped) > 0 {
		l.filter = func(t *ledger.Track) bool {
			value, _ := selector.TrackLabel(&t.Track, name)
			return skipped[value]
		}
		err = e.lookUp(ctx, l, d, record)
	}
	delete(values, "")
	return slices.Sorted(maps.Keys(values)), err
}
