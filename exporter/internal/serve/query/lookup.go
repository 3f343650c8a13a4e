package query

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
)

// A Lookup picks the series that match any of its selectors and have a sample
// in its span. With no selectors it picks all.
type Lookup struct {
	Selectors [][]*labels.Matcher
	Span      ledger.Span

	filter  func(*ledger.Track) bool // as in [selection]
	account *account
}

// bytesPerFound is for the place of a series or a value in the lists and maps of a lookup.
const bytesPerFound = 96

// WithLookup parses selectors, and passes use a Lookup whose findings count towards
// the memory of queries until use returns. If it runs short of memory, use may be
// called again, so it must return the error of a lookup before it does anything else.
func (e *Engine) WithLookup(ctx context.Context, selectors []string, span ledger.Span, use func(Lookup) error) error {
	return e.memory.run(ctx, func(a *account) error {
		if err := reserveForParsing(a, selectors...); err != nil {
			return err
		}
		parsed, err := parser.NewParser(parser.Options{}).ParseMetricSelectors(selectors)
		if err != nil {
			return InvalidError{err}
		}
		for _, matchers := range parsed {
			if !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches("") }) {
				return InvalidError{errors.New("a selector needs a matcher that the empty string does not satisfy")}
			}
		}
		return use(Lookup{Selectors: parsed, Span: span, account: a})
	})
}

// keep takes the memory for a series, or for one of its values, which keeps all its labels alive.
func (l Lookup) keep(found labels.Labels) error {
	return l.account.take(bytesPerFound + float64(found.ByteSize()))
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
	err := e.lookUp(ctx, l, allSamples, func(found labels.Labels) error {
		if all = append(all, found); len(all) > e.limits.QuerySeries {
			return e.tooManySeries()
		}
		return l.keep(found)
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, labels.Compare)
	return slices.CompactFunc(all, labels.Equal), nil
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
	record := func(found labels.Labels) error {
		value := found.Get(name)
		if values[value] {
			return nil
		}
		values[value] = true
		return l.keep(found)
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
