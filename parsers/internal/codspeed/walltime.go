package codspeed

import (
	"cmp"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

type report struct {
	Benchmarks []struct {
		Name  string `json:"name"`
		URI   string `json:"uri"`
		Stats struct {
			Median *jsondoc.Number `json:"median_ns"`
			StdDev *jsondoc.Number `json:"stdev_ns"`
			Rounds *jsondoc.Number `json:"rounds"`
		} `json:"stats"`
	} `json:"benchmarks"`
}

func isWalltime(doc *jsondoc.Document) bool { return doc.IsObject("creator", "instrument") }

// isEmptyReport reports whether src comes from a process that timed nothing, as
// pytest does under the other instruments.
func isEmptyReport(src *source.File) bool {
	if !isWalltime(src.JSON()) {
		return false
	}
	for doc := range src.JSON().All() {
		var r struct {
			Benchmarks []struct{} `json:"benchmarks"`
		}
		if doc.Decode(&r) != nil || len(r.Benchmarks) > 0 {
			return false
		}
	}
	return true
}

func readWalltime(src *source.File, out *builder.File) error {
	time := out.Measure(result.Time, unit.Nanoseconds)
	return src.JSON().Each(isWalltime, func(doc *jsondoc.Document) error {
		var r report
		if err := doc.Decode(&r); err != nil {
			return err
		}
		for _, b := range r.Benchmarks {
			uri, stats := cmp.Or(b.URI, b.Name), b.Stats
			if stats.Median == nil || stats.Rounds != nil && *stats.Rounds == 0 {
				out.Warnf("%.200s was not measured", uri)
				continue
			}
			s := builder.Summary{Value: float64(*stats.Median)}
			if stats.StdDev != nil && stats.Rounds != nil {
				s.StdDev, s.N = float64(*stats.StdDev), int(*stats.Rounds)
			}
			workload(out, uri).Set(phase.Total, time, s)
		}
		return nil
	})
}
