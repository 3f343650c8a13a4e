// Package projection turns a run into series: the labels and value of each sample.
//
// The embedded query API and the sinks both ask here, so a query gives the same
// answer from benchtail as from a TSDB that it has filled.
package projection

import (
	"sync"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// OfTrack returns the labels of a track's series in a family. Those beyond the
// track's own are given as names and values in turn.
func OfTrack(t *ledger.Track, family string, more ...string) labels.Labels {
	own := [...]string{
		series.Branch, t.Branch, series.Group, t.Group, series.Machine, t.Machine, series.Measure, t.Measure,
		series.ParentPhase, t.ParentPhase, series.Phase, t.Phase, series.Suite, t.Suite,
		series.Toolchain, t.Toolchain, series.Workload, t.Workload,
	}
	return build(family, own[:], more)
}

// Series returns the labels of a series of a family, from names and values in
// turn. An empty value is unknown, and is left out.
func Series(family string, pairs ...string) labels.Labels { return build(family, nil, pairs) }

// builders spare a query of many series most of its allocations.
var builders = sync.Pool{New: func() any { return new(labels.ScratchBuilder) }}

// build takes the first list of pairs to be in order of name.
func build(family string, sorted, more []string) labels.Labels {
	b := builders.Get().(*labels.ScratchBuilder)
	defer builders.Put(b)
	b.Reset()
	b.Add(model.MetricNameLabel, family)
	for _, pairs := range [][]string{sorted, more} {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i+1] != "" {
				b.Add(pairs[i], pairs[i+1])
			}
		}
	}
	if len(more) > 0 {
		b.Sort()
	}
	return b.Labels()
}
