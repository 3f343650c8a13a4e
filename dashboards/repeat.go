package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A repeater is a variable by which a panel repeats, once for each workload of
// each group. Grafana gives each copy of the panel only one value, so the value
// packs in several matchers:
//
//	Encode`, group=`json
//
// No label value contains a backtick, so none can end its matcher early.
type repeater struct{ name string }

// matchers selects the workload of one copy of the panel. If the variable has no
// value, it matches nothing.
func (r repeater) matchers() string { return pinned(series.Workload, r.name) }

// nextMatcher returns the text in a repeater's value that ends one matcher and
// begins the one for label.
func nextMatcher(label string) string { return "`, " + label + "=`" }

// addEachWorkload adds a repeater over at most n series of ratios. Each option's text
// begins with its ratio, as in "1.25× Encode", and so they sort from the largest down.
func addEachWorkload(b *dashboard.DashboardBuilder, name, n, ratios string) repeater {
	const ratio = "ratio"
	// Only count_values makes a label of a value. Servers write whole numbers alike, so the point is put in afterwards.
	labelled := fmt.Sprintf("count_values by (%s, %s) (%q, round(100 * clamp_max(topk(%s, %s), 1000)) + 0)", series.Workload, series.Group, ratio, n, ratios)
	for _, form := range [][2]string{{`([0-9])`, "0$1"}, {`([0-9]{2})`, "0$1"}, {`(.+)([0-9]{2})`, "$1.$2"}, {`(1000)[.]00`, "Over $1"}} {
		labelled = fmt.Sprintf("label_replace(%s, %q, %q, %[2]q, %[4]q)", labelled, ratio, form[1], form[0])
	}
	// VictoriaMetrics 1.79 joins rightly into a source label only if that is the first.
	options := copyLabel(joinLabels(titled(pinWorkload(labelled)), ratio, "× ", ratio, textLabel), textLabel, ratio, "(.*)")
	b.WithVariable(all(resultVariable(name, maxBy(options, textLabel, valueLabel), textAndValue)).Sort(dashboard.VariableSortNaturalDesc))
	return repeater{name}
}

// addEachStack adds a repeater over the workloads of tracks. Each value also
// selects what to stack: the workload's top-level phases if it has any, or else
// its total. The workloads are sorted by name, because ranking them would exceed
// VictoriaMetrics' limit on the length of a query.
func addEachStack(b *dashboard.DashboardBuilder, name string, tracks selector) repeater {
	const parts = "parts"
	pinning := func(label string) string {
		found := by("group", newest(tracks.and(equal(label, result.TotalPhase)).inAnyUnit(series.Track)), series.Workload, series.Group)
		return withLabel(found, parts, nextMatcher(label)+result.TotalPhase)
	}
	stacks := fmt.Sprintf("%s or ignoring (%s) %s", pinning(series.ParentPhase), parts, pinning(series.Phase))
	options := titled(joinLabels(pinWorkload(stacks), valueLabel, "", valueLabel, parts))
	b.WithVariable(all(resultVariable(name, maxBy(options, textLabel, valueLabel), textAndValue)).Sort(dashboard.VariableSortNaturalAsc))
	return repeater{name}
}

func pinWorkload(expr string) string {
	return joinLabels(expr, valueLabel, nextMatcher(series.Group), series.Workload, series.Group)
}

// titled sets each option's text to its workload, and its group if it has one.
func titled(expr string) string {
	const separator = " – "
	return copyLabel(joinLabels(expr, textLabel, separator, series.Workload, series.Group), textLabel, textLabel, "(.*)"+separator)
}
