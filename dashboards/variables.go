package dashboards

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

func datasourceVariable() *dashboard.DatasourceVariableBuilder {
	return dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")
}

// A variable chooses among the values of a label.
type variable struct {
	label string
	// hidden makes the choice for the user: the last value in natural order,
	// which among versions is the newest.
	hidden bool
	// optional marks a label that a series may lack. Such a variable takes
	// several values and starts on All, which matches the lack too.
	optional bool
	// initial is chosen at first. Where it does not exist, the first value is.
	initial string
}

// filter returns the variable that every dashboard has for a label of a track.
func filter(label string) variable {
	v := variable{label: label}
	switch label {
	case series.Group, series.Toolchain, series.Machine:
		v.optional = true
	case series.Branch:
		v.initial = result.DefaultBranch
	case series.Measure:
		v.initial = result.Time
	case series.Phase:
		v.initial = result.TotalPhase
	}
	return v
}

// sole returns a variable that picks one of the values that a filter leaves.
func sole(label string) variable { return variable{label: label, hidden: true} }

// addRunner pins, of the runners that have the tracks, the one with the newest
// run. It returns the matchers. A label that the runner lacks offers no value,
// and so is pinned to none.
func addRunner(b *dashboard.DashboardBuilder, tracks selector) (pins selector) {
	for _, label := range runnerLabels {
		runs := chosen(series.Suite, series.Branch).and(pins...).of(series.RunTimestamp)
		// In whole seconds the runs of one commit tie, and the order of names decides.
		times := maxBy(fmt.Sprintf("floor(%s) and on (%s) %s", newest(runs), list(runnerLabels), newest(tracks.inAnyUnit(series.Track))), label)
		b.WithVariable(resultVariable(sole(label).name(), fmt.Sprintf("%s == scalar(max(%[1]s))", times), valueOf(label)).
			Hide(dashboard.VariableHideHideVariable).Sort(dashboard.VariableSortNaturalDesc))
		pins = pins.and(sole(label).matcher())
	}
	return pins
}

func (v variable) name() string {
	if v.hidden {
		return "one_" + v.label
	}
	return v.label
}

// matcher pins the variable's label to the choice.
func (v variable) matcher() string {
	if v.optional {
		return fmt.Sprintf(`%s=~"$%s"`, v.label, v.name())
	}
	return v.pin(v.label)
}

// pin pins any label to the variable's single value. Grafana's own escaping
// of such a value makes a name with an apostrophe match nothing.
func (v variable) pin(label string) string {
	return fmt.Sprintf("%s=`${%s:raw}`", label, v.name())
}

// among offers the values that the selected series have in the time range.
func (v variable) among(selector string) *dashboard.QueryVariableBuilder {
	b := queryVariable(v.name(), labelValues(selector, v.label)).Sort(dashboard.VariableSortNaturalAsc)
	if v.label == series.Branch {
		b = resultVariable(v.name(), rankedBranches(), valueOf(v.label))
	}
	switch {
	case v.hidden:
		b.Hide(dashboard.VariableHideHideVariable).Sort(dashboard.VariableSortNaturalDesc)
	case v.optional:
		b.Multi(true).IncludeAll(true).AllValue(".*").Current(option("All", "$__all"))
	case v.initial != "":
		b.Current(option(v.initial, v.initial))
	}
	return b
}

// rankedBranches puts a suite's trunk first, since a variable falls to its first
// value: the branch with a trunk's usual name, or else with the most runs.
func rankedBranches() string {
	runs := func(matchers ...string) string {
		return by("sum", "count_over_time("+chosen(series.Suite).and(matchers...).of(series.RunInfo)+"[$__range])", series.Branch)
	}
	return fmt.Sprintf("sort_desc(1e6 + %s or %s)", runs(series.Branch+`=~"main|master|trunk"`), runs())
}

// addVariables adds variables that each offer what the earlier ones leave of
// the tracks. It returns what all of them leave.
func addVariables(b *dashboard.DashboardBuilder, tracks selector, variables ...variable) selector {
	for _, v := range variables {
		b.WithVariable(v.among(tracks.inAnyUnit(series.Track)))
		tracks = tracks.and(v.matcher())
	}
	return tracks
}

// chosen narrows to what the variables of the named labels have chosen.
func chosen(labels ...string) selector {
	var s selector
	for _, label := range labels {
		s = append(s, filter(label).matcher())
	}
	return s
}

// addFilters adds the variables of the named labels, as [addVariables] does.
func addFilters(b *dashboard.DashboardBuilder, tracks selector, labels ...string) selector {
	for _, label := range labels {
		tracks = addVariables(b, tracks, filter(label))
	}
	return tracks
}

func option(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &text},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}

// heading turns the name of a label into words: "base_commit" into "Base commit".
func heading(label string) string {
	return strings.ToUpper(label[:1]) + strings.ReplaceAll(label[1:], "_", " ")
}
