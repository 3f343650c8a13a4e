package dashboards

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// withBand adds one track's baseline to a history panel, with a band of two
// standard deviations of its noise on either side.
func withBand(b *timeseries.PanelBuilder, track selector, step, unitName string) *timeseries.PanelBuilder {
	const (
		middle, upper, lower = "baseline", "upper noise limit", "lower noise limit"
		// Evaluate the baseline at the end of the time range, because a server that
		// scrapes it has no values from before it began to. "@ end()" would not do:
		// Grafana rounds the end down to a whole step.
		now = " @ ${__to:date:seconds}"
	)
	baseline := maxBy(track.inAnyUnit(series.Baseline) + now)
	limit := func(sign string) string {
		return fmt.Sprintf("%s * (1 %s 2 * %s)", baseline, sign, maxBy(track.of(series.Noise)+now))
	}
	add := func(refID, title, expr string, style ...properties) {
		// Give the line the track's metric name, so that it gets the same unit.
		b.WithTarget(stepped(refID, named(series.Track.In(result.Unit(unitName)), expr), step).LegendFormat(title)).
			OverrideByName(title, slices.Concat(slices.Concat(style...), fixedColor("gray"),
				properties{{Id: "custom.showPoints", Value: common.VisibilityModeNever}}))
	}
	edge := properties{{Id: "custom.lineWidth", Value: 0}, {Id: "custom.hideFrom", Value: common.HideSeriesConfig{Legend: true}}}
	add("baseline", middle, baseline, properties{{Id: "custom.lineStyle", Value: common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{8, 8}}}})
	add("upper", upper, limit("+"), edge, properties{{Id: "custom.fillBelowTo", Value: lower}, {Id: "custom.fillOpacity", Value: 20}})
	add("lower", lower, limit("-"), edge)
	return b
}
