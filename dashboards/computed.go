package dashboards

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// raw returns a reference to a single-valued variable that Grafana expands without
// escaping.
func raw(name string) string { return "${" + name + ":raw}" }

func labelValues(selector, label string) string {
	return fmt.Sprintf("label_values(%s, %s)", selector, label)
}

// queryVariable returns a variable whose query runs when the dashboard opens. If it ran
// again for each time range, a zoom into one with no samples would lose the choice.
func queryVariable(name, query string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).
		Label(heading(name)).
		Datasource(datasource()).
		Query(dashboard.StringOrMap{String: &query}).
		Definition(query).
		Refresh(dashboard.VariableRefreshOnDashboardLoad).
		AllowCustomValue(false)
}

// computed hides a variable. It holds no choice of the viewer's, so it follows the time range.
func computed(v *dashboard.QueryVariableBuilder) *dashboard.QueryVariableBuilder {
	return v.Hide(dashboard.VariableHideHideVariable).Refresh(dashboard.VariableRefreshOnTimeRangeChanged)
}

// resultVariable returns a variable with an option for each series of expr, in
// order. The option is what regex captures from the series, which Grafana formats
// as: {label="value", other="value"} value time.
func resultVariable(name, expr, regex string) *dashboard.QueryVariableBuilder {
	return queryVariable(name, "query_result("+expr+")").Regex("/" + regex + "/").Sort(dashboard.VariableSortDisabled)
}

// These labels hold an option's displayed text and its value.
const textLabel, valueLabel = "text", "value"

// textAndValue is a regular expression that captures both of those labels.
const textAndValue = textLabel + `="(?<text>[^"]*)".*` + valueLabel + `="(?<value>[^"]*)"`

// valueOf returns a regular expression that captures the value of a label.
func valueOf(label string) string { return `\b` + label + `="([^"]*)"` }

// addNumber adds a hidden variable that holds the value of expr, and returns a
// reference to it. It is for places where PromQL accepts only a literal. If expr
// has no value the variable is 1, so that queries still parse.
func addNumber(b *dashboard.DashboardBuilder, name, expr string) string {
	b.WithVariable(computed(resultVariable(name, expr+" or vector(1)", `\} (\d+) `)))
	return raw(name)
}

// addLabelValue adds a hidden variable that holds the one value that a label
// has in the selected series, or nothing. It returns a reference to it.
func addLabelValue(b *dashboard.DashboardBuilder, name, selector, label string) string {
	b.WithVariable(computed(queryVariable(name, labelValues(selector, label))))
	return raw(name)
}

// all hides a variable and selects all of its options.
func all(v *dashboard.QueryVariableBuilder) *dashboard.QueryVariableBuilder {
	return computed(v).Multi(true).IncludeAll(true).Current(option("All", "$__all"))
}

const stepMinutes = "step_minutes"

// addStep adds a variable for a duration that divides the time range into about
// 200 steps, and returns a reference to it. Grafana's own $__interval cannot be
// used, because it is not defined in the queries of variables.
func addStep(b *dashboard.DashboardBuilder) string {
	return addNumber(b, stepMinutes, "ceil(vector($__range_s / 60 / 200))") + "m"
}

// addChoice adds a variable with fixed values, and returns a reference to it.
func addChoice(b *dashboard.DashboardBuilder, name, description, initial string, values ...string) string {
	b.WithVariable(dashboard.NewCustomVariableBuilder(name).
		Label(heading(name)).
		Description(description).
		Values(dashboard.StringOrMap{String: new(strings.Join(values, ","))}).
		Current(option(initial, initial)))
	return raw(name)
}
