// Package gbench reads the JSON, CSV and console output of Google Benchmark.
//
// All three give the same workloads and measures. Aggregates are used only where the
// repetitions are missing, so nothing counts twice.
package gbench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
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

func read(src *source.File, out *builder.File) error {
	err := src.JSON().Each(isReport, func(doc *jsondoc.Document) error {
		var r report
		// A counter may have the name of a standard member, such as "threads".
		err := doc.Decode(&r, jsontext.AllowDuplicateNames(true))
		if err == nil {
			return r.addTo(out)
		}
		// The library writes the context first and then a row at a time, so the rows so
		// far are usable.
		if errors.Is(err, result.ErrIncomplete) && r.Context != nil {
			r.dropTrailingMean(out)
			return cmp.Or(r.addTo(out), err)
		}
		return err
	})
	if errors.Is(err, result.ErrIncomplete) && !out.Empty() {
		out.CutShort = true
		out.Warnf("the file ends too early, so only its complete rows were read")
		return nil
	}
	return err
}

func (r *report) addTo(out *builder.File) error {
	labels, err := r.Context.labels(out)
	if err != nil {
		return err
	}
	run, group := out.Run(labels), r.Context.program()
	inferAggregates(r.Rows)

	var aggregates []*row
	for _, row := range r.Rows {
		out.Line = row.line
		switch {
		case row.ignored:
		case row.failure == skipped:
			out.Warnf("%s", row.describeFailure())
		case row.failure != "":
			out.WarnOfFailuref("%s", row.describeFailure())
		case row.isAggregate:
			aggregates = append(aggregates, row)
		case len(row.values) == 0:
			out.Warnf("%s has no times", row.name)
		default:
			w := run.Workload(group, row.name)
			for _, val := range row.measured(out) {
				w.Add(phase.Total, row.measure(val.key, out), val.number)
			}
		}
		if err := out.EndLine(nil); err != nil {
			return err
		}
	}
	if len(aggregates) > 0 {
		if err := r.addAggregates(aggregates, run, out); err != nil {
			return err
		}
	}
	out.Line = 0
	r.Context.warn(out)
	return nil
}

func (r *row) describeFailure() string {
	return fmt.Sprintf("%s %s: %.200q", r.name, r.failure, r.message)
}

// measured returns the row's values, except times that rounding has made 0.
func (r *row) measured(out *builder.File) []value {
	if !r.rounded {
		return r.values
	}
	return slices.DeleteFunc(slices.Clone(r.values), func(val value) bool {
		lost := val.number == 0 && (val.key == realTime || val.key == cpuTime)
		if lost {
			out.Warnf("left out the %s of %s, which is printed as 0: use a smaller unit, or JSON", val.key, r.name)
		}
		return lost
	})
}

// value returns one of the row's values, or NaN. The row may be nil.
func (r *row) value(key string) float64 {
	if r != nil {
		for _, val := range r.values {
			if val.key == key {
				return val.number
			}
		}
	}
	return math.NaN()
}

func (r *row) measure(key string, out *builder.File) builder.Measure {
	switch key {
	case realTime:
		return out.Measure(result.Time, r.timeUnit)
	case cpuTime:
		return out.Measure(result.CPUTime, r.timeUnit)
	case bytesPerSecond:
		return out.Measure(key, unit.BytesPerSecond)
	case itemsPerSecond:
		return out.Measure(key, unit.ItemsPerSecond)
	case "allocs_per_iter":
		return out.Measure(result.Allocations, unit.Cost)
	case "max_bytes_used", "total_allocated_bytes", "net_heap_growth":
		return out.Measure(key, unit.Bytes)
	case result.Time, result.Allocations:
		// These measures have a unit, and a counter has none.
		return out.Measure(key+"_counter", unit.Unknown)
	default:
		return out.Measure(key, unit.Unknown)
	}
}
