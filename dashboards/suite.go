package dashboards

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func suiteDashboard(o Options) *dashboard.DashboardBuilder {
	const search, floor = "search", "start of the axis"
	b := newDashboard(series.SuiteDashboard).Description("A suite's workloads side by side, those that have grown most first.")

	filters := []string{series.Suite, series.Branch, series.Group, series.Measure, series.Toolchain, series.Machine}
	runner := addRunner(b, addFilters(b, selector{isTotal()}, filters...))
	tracks := chosen(filters...).and(runner...)
	runs := chosen(series.Suite, series.Branch).and(runner...)

	b.WithVariable(dashboard.NewTextBoxVariableBuilder(search).Label("Search").Description("A regular expression for part of a workload's name, in any letter case."))
	found := fmt.Sprintf("%s=~`(?i).*(%s).*`", series.Workload, raw(search))
	limit := addChoice(b, "show", "How many workloads to show.", "48", "12", "24", "48")
	movers := addMovers(b, tracks.and(isTotal()), runs, limit, found)

	phases := equal(series.ParentPhase, result.TotalPhase)
	each := addEachWorkload(b, "charts", limit, maxBy(movers.ratio()+" or 0 * "+movers.end()+" + 1", series.Workload, series.Group))
	bars := addEachStack(b, "bars", tracks.and(isMover()))
	open := drillDown("Open this workload. The point is of "+pointCommit, series.WorkloadDashboard,
		fromLabels(series.Workload, series.Group), kept(series.Suite, series.Branch, series.Measure, series.Toolchain, series.Machine))

	return b.
		Annotation(tagAnnotation(runs)).
		WithPanel(regressions{chosen(series.Suite, series.Branch).and(chosen(optionalLabels...)...).and(found)}.byWorkload(o, series.Suite, series.Branch).
			Title("Open regressions in $suite").Span(20).Height(6)).
		WithPanel(addNewestRun(b, series.SuiteDashboard).Span(4).Height(6)).
		WithPanel(movers.table().Title("Changes of $measure in this time range" + addRunnerName(b, runs)).Span(24).Height(7)).
		WithRow(dashboard.NewRowBuilder("History: open this for each run's values").
			WithPanel(historyTable(o, movers.totals, runs).Title("History by tag or commit").Span(24).Height(12))).
		WithRow(dashboard.NewRowBuilder("Sensitivity: open this to see how small a regression would alert").
			WithPanel(sensitivityTable(tracks.and(isTotal(), found), limit).Title("Least sensitive workloads").Span(24).Height(9))).
		// Grafana runs no queries for a collapsed row, so on other branches this costs
		// only a line of the screen.
		WithRow(dashboard.NewRowBuilder("By tag: open this for the branch " + result.ReleaseBranch).
			WithPanel(barsByTag(o, tracks.and(bars.matchers()), runs, open).
				Repeat(bars.name).RepeatDirection(dashboard.PanelRepeatDirectionH).MaxPerRow(3).
				Title("$" + bars.name).
				Span(24).Height(10))).
		WithRow(dashboard.NewRowBuilder("Over time")).
		WithPanel(stacked(historyPanel(o, tracks.and(isTotal(), each.matchers()), open, series.Phase)).
			WithTarget(samples("phases", tracks.and(phases, each.matchers()).inAnyUnit(series.Track)).LegendFormat(placeholders(series.Phase))).
			WithTarget(instant(floor, named(series.Track.In(result.Unit(movers.unit)), axisFloor(tracks.and(each.matchers())))).LegendFormat(floor)).
			OverrideByName(result.TotalPhase, topEdge()).
			OverrideByName(floor, invisible()).
			ShowPoints(common.VisibilityModeNever).
			Repeat(each.name).RepeatDirection(dashboard.PanelRepeatDirectionH).MaxPerRow(3).
			Title("$" + each.name).
			Description("The top-level phases, stacked, under the total. The title has the ratio of its last result to its first.").
			NoValue(noResults).
			Span(24).Height(7))
}

// axisFloor returns a value that a workload's axis must take in. A stack must start at 0,
// which would flatten the steps of a lone total, and a panel has only one setting for both.
func axisFloor(tracks selector) string {
	phases := tracks.and(equal(series.ParentPhase, result.TotalPhase)).inAnyUnit(series.Track)
	return fmt.Sprintf("0 * count(%s) or 0.95 * min(%s)", newest(phases), newest(tracks.and(isTotal()).inAnyUnit(series.Track)))
}

// invisible leaves a series its effect on the axis, and nothing else.
func invisible() properties {
	return append(unstacked(), properties{
		{Id: "custom.lineWidth", Value: 0},
		{Id: "custom.hideFrom", Value: common.HideSeriesConfig{Legend: true, Tooltip: true}},
	}...)
}

func unstacked() properties {
	return properties{
		{Id: "custom.stacking", Value: common.StackingConfig{Mode: new(common.StackingModeNone)}},
		{Id: "custom.fillOpacity", Value: 0},
	}
}

// topEdge draws a line by itself, outside the stack.
func topEdge() properties {
	return slices.Concat(fixedColor("text"), unstacked(), properties{{Id: "custom.showPoints", Value: common.VisibilityModeAlways}})
}

// tagAnnotation marks the runs that have a tag on every chart.
func tagAnnotation(runs selector) *dashboard.AnnotationQueryBuilder {
	tagged := runs.and(series.Tag + `!=""`).of(series.RunTimestamp)
	return dashboard.NewAnnotationQueryBuilder().
		Name("Tags").
		IconColor("purple").
		Datasource(datasource()).
		Target(instant("tags", "1000 * "+maxBy(newest(tagged), series.Tag))).
		UseValueForTime(true).
		TitleFormat(placeholders(series.Tag))
}

// historyTable has a row for each run, and a column for each track.
func historyTable(o Options, tracks, runs selector) *table.PanelBuilder {
	const names = "names"
	b := newTable().
		WithTarget(samples(names, runs.of(series.RunInfo)).Format(prometheus.PromQueryFormatTable)).
		WithTarget(samples("values", tracks.inAnyUnit(series.Track)).LegendFormat(placeholders(series.Workload, series.Group))).
		WithTransformation(onlyFor(names, keepFields(timeField, series.Tag, series.Commit))).
		WithTransformation(joinByTime()).
		WithTransformation(moveToFront(timeField, series.Tag, series.Commit)).
		SortBy(descending(timeField)).
		MinWidth(180).
		OverrideByFieldType("number", properties{{Id: "custom.wrapHeaderText", Value: true}}).
		OverrideByName(timeField, date()).
		Description("Each run's totals, the newest first. On the branch " + result.ReleaseBranch + ", a row is a tag.").
		NoValue(noResults)
	unitsByMetric(b, series.Track)
	return o.linkCommits(b, series.Commit)
}
