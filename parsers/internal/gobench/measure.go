package gobench

import (
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/benchtail/benchtail/parsers/internal/tally"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// measures gives each unit that a file prints a measure of its own.
type measures struct {
	out    *tally.File
	byUnit map[string]tally.Measure
	// twins are those of the units that shared a line with another of their measure.
	twins map[string]tally.Measure
	taken map[string]bool
	// columns are those of the last result, and mostly of the next one too.
	columns []column
}

type column struct {
	printed string
	measure tally.Measure
}

func newMeasures(out *tally.File) *measures {
	return &measures{
		out:    out,
		byUnit: map[string]tally.Measure{},
		twins:  map[string]tally.Measure{},
		taken:  map[string]bool{result.Time: true, result.AllocatedBytes: true, result.Allocations: true, "bytes_per_second": true},
	}
}

// at returns the measure of a result's i-th value. Calls must count up from 0.
func (ms *measures) at(i int, printed string) tally.Measure {
	if i == len(ms.columns) || ms.columns[i].printed != printed {
		ms.setColumn(i, printed)
	}
	return ms.columns[i].measure
}

func (ms *measures) setColumn(i int, printed string) {
	m := ms.get(printed)
	// A benchmark may report B/s beside MB/s. Only on separate lines are they one measure.
	twin := func(c column) bool { return c.measure.Same(m) && c.printed != printed }
	if _, u, ok := standard(printed); ok && slices.ContainsFunc(ms.columns[:i], twin) {
		m = ms.out.Measure(printed, u)
		ms.twins[printed] = m
	}
	ms.columns = append(ms.columns[:i], column{printed, m})
}

func (ms *measures) get(printed string) tally.Measure {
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

// direct applies the "Unit … better=…" lines, wherever in the file they stand.
func (ms *measures) direct(units benchfmt.UnitMetadataMap) {
	for _, byUnit := range []map[string]tally.Measure{ms.byUnit, ms.twins} {
		for printed, m := range byUnit {
			if meta := units.Get(printed, "better"); meta != nil {
				if d := result.Direction(strings.ToLower(meta.Value)); d == result.Lower || d == result.Higher {
					m.SetBetter(d)
				}
			}
		}
	}
}
