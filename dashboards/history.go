package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/benchtail/benchtail/exporter/series"
)

// historyPanel draws a line for each of the tracks, with a point for each run.
// The legend must name every label in which the tracks can differ.
//
// The lines come from the series without a commit, so tracks cannot run
// together. The commits come from a second query, joined by the timestamp
// that is unique to each run.
func historyPanel(o Options, tracks selector, legend ...string) *timeseries.PanelBuilder {
	const (
		lines, commits = "lines", "commits"
		commit         = "${__data.fields." + series.Commit + "}"
	)
	// Tooltips show no text fields, so it takes a link to name a point's commit.
	since := newLink("Zoom to results since this run "+commit,
		"/d/"+series.WorkloadDashboard+"?${__all_variables}&from=${__value.time}&to=now")

	b := timeseries.NewPanelBuilder().
		Datasource(datasource()).
		WithTarget(samples(lines, tracks.inAnyUnit(series.Track)).
			LegendFormat(placeholders(legend...))).
		WithTarget(samples(commits, tracks.inAnyUnit(series.Result)).
			Format(prometheus.PromQueryFormatTable)).
		WithTransformation(onlyFor(commits, keepFields(timeField, series.Commit))).
		WithTransformation(joinByTime()).
		Unit(plainUnit).
		OverrideByFieldType("number", dashForGaps()).
		OverrideByName(series.Commit, asText()).
		DataLinks(append(o.commitLinks(commit), since)).
		ShowPoints(common.VisibilityModeAlways).
		PointSize(4).
		SpanNulls(common.BoolOrFloat64{Bool: new(true)}).
		Legend(common.NewVizLegendOptionsBuilder().
			ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).
			Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().
			Mode(common.TooltipDisplayModeMulti).
			Sort(common.SortOrderDescending))
	unitsByMetric(b, series.Track)
	return b
}

// stacked piles up the lines of a history panel. They must be of one toolchain
// and machine: at each run, Grafana takes the lines of all others for zero.
func stacked(b *timeseries.PanelBuilder) *timeseries.PanelBuilder {
	return b.
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal).Group("A")).
		FillOpacity(60).
		Min(0)
}
