package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func suiteDashboard(o Options) *dashboard.DashboardBuilder {
	const search = "search"
	b := newDashboard(series.SuiteDashboard).Description("A suite's workloads side by side, those that have changed most first.")

	filters := []string{series.Suite, series.Branch, series.Group, series.Measure, series.Toolchain, series.Machine}
	runner := addRunner(b, addFilters(b, selector{isTotal()}, filters...))
	tracks := chosen(filters...).and(runner...)
	runs := chosen(series.Suite, series.Branch).and(runner...)

	b.WithVariable(dashboard.NewTextBoxVariableBuilder(search).Label("Search").Description("A regular expression for part of a workload's name."))
	found := fmt.Sprintf("%s=~`.*(%s).*`", series.Workload, raw(search))
	limit := addChoice(b, "show", "How many workloads to show.", "48", "12", "24", "48")
	movers := addMovers(b, tracks.and(isTotal()), runs, limit, found)

	phases := equal(series.ParentPhase, result.TotalPhase)
	each := addEachWorkload(b, "charts", limit, movers.size(series.Workload, series.Group))
	bars := addEachStack(b, "bars", tracks.and(isMover()))
	open := drillDown("Open this workload. The point is of "+pointCommit, series.WorkloadDashboard,
		fromLabels(series.Workload, series.Group), kept(series.Suite, series.Branch, series.Measure, series.Toolchain, series.Machine))

	return b.
		Annotation(tagAnnotation(runs)).
		WithPanel(movers.table().Title("$measure on $one_toolchain $one_machine").Span(12).Height(9)).
		WithPanel(historyTable(o, movers.totals, runs).Title("History by tag or commit").Span(12).Height(9)).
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
			OverrideByName(result.TotalPhase, topEdge()).
			ShowPoints(common.VisibilityModeNever).
			Legend(newLegend().DisplayMode(common.LegendDisplayModeTable).Calcs([]string{"diffperc"})).
			Repeat(each.name).RepeatDirection(dashboard.PanelRepeatDirectionH).MaxPerRow(3).
			Title("$" + each.name).
			Description("The top-level phases, stacked, under the total. The legend has the change of each from start to end.").
			NoValue(noResults).
			Span(24).Height(13))
}

// topEdge draws a line by itself, outside the stack.
func topEdge() properties {
	return append(fixedColor("text"), properties{
		{Id: "custom.stacking", Value: common.StackingConfig{Mode: new(common.StackingModeNone)}},
		{Id: "custom.fillOpacity", Value: 0},
		{Id: "custom.showPoints", Value: common.VisibilityModeAlways},
	}...)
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
		MinWidth(130).
		OverrideByName(timeField, date()).
		Description("Each run's totals, the newest first. On the branch " + result.ReleaseBranch + ", a row is a tag.").
		NoValue(noResults)
	unitsByMetric(b, series.Track)
	return o.linkCommits(b, series.Commit)
}
