package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
)

// maxWarnings is how many of a side's own warnings the report repeats.
const maxWarnings = 5

func sideWarnings(sides []Side) (warnings []string) {
	add := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	var shared []string
	for _, side := range sides {
		if side.Incomplete != "" {
			add("%s is incomplete: %s", side.Name, side.Incomplete)
		}
		if len(side.Skipped) > 0 {
			add("%s: found no results in %s", side.Name, display.Some(side.Skipped, maxWarnings))
		}
		if side.SharedHardware {
			shared = append(shared, side.Name)
		}
	}
	base := sides[0]
	for _, head := range sides[1:] {
		if !slices.Equal(base.Machines, head.Machines) {
			add("the machines differ: %s has %s, and %s has %s", base.Name, list(base.Machines), head.Name, list(head.Machines))
		}
		if !slices.Equal(base.Toolchains, head.Toolchains) {
			add("the toolchains differ: %s has %s, and %s has %s", base.Name, list(base.Toolchains), head.Name, list(head.Toolchains))
		}
		if head.sharesRun(base.Source) {
			add("%s and %s have a run in common", base.Name, head.Name)
		}
	}
	if len(shared) > 0 {
		add("%s ran on shared hardware, so times may be noisy", list(shared))
	}
	for _, side := range sides {
		for _, warning := range side.Warnings[:min(len(side.Warnings), maxWarnings)] {
			add("%s: %s", side.Name, warning)
		}
		if more := len(side.Warnings) - maxWarnings; more > 0 {
			add("%s has %s", side.Name, display.Count(more, "more warning"))
		}
	}
	return warnings
}

// suiteWarnings names each head that has a workload paired with one of another suite.
func suiteWarnings(sides []Side, lines []*line) (warnings []string) {
	for head := 1; head < len(sides); head++ {
		i := slices.IndexFunc(lines, func(l *line) bool {
			return l.series[0] != nil && l.series[head] != nil && l.series[0].Suite != l.series[head].Suite
		})
		if i >= 0 && !sides[0].NoSuite && !sides[head].NoSuite {
			warnings = append(warnings, fmt.Sprintf("the suites differ: %s has %s, and %s has %s, so workloads are paired by name alone",
				sides[0].Name, lines[i].series[0].Suite, sides[head].Name, lines[i].series[head].Suite))
		}
	}
	return warnings
}

func list(names []string) string {
	if len(names) == 0 {
		return "none named"
	}
	return strings.Join(names, ", ")
}

func (r *Report) addRowWarnings(c Comparison, inflation float64) {
	add := func(format string, args ...any) {
		if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	base, head := r.Sides[c.Base].Name, r.Sides[c.Head].Name
	if c.Counts.paired() == 0 {
		add("%s and %s have no workload and measure in common", base, head)
	}
	if inflation > 0 {
		add("%s differs from %s both ways, by %.1f times what repetitions explain: that is taken as noise", head, base, inflation)
	} else if slices.ContainsFunc(c.Rows, func(row Row) bool {
		return row.moved() && row.P != nil && (row.Basis == ByRepetitions || row.Basis == BySpread) && row.Base.Runs+row.Head.Runs == 2
	}) {
		add("with no history, changes are judged by the noise within a run, which is often less than that between runs")
	}
}

func (c Counts) paired() int { return c.judged() + c.Unjudged }

func (c Counts) judged() int { return c.Slower + c.Faster + c.Changed + c.Unchanged }
