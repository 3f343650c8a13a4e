package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/barchart"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"

	"github.com/benchtail/benchtail/exporter/series"
)

// barsByTag draws a bar for each run, with the tracks stacked in it. A bar chart
// stacks all its values, so tracks must not select both a total and its phases.
func barsByTag(o Options, tracks, runs selector, onClick link) *barchart.PanelBuilder {
	const names = "names"
	b := barchart.NewPanelBuilder().
		Datasource(datasource()).
		WithTarget(samples(names, runs.of(series.RunInfo)).Format(prometheus.PromQueryFormatTable)).
		WithTarget(samples("bars", tracks.inAnyUnit(series.Track)).LegendFormat(placeholders(series.Phase))).
		WithTransformation(onlyFor(names, keepFields(timeField, series.Tag, series.Commit))).
		WithTransformation(joinByTime()).
		// Where no run has a tag, Grafana takes the first text field: the commit.
		XField(series.Tag).
		XTickLabelRotation(-45).
		XTickLabelMaxLength(16).
		// In pixels. A negative spacing keeps the newest label when Grafana skips some.
		XTickLabelSpacing(-20).
		Orientation(common.VizOrientationVertical).
		Stacking(common.StackingModeNormal).
		ShowValue(common.VisibilityModeNever).
		ColorScheme(colorsByName()).
		OverrideByRegexp(selfPhases, fixedColor("gray")).
		BarWidth(0.8).
		FillOpacity(60).
		Min(0).
		Unit(plainUnit).
		OverrideByFieldType("number", dashForGaps()).
		OverrideByFieldType("string", asText()).
		DataLinks(append(o.commitLinks(pointCommit), onClick)).
		Legend(newLegend()).
		Tooltip(newTooltip()).
		Description("A bar for each run, in the order of their commits' times: the top-level phases stacked, or the total where there are none. " +
			"On a branch with no tags, the bars go by commit.").
		NoValue(noResults)
	unitsByMetric(b, series.Track)
	return b
}
