package gobench

import (
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// measures gives each unit that a file prints a measure of its own.
type measures struct {
	out    *builder.File
	byUnit map[string]builder.Measure
	// alternates holds the units that got a measure of their own because their line
	// had the usual one already.
	alternates map[string]builder.Measure
	taken      map[string]bool
	// columns caches the measures of the last result, since the next one mostly has the same.
	columns []column
}

type column struct {
	printed string
	measure builder.Measure
}

func newMeasures(out *builder.File) *measures {
	return &measures{
		out:        out,
		byUnit:     map[string]builder.Measure{},
		alternates: map[string]builder.Measure{},
		taken:      map[string]bool{result.Time: true, result.AllocatedBytes: true, result.Allocations: true, "bytes_per_second": true},
	}
}

// at returns the measure of a result's i-th value. Calls must count up from 0.
func (ms *measures) at(i int, printed string) builder.Measure {
	if i == len(ms.columns) || ms.columns[i].printed != printed {
		ms.setColumn(i, printed)
	}
	return ms.columns[i].measure
}

func (ms *measures) setColumn(i int, printed string) {
	m := ms.get(printed)
	// A benchmark may report B/s beside MB/s. Only on separate lines are they one measure.
	sameMeasure := func(c column) bool { return c.measure.Same(m) && c.printed != printed }
	if _, u, ok := standard(printed); ok && slices.ContainsFunc(ms.columns[:i], sameMeasure) {
		m = ms.out.Measure(printed, u)
		ms.alternates[printed] = m
	}
	ms.columns = append(ms.columns[:i], column{printed, m})
	ms.out.OnSkip(func() { ms.columns = nil })
}

func (ms *measures) get(printed string) builder.Measure {
	if m, ok := ms.byUnit[printed]; ok {
		return m
	}
	name, u, ok := standard(printed)
	if !ok {
		// A benchmark may report ms/op beside ns/op. They are not repetitions.
		if name, u = custom(printed); ms.taken[name] {
			name = printed
		}
	}
	wasTaken := ms.taken[name]
	ms.out.OnSkip(func() {
		ms.taken[name] = wasTaken
		delete(ms.byUnit, printed)
	})
	ms.taken[name] = true
	ms.byUnit[printed] = ms.out.Measure(name, u)
	return ms.byUnit[printed]
}

// standard knows the units of package testing, and benchstat's forms of them.
func standard(printed string) (name string, u unit.Unit, ok bool) {
	switch strings.ToLower(printed) {
	case "ns/op":
		return result.Time, unit.Nanoseconds, true
	case "sec/op":
		return result.Time, unit.Seconds, true
	case "b/op":
		return result.AllocatedBytes, unit.Bytes, true
	case "allocs/op":
		return result.Allocations, unit.Cost, true
	case "mb/s", "b/s":
		name, u = unit.Split(printed)
		return name, u, true
	default:
		return "", unit.Unit{}, false
	}
}

// custom reads a unit of b.ReportMetric, such as "build-ns/op" or "B/row".
func custom(printed string) (string, unit.Unit) {
	if name, u := unit.Split(printed); u != unit.Unknown && u.Base != result.Seconds || !strings.Contains(printed, "/") {
		return name, u
	}
	amount, per, _ := strings.Cut(printed, "/")
	name, u := unit.Split(amount)
	switch {
	case u == unit.Unknown:
		return printed, u
	case per == "op":
		return name, u
	default:
		return name + "/" + per, u
	}
}

// applyDirections applies the "Unit … better=…" lines, wherever they are in the file.
func (ms *measures) applyDirections(units benchfmt.UnitMetadataMap) {
	for _, byUnit := range []map[string]builder.Measure{ms.byUnit, ms.alternates} {
		for printed, m := range byUnit {
			if meta := units.Get(printed, "better"); meta != nil {
				if d := result.Direction(strings.ToLower(meta.Value)); d == result.Lower || d == result.Higher {
					m.SetBetter(d)
				}
			}
		}
	}
}
