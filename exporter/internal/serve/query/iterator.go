package query

import (
	"math"
	"sort"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A sampledSeries is a series limited to a span. If interval is set, each point's
// value is repeated at every multiple of interval until the next point, to
// simulate scrapes. The repeats are generated as they are read, and take no
// memory.
type sampledSeries struct {
	labels labels.Labels
	points
	span     ledger.Span
	interval int64
}

func (s *sampledSeries) Labels() labels.Labels { return s.labels }

func (s *sampledSeries) Iterator(reuse chunkenc.Iterator) chunkenc.Iterator {
	it, ok := reuse.(*iterator)
	if !ok {
		it = new(iterator)
	}
	*it = iterator{sampledSeries: s, t: math.MinInt64}
	return it
}

type iterator struct {
	*sampledSeries
	// t is the current sample's time, and i the point that gives its value.
	t int64
	i int
}

const exhausted = math.MaxInt64

func (it *iterator) Next() chunkenc.ValueType {
	if it.t == exhausted {
		return chunkenc.ValNone
	}
	return it.Seek(it.t + 1)
}

// millis keeps go vet from reporting Seek as an io.Seeker with the wrong signature.
type millis = int64

func (it *iterator) Seek(t millis) chunkenc.ValueType {
	if t = max(t, it.span.From, math.MinInt64+1); t > it.t {
		it.advance(t)
	}
	if it.t == exhausted {
		return chunkenc.ValNone
	}
	return chunkenc.ValFloat
}

// advance moves to the first sample at or after t.
func (it *iterator) advance(t int64) {
	next := it.i + 1 // The usual case, which needs no search.
	if it.times[it.i] >= t || next < len(it.times) && it.times[next] < t {
		next = sort.Search(len(it.times), func(i int) bool { return it.times[i] >= t })
	}
	it.t = exhausted
	if next < len(it.times) {
		it.t, it.i = it.times[next], next
	}
	if it.interval > 0 && next > 0 && t <= it.span.To {
		if scrape := t + (it.interval-t%it.interval)%it.interval; scrape < it.t {
			it.t, it.i = scrape, next-1
		}
	}
	if it.t > it.span.To {
		it.t = exhausted
	}
}

func (it *iterator) At() (int64, float64) { return it.t, it.values[it.i] }
func (it *iterator) AtT() int64           { return it.t }
func (it *iterator) AtST() int64          { return 0 }
func (it *iterator) Err() error           { return nil }

func (it *iterator) AtHistogram(*histogram.Histogram) (int64, *histogram.Histogram) {
	panic("benchtail has no histogram samples")
}

func (it *iterator) AtFloatHistogram(*histogram.FloatHistogram) (int64, *histogram.FloatHistogram) {
	panic("benchtail has no histogram samples")
}
