package dashboards

import (
	"regexp"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// pointCommit expands to the commit of the point that was clicked in a history
// panel.
const pointCommit = "${__data.fields." + series.Commit + "}"

// newChart starts a panel of lines over time.
func newChart() *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().
		Datasource(datasource()).
		Unit(plainUnit).
		OverrideByFieldType("number", dashForGaps()).
		LineWidth(2).
		SpanNulls(common.BoolOrFloat64{Bool: new(true)}).
		Legend(newLegend()).
		Tooltip(newTooltip())
}

// selfPhases matches the names of the phases that stand for the rest of their parent.
var selfPhases = "/" + regexp.QuoteMeta(result.SelfPhase) + "$/"

// colorsByName gives a phase the same color in every panel.
func colorsByName() *dashboard.FieldColorBuilder {
	return dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassicByName)
}

func newTooltip() *common.VizTooltipOptionsBuilder {
	return common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending)
}

func newLegend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().
		ShowLegend(true).
		DisplayMode(common.LegendDisplayModeList).
		Placement(common.LegendPlacementBottom)
}

// zoomIn returns a link that narrows the time range to start at the clicked point.
// Its title is also how the user sees the point's commit, because tooltips do not
// show text fields.
func zoomIn(uid string) link {
	return newLink("Zoom to results since this run "+pointCommit, "/d/"+uid+"?${__all_variables}&from=${__value.time}&to=now")
}

// historyPanel draws a line for each of the tracks, with a point for each run. The
// legend must name every label in which the tracks can differ.
//
// The lines come from the series that have no commit label, so that each track is
// exactly one series. The commits come from a second query, joined on the
// timestamp, which is unique to each run.
func historyPanel(o Options, tracks selector, onClick link, legend ...string) *timeseries.PanelBuilder {
	const lines, commits = "lines", "commits"
	b := newChart().
		WithTarget(samples(lines, tracks.inAnyUnit(series.Track)).
			LegendFormat(placeholders(legend...))).
		WithTarget(samples(commits, tracks.inAnyUnit(series.Result)).
			Format(prometheus.PromQueryFormatTable)).
		WithTransformation(onlyFor(commits, keepFields(timeField, series.Commit))).
		WithTransformation(joinByTime()).
		OverrideByName(series.Commit, asText()).
		DataLinks(append(o.commitLinks(pointCommit), onClick)).
		ShowPoints(common.VisibilityModeAlways).
		PointSize(5)
	unitsByMetric(b, series.Track)
	return b
}

// stacked stacks the lines of a history panel. They must all be of one toolchain
// and machine, because at each run Grafana would treat the lines of the others as
// zero.
func stacked(b *timeseries.PanelBuilder) *timeseries.PanelBuilder {
	return b.
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal).Group("A")).
		ColorScheme(colorsByName()).
		FillOpacity(60).
		OverrideByRegexp(selfPhases, fixedColor("gray")).
		LineWidth(1)
}
