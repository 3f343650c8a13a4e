// Package gbench reads the JSON output of Google Benchmark.
package gbench

import (
	"cmp"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/tally"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is what --benchmark_out_format=json writes.
var Format = source.Format{
	Name:  "gbench",
	Match: func(src *source.File) source.Match { return source.If(src.JSON().Any(isReport)) },
	Read:  read,
}

func isReport(doc *jsondoc.Document) bool { return doc.IsObject("context", "benchmarks") }

type report struct {
	Context context `json:"context"`
	Rows    rows    `json:"benchmarks"`
}

func read(src *source.File, out *tally.File) error {
	return src.JSON().Each(isReport, func(doc *jsondoc.Document) error {
		var r report
		// A counter may have the name of a standard member, such as "threads".
		if err := doc.Decode(&r, jsontext.AllowDuplicateNames(true)); err != nil {
			return err
		}
		return r.addTo(out)
	})
}

func (r *report) addTo(out *tally.File) error {
	labels, err := r.Context.labels(out)
	if err != nil {
		return err
	}
	run, group := out.Run(labels), r.Context.program()
	inferAggregates(r.Rows)

	var aggregates []*row
	for _, row := range r.Rows {
		switch {
		case row.complexity:
		case row.failure != "":
			out.Warnf("%s %s: %.200q", row.name, row.failure, row.message)
		case row.isAggregate:
			aggregates = append(aggregates, row)
		case len(row.figures) == 0:
			out.Warnf("%s has no times", row.name)
		default:
			w := run.Workload(group, row.name)
			for _, f := range row.figures {
				w.Add(phase.Total, row.measure(f.key, out), f.value)
			}
		}
	}
	if len(aggregates) > 0 {
		r.addAggregates(aggregates, run, out)
	}
	r.Context.warn(out)
	return nil
}

// addAggregates adds the benchmarks whose repetitions the report leaves out.
func (r *report) addAggregates(aggregates []*row, run *tally.Run, out *tally.File) {
	hasRepetitions := map[string]bool{}
	for _, row := range r.Rows {
		if !row.isAggregate {
			hasRepetitions[row.name] = true
		}
	}
	type key struct{ name, aggregate string }
	byKey := map[key]*row{}
	for _, row := range aggregates {
		byKey[key{row.name, row.aggregate}] = row
	}
	for _, row := range aggregates {
		if hasRepetitions[row.name] {
			continue
		}
		centre := cmp.Or(byKey[key{row.name, "median"}], byKey[key{row.name, "mean"}])
		if centre == nil {
			out.Warnf("%s has no repetitions, median or mean", row.name)
			continue
		}
		if row.aggregate != centre.aggregate {
			continue
		}
		w := run.Workload(r.Context.program(), row.name)
		for _, f := range row.figures {
			w.Set(phase.Total, row.measure(f.key, out), tally.Summary{
				Value:  f.value,
				StdDev: byKey[key{row.name, "stddev"}].value(f.key),
				// Old files give no count, but a deviation takes two.
				N: cmp.Or(row.repetitions, 2),
			})
		}
	}
}

// inferAggregates marks the aggregates of old files, which only a suffix tells.
// A benchmark may well be called "BM_mean", so it takes a "BM_stddev" too.
func inferAggregates(rows []*row) {
	repeated := map[string]bool{}
	for _, r := range rows {
		if r.described {
			continue
		}
		if name, ok := strings.CutSuffix(r.name, "_stddev"); ok {
			repeated[name] = true
		}
	}
	for _, r := range rows {
		if r.described {
			continue
		}
		if i := strings.LastIndexByte(r.name, '_'); i > 0 && repeated[r.name[:i]] {
			switch suffix := r.name[i+1:]; suffix {
			case "mean", "median", "stddev", "cv":
				r.name, r.aggregate, r.isAggregate = r.name[:i], suffix, true
			}
		}
	}
}

// value returns one of the row's figures, or NaN. The row may be nil.
func (r *row) value(key string) float64 {
	if r != nil {
		for _, f := range r.figures {
			if f.key == key {
				return f.value
			}
		}
	}
	return math.NaN()
}

func (r *row) measure(key string, out *tally.File) tally.Measure {
	switch key {
	case realTime:
		return out.Measure(result.Time, r.timeUnit)
	case cpuTime:
		return out.Measure(result.CPUTime, r.timeUnit)
	case "bytes_per_second":
		return out.Measure(key, unit.BytesPerSecond)
	case "items_per_second":
		return out.Measure(key, unit.ItemsPerSecond)
	case "allocs_per_iter":
		return out.Measure(result.Allocations, unit.Cost)
	case result.Time, result.Allocations:
		// These measures have a unit, and a counter has none.
		return out.Measure(key+"_counter", unit.Unknown)
	default:
		return out.Measure(key, unit.Unknown)
	}
}
