package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A repeater is a variable by which a panel repeats, once for each workload of
// each group. Grafana gives a copy only one value, so that holds several matchers:
//
//	Encode`, group=`json
//
// No label value has a backtick, so none can end its matcher early.
type repeater struct{ name string }

// matchers pins the copy's workload. With no value, it matches nothing.
func (r repeater) matchers() string { return fmt.Sprintf("%s=`%s`", series.Workload, raw(r.name)) }

// nextMatcher ends one matcher of a repeater's value, and begins that of a label.
func nextMatcher(label string) string { return "`, " + label + "=`" }

// addEachWorkload repeats by the n largest series of ranking.
func addEachWorkload(b *dashboard.DashboardBuilder, name, n, ranking string) repeater {
	return addRepeater(b, name, n, pinWorkload(ranking))
}

// addEachStack also pins what makes up the workload's total among tracks: its
// top-level phases if it has any, and else the total itself.
func addEachStack(b *dashboard.DashboardBuilder, name, n, ranking string, tracks selector) repeater {
	const parts = "parts"
	pinning := func(label string) string {
		found := by("group", newest(tracks.and(equal(label, result.TotalPhase)).inAnyUnit(series.Track)), series.Workload, series.Group)
		return withLabel(found, parts, nextMatcher(label)+result.TotalPhase)
	}
	stacks := fmt.Sprintf("%s * ignoring (%s) group_left (%[2]s) (%s or ignoring (%[2]s) %[4]s)",
		ranking, parts, pinning(series.ParentPhase), pinning(series.Phase))
	return addRepeater(b, name, n, joinLabels(pinWorkload(stacks), valueLabel, "", valueLabel, parts))
}

func pinWorkload(expr string) string {
	return joinLabels(expr, valueLabel, nextMatcher(series.Group), series.Workload, series.Group)
}

// addRepeater titles each copy with its workload, and its group if it has one.
func addRepeater(b *dashboard.DashboardBuilder, name, n, options string) repeater {
	const separator = " – "
	options = copyLabel(joinLabels(options, textLabel, separator, series.Workload, series.Group), textLabel, textLabel, "(.*)"+separator)
	b.WithVariable(all(resultVariable(name, ranked(n, maxBy(options, textLabel, valueLabel)), textAndValue)))
	return repeater{name}
}
