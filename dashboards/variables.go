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
	// Grafana takes "default" for its default data source. With no value, it takes the first by name.
	return dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus").Current(option("default", "default"))
}

// A variable chooses among the values of a label.
type variable struct {
	label string
	// hidden hides the variable and picks its last value in natural order, which for
	// versions is the newest.
	hidden bool
	// optional marks a label that a series may lack. Such a variable accepts several
	// values and defaults to All, which also matches series without the label.
	optional bool
	// initial is the default value. If it is not among the options, Grafana picks the
	// first.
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

// sole returns a hidden variable that picks one of the values that the visible
// filter for label allows.
func sole(label string) variable { return variable{label: label, hidden: true} }

// addRunner adds hidden variables that pick one runner (a toolchain and a
// machine): of those that have the tracks, the one with the newest run. It returns
// matchers for that runner. If the runner lacks a label, the variable is empty and
// matches series without it.
func addRunner(b *dashboard.DashboardBuilder, tracks selector) (pins selector) {
	for _, label := range runnerLabels {
		runs := chosen(series.Suite, series.Branch).and(pins...).of(series.RunTimestamp)
		// Round to seconds, so that the runs of one commit tie and the order of their
		// names decides.
		times := maxBy(fmt.Sprintf("floor(%s) and on (%s) %s", newest(runs), list(runnerLabels), newest(tracks.inAnyUnit(series.Track))), label)
		b.WithVariable(computed(resultVariable(sole(label).name(), fmt.Sprintf("%s == scalar(max(%[1]s))", times), valueOf(label))).
			Sort(dashboard.VariableSortNaturalDesc))
		pins = pins.and(sole(label).matcher())
	}
	return pins
}

// addRunnerName adds a hidden variable for the end of a title, and returns a reference
// to it. It is " on TOOLCHAIN MACHINE", or empty if the runs name neither.
func addRunnerName(b *dashboard.DashboardBuilder, runs selector) string {
	with := func(label string) string { return newest(runs.and(label + `!=""`).of(series.RunInfo)) }
	names := joinLabels(maxBy(with(series.Toolchain)+" or "+with(series.Machine), runnerLabels...), valueLabel, " ", runnerLabels...)
	text := fmt.Sprintf(`label_replace(%s, %q, " on $1", %q, " *([^ ].*?) *")`, names, textLabel, valueLabel)
	b.WithVariable(computed(resultVariable("on_runner", maxBy(text, textLabel), valueOf(textLabel))))
	return raw("on_runner")
}

func (v variable) name() string {
	if v.hidden {
		return "one_" + v.label
	}
	return v.label
}

// matcher returns a matcher for the chosen values of the variable's label.
func (v variable) matcher() string {
	if v.optional {
		return fmt.Sprintf(`%s=~"$%s"`, v.label, v.name())
	}
	return pinned(v.label, v.name())
}

// pinned returns a matcher that requires label to equal a variable's single value.
// It uses the raw value, because with Grafana's own escaping a name with an
// apostrophe matches nothing.
func pinned(label, variable string) string { return fmt.Sprintf("%s=`%s`", label, raw(variable)) }

// among builds the variable. Its options are the label's values among the selected series.
func (v variable) among(selector string) *dashboard.QueryVariableBuilder {
	b := queryVariable(v.name(), labelValues(selector, v.label)).Sort(dashboard.VariableSortNaturalAsc)
	if v.label == series.Branch {
		b = resultVariable(v.name(), rankedBranches(), valueOf(v.label))
	}
	switch {
	case v.hidden:
		computed(b).Sort(dashboard.VariableSortNaturalDesc)
	case v.optional:
		b.Multi(true).IncludeAll(true).AllValue(".*").Current(option("All", "$__all"))
	case v.initial != "":
		b.Current(option(v.initial, v.initial))
	}
	return b
}

// rankedBranches returns a query that lists a suite's main branch first, because a
// variable falls back on its first option. That is the branch named main, master
// or trunk, or else the one with the most runs.
func rankedBranches() string {
	runs := func(matchers ...string) string {
		return by("sum", "count_over_time("+chosen(series.Suite).and(matchers...).of(series.RunInfo)+"[$__range])", series.Branch)
	}
	// A branch that has not ended is offered even if its runs are all older.
	all := func(matchers ...string) string {
		return fmt.Sprintf("(%s or 0 * %s)", runs(matchers...), maxBy(chosen(series.Suite).and(matchers...).of(series.LastRunTimestamp), series.Branch))
	}
	return fmt.Sprintf("sort_desc(1e6 + %s or %s)", all(series.Branch+`=~"main|master|trunk"`), all())
}

// addVariables adds a chain of variables, each offering only the values that
// remain after the choices before it. It returns tracks narrowed by all of them.
func addVariables(b *dashboard.DashboardBuilder, tracks selector, variables ...variable) selector {
	for _, v := range variables {
		b.WithVariable(v.among(tracks.offered()))
		tracks = tracks.and(v.matcher())
	}
	return tracks
}

// chosen returns a selector for the current choices of the variables of the given
// labels.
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
