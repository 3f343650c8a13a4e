package dashboards

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

// A verdict says how to show the steps that have one value of the verdict label.
type verdict struct{ value, title, color string }

// Red means worse, whichever way the number went.
var verdicts = []verdict{
	{series.VerdictRegression, "Regressions", "red"},
	{series.VerdictImprovement, "Improvements", "green"},
	{series.VerdictChange, "Other changes", "blue"},
	{series.VerdictEnvironment, "Environment changes", "orange"},
}

// stateColors gray out the steps that need no attention.
var stateColors = map[string]string{
	series.StateSuspected:    "yellow",
	series.StateOpen:         "text",
	series.StateAcknowledged: "gray",
	series.StateDismissed:    "gray",
	series.StateRecovered:    "gray",
}

// stepLabels distinguish the steps of one workload. They are in the order of the
// table's columns.
var stepLabels = []string{
	series.Verdict, series.State, series.Phase, series.BaseCommit, series.Commit,
	series.Group, series.Toolchain, series.Machine, series.IncidentID, series.StepID,
}

// stepTimes returns a query for the steps of the tracks, whose values are the
// steps' times in milliseconds. The matchers filter on the labels of
// bench_step_info.
func stepTimes(tracks selector, matchers ...string) string {
	return fmt.Sprintf("1000 * %s * on (%s) group_right () %s",
		maxBy(tracks.of(series.StepTimestamp), series.StepID),
		series.StepID,
		maxBy(tracks.and(matchers...).of(series.StepInfo), stepLabels...))
}

// stepAnnotations mark the steps of the tracks on every chart, except those
// dismissed as noise.
func stepAnnotations(tracks selector) []cog.Builder[dashboard.AnnotationQuery] {
	var annotations []cog.Builder[dashboard.AnnotationQuery]
	for _, v := range verdicts {
		expr := stepTimes(tracks, equal(series.Verdict, v.value), fmt.Sprintf("%s!=%q", series.State, series.StateDismissed))
		text := "Another toolchain or machine took over"
		if v.value != series.VerdictEnvironment {
			// If a label is missing, Grafana prints the label's name, so give it a default.
			expr = withDefault(withDefault(expr, series.BaseCommit, "unknown"), series.Commit, "unknown")
			text = placeholders(series.BaseCommit) + ".." + placeholders(series.Commit)
		}
		annotations = append(annotations, dashboard.NewAnnotationQueryBuilder().
			Name(v.title).
			IconColor(v.color).
			Datasource(datasource()).
			Target(instant("steps", expr)).
			UseValueForTime(true).
			TitleFormat(heading(v.value)+" in "+placeholders(series.Phase)+" ("+placeholders(series.State)+")").
			TextFormat(text).
			TagKeys(strings.Join([]string{series.StepID, series.State, series.Toolchain, series.Machine}, ",")))
	}
	return annotations
}

// stepsTable lists the steps of the tracks, the newest first.
func stepsTable(o Options, tracks selector) *table.PanelBuilder {
	const when = "When"

	// The levels keep their metric's name, from which they get their unit.
	levels := func(p series.Prefix) string { return maxBy(tracks.inAnyUnit(p), nameLabel, series.StepID) }
	change := named(changeField, maxBy(tracks.of(series.StepRatio), series.StepID)+" - 1")

	b := mergedTable(stepLabels, []column{{valueField, when}, {changeField, "Change"}},
		unitColumns(series.StepBefore, "Before"), unitColumns(series.StepAfter, "After"), labelColumns(stepLabels...)).
		WithTarget(instant("steps", stepTimes(tracks))).
		WithTarget(instant("change", change)).
		WithTarget(instant("before", levels(series.StepBefore))).
		WithTarget(instant("after", levels(series.StepAfter))).
		SortBy(descending(when)).
		OverrideByName(valueField, date()).
		OverrideByName(changeField, percent()).
		OverrideByName(series.Phase, width(280)).
		OverrideByName(series.Verdict, verdictColors(verdicts)).
		OverrideByName(series.State, colored(stateColors))
	unitsByMetric(b, series.StepBefore)
	unitsByMetric(b, series.StepAfter)
	return o.linkCommits(b, series.BaseCommit, series.Commit)
}
