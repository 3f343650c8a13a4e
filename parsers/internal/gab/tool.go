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

// A figure is one number of a row.
type figure struct {
	group, name, value, unit string
	// inverse is set on a rate whose harness reports a time.
	inverse bool
}

// figures undoes what the action does to each harness's results.
func (e *entry) figures() []figure {
	switch e.Tool {
	case goTool:
		return goFigures(e.Rows)
	case googleTool:
		return googleFigures(e.Rows)
	}
	figures := make([]figure, len(e.Rows))
	for i, r := range e.Rows {
		f := r.figure()
		// The oldest entries name no tool.
		if f.unit == "iter/sec" && (e.Tool == pytestTool || e.Tool == "" && strings.Contains(f.name, ".py::")) {
			f.group, f.name = naming.NodeID(f.name)
			f.inverse = true
		}
		figures[i] = f
	}
	return figures
}

func (r row) figure() figure {
	return figure{name: string(r.Name), value: strings.TrimSpace(string(r.Value)), unit: strings.Join(strings.Fields(string(r.Unit)), " ")}
}

var (
	// goName is "BenchmarkA", with " (package)" and " - unit" in some versions.
	goName  = regexp.MustCompile(`^(\S+)(?: \((\S+)\))?( - \S+)?$`)
	goProcs = regexp.MustCompile(`(?m)^(\d+) procs$`)
)

// goFigures reads a benchmark with several units. Its first row has the rest of
// the line as its unit, and newer versions then repeat each figure in a row.
func goFigures(rows []row) []figure {
	type benchmark struct{ group, name string }
	var (
		figures  []figure
		suffixes []string // of each figure
		first    = map[benchmark]string{}
		varies   = map[benchmark]bool{} // whether it ran with several -cpu values
		whole    = map[benchmark]bool{}
	)
	for _, r := range rows {
		f, repeat := r.figure(), false
		if m := goName.FindStringSubmatch(f.name); m != nil {
			f.name, f.group, repeat = m[1], m[2], m[3] != ""
		}
		b, fields := benchmark{f.group, f.name}, strings.Fields(f.unit)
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
		for pairs := append([]string{f.value}, fields...); len(pairs) >= 2; pairs = pairs[2:] {
			f.value, f.unit = pairs[0], pairs[1]
			figures, suffixes = append(figures, f), append(suffixes, suffix)
		}
	}
	for i, f := range figures {
		if varies[benchmark{f.group, f.name}] {
			figures[i].name += suffixes[i]
		}
	}
	return figures
}

// googleFigures leaves out the aggregates, but for the median of a benchmark
// whose repetitions are not given.
func googleFigures(rows []row) []figure {
	has := map[string]bool{}
	for _, r := range rows {
		has[string(r.Name)] = true
	}
	var figures []figure
	for _, r := range rows {
		f := r.figure()
		if i := strings.LastIndexByte(f.name, '_'); i > 0 {
			base, statistic := f.name[:i], f.name[i+1:]
			switch {
			case statistic == "BigO" || statistic == "RMS":
				continue
			case !has[base+"_stddev"]:
			case statistic == "median" && !has[base]:
				f.name = base
			case statistic == "mean" || statistic == "median" || statistic == "stddev" || statistic == "cv":
				continue
			}
		}
		figures = append(figures, f)
	}
	return figures
}
