// Package slang reads the results of the Slang compiler's compile-perf suite. It
// nests the timers that it knows into phases, and keeps the others outside the tree.
package slang

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is the suite's results.json.
var Format = source.Format{
	Name:      "slang",
	Match:     func(src *source.File) source.Match { return source.If(src.JSON().Any(isResults)) },
	Companion: isCompanion,
	Read:      read,
}

func isResults(doc *jsondoc.Document) bool {
	// A record that failed may have no timers.
	return doc.IsArrayOf("workload", "size", "mode", "timers") || doc.IsArrayOf("workload", "size", "mode", "ok")
}

// A record is one workload at one size.
type record struct {
	Workload string            `json:"workload"`
	Size     jsondoc.Number    `json:"size"`
	Mode     string            `json:"mode"`
	Label    string            `json:"label"`
	OK       *bool             `json:"ok"`
	Error    string            `json:"error"`
	Timers   map[string]*stats `json:"timers"`
	Wall     *stats            `json:"wall_ms"`
	RSS      *stats            `json:"rss_kb"`
	Memory   map[string]*stats `json:"memory"`
}

type stats struct {
	Median  *jsondoc.Number  `json:"median"`
	StdDev  *jsondoc.Number  `json:"stdev"`
	N       jsondoc.Number   `json:"n"`
	Samples []jsondoc.Number `json:"samples"`
}

func read(src *source.File, out *builder.File) error {
	runs := map[string]*builder.Run{}
	return src.JSON().Each(isResults, func(doc *jsondoc.Document) error {
		var records []record
		if err := doc.Decode(&records); err != nil {
			return err
		}
		for i, r := range records {
			if r.Workload == "" {
				return fmt.Errorf("record %d names no workload", i+1)
			}
			if runs[r.Label] == nil {
				labels, err := runLabels(src, r.Label, out)
				if err != nil {
					return err
				}
				runs[r.Label] = out.Run(labels)
			}
			r.addTo(runs[r.Label], out)
		}
		return nil
	})
}

func (r *record) addTo(run *builder.Run, out *builder.File) {
	name := r.Workload
	if size := float64(r.Size); size != 0 && !math.IsNaN(size) {
		name += "/size=" + strconv.FormatFloat(size, 'f', -1, 64)
	}
	if r.OK != nil && !*r.OK {
		out.WarnOfFailuref("%s failed: %.200q", name, cmp.Or(r.Error, "no cause given"))
		return
	}
	family := compiler
	if r.Mode == "api" {
		family = api
	}

	w := run.Workload(family.group, name)
	set := func(p phase.Phase, measure string, u unit.Unit, s *stats) {
		if s != nil {
			w.Set(p, out.Measure(measure, u), s.summary())
		}
	}
	outside := maps.Clone(r.Timers)
	family.root.walk(phase.Total, func(timer string, p phase.Phase) {
		set(p, result.Time, unit.Milliseconds, r.Timers[timer])
		delete(outside, timer)
	})
	for _, timer := range slices.Sorted(maps.Keys(outside)) {
		set(phase.Outside(timer), result.Time, unit.Milliseconds, outside[timer])
	}
	set(phase.Total, "wall_time", unit.Milliseconds, r.Wall)
	set(phase.Total, "peak_rss_bytes", unit.Kibibytes, r.RSS)
	for _, counter := range slices.Sorted(maps.Keys(r.Memory)) {
		if measure, ok := strings.CutSuffix(counter, "Kb"); ok {
			set(phase.Total, measure, unit.Kibibytes, r.Memory[counter])
		} else {
			set(phase.Total, counter, unit.Unknown, r.Memory[counter])
		}
	}
}

func (s *stats) summary() builder.Summary {
	return builder.Summary{Value: orNaN(s.Median), StdDev: orNaN(s.StdDev), N: int(s.N), Repetitions: jsondoc.Floats(s.Samples)}
}

// orNaN keeps a value that is missing from being read as 0.
func orNaN(n *jsondoc.Number) float64 {
	if n == nil {
		return math.NaN()
	}
	return float64(*n)
}
