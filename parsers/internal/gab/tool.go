package gab

import (
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/naming"
)

// The values of an entry's tool that change how it is read.
const (
	goTool      = "go"
	googleTool  = "googlecpp"
	pytestTool  = "pytest"
	biggerTool  = "customBiggerIsBetter"
	smallerTool = "customSmallerIsBetter"
)

// A value is one number of a row.
type value struct {
	group, name, number, unit string
	// inverse is set on a rate whose harness reports a time.
	inverse bool
}

// values returns the harness's original results, by undoing the action's changes to them.
func (e *entry) values() []value {
	switch e.Tool {
	case goTool:
		return goValues(e.Rows)
	case googleTool:
		return googleValues(e.Rows)
	}
	values := make([]value, len(e.Rows))
	for i, r := range e.Rows {
		val := r.value()
		// The oldest entries name no tool.
		if val.unit == "iter/sec" && (e.Tool == pytestTool || e.Tool == "" && strings.Contains(val.name, ".py::")) {
			val.group, val.name = naming.NodeID(val.name)
			val.inverse = true
		}
		values[i] = val
	}
	return values
}

func (r row) value() value {
	return value{name: string(r.Name), number: strings.TrimSpace(string(r.Value)), unit: strings.Join(strings.Fields(string(r.Unit)), " ")}
}

var (
	// goName is "BenchmarkA", with " (package)" and " - unit" in some versions.
	goName  = regexp.MustCompile(`^(\S+)(?: \((\S+)\))?( - \S+)?$`)
	goProcs = regexp.MustCompile(`(?m)^(\d+) procs$`)
)

// goValues reads a benchmark with several units. Its first row has the rest of
// the line as its unit, and newer versions then repeat each value in a row.
func goValues(rows []row) []value {
	type benchmark struct{ group, name string }
	var (
		values   []value
		suffixes []string // of each value
		first    = map[benchmark]string{}
		varies   = map[benchmark]bool{} // whether it ran with several -cpu values
		whole    = map[benchmark]bool{}
	)
	for _, r := range rows {
		val, repeat := r.value(), false
		if m := goName.FindStringSubmatch(val.name); m != nil {
			val.name, val.group, repeat = m[1], m[2], m[3] != ""
		}
		b, fields := benchmark{val.group, val.name}, strings.Fields(val.unit)
		if repeat && whole[b] {
			continue
		}
		whole[b] = len(fields) > 1

		suffix := ""
		if m := goProcs.FindStringSubmatch(string(r.Extra)); m != nil {
			suffix = "-" + m[1]
		}
		if s, ok := first[b]; !ok {
			first[b] = suffix
		} else if s != suffix {
			varies[b] = true
		}
		for pairs := append([]string{val.number}, fields...); len(pairs) >= 2; pairs = pairs[2:] {
			val.number, val.unit = pairs[0], pairs[1]
			values, suffixes = append(values, val), append(suffixes, suffix)
		}
	}
	for i, val := range values {
		if varies[benchmark{val.group, val.name}] {
			values[i].name += suffixes[i]
		}
	}
	return values
}

// googleValues leaves out the aggregates, except the median of a benchmark whose
// repetitions are not given.
func googleValues(rows []row) []value {
	has := map[string]bool{}
	for _, r := range rows {
		has[string(r.Name)] = true
	}
	var values []value
	for _, r := range rows {
		val := r.value()
		if i := strings.LastIndexByte(val.name, '_'); i > 0 {
			base, statistic := val.name[:i], val.name[i+1:]
			switch {
			case statistic == "BigO" || statistic == "RMS":
				continue
			case !has[base+"_stddev"]:
			case statistic == "median" && !has[base]:
				val.name = base
			case statistic == "mean" || statistic == "median" || statistic == "stddev" || statistic == "cv":
				continue
			}
		}
		values = append(values, val)
	}
	return values
}
