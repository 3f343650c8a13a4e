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

// addEachWorkload repeats by the n largest series of ranking, the largest first.
func addEachWorkload(b *dashboard.DashboardBuilder, name, n, ranking string) repeater {
	b.WithVariable(all(resultVariable(name, ranked(n, titled(pinWorkload(ranking))), textAndValue)))
	return repeater{name}
}

// addEachStack repeats by the workloads of tracks, and also pins what makes up
// each: its top-level phases if it has any, and else its total. They go by name,
// since a ranking would take the query past VictoriaMetrics' limit of length.
func addEachStack(b *dashboard.DashboardBuilder, name string, tracks selector) repeater {
	const parts = "parts"
	pinning := func(label string) string {
		found := by("group", newest(tracks.and(equal(label, result.TotalPhase)).inAnyUnit(series.Track)), series.Workload, series.Group)
		return withLabel(found, parts, nextMatcher(label)+result.TotalPhase)
	}
	stacks := fmt.Sprintf("%s or ignoring (%s) %s", pinning(series.ParentPhase), parts, pinning(series.Phase))
	options := titled(joinLabels(pinWorkload(stacks), valueLabel, "", valueLabel, parts))
	b.WithVariable(all(resultVariable(name, options, textAndValue)).Sort(dashboard.VariableSortNaturalAsc))
	return repeater{name}
}

func pinWorkload(expr string) string {
	return joinLabels(expr, valueLabel, nextMatcher(series.Group), series.Workload, series.Group)
}

// titled makes options that show their workload, and its group if it has one.
func titled(expr string) string {
	const separator = " – "
	expr = copyLabel(joinLabels(expr, textLabel, separator, series.Workload, series.Group), textLabel, textLabel, "(.*)"+separator)
	return maxBy(expr, textLabel, valueLabel)
}
