package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
)

// newStat starts a panel that shows the value and name of each series.
func newStat() *stat.PanelBuilder {
	return stat.NewPanelBuilder().
		Datasource(datasource()).
		Unit(plainUnit).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdFixed).FixedColor("text")).
		ColorMode(common.BigValueColorModeValue).
		GraphMode(common.BigValueGraphModeNone).
		JustifyMode(common.BigValueJustifyModeCenter).
		TextMode(common.BigValueTextModeValueAndName).
		Orientation(common.VizOrientationVertical).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
}

// colorIfAny colors a count that is not 0.
func colorIfAny(color string) properties {
	return thresholds(dashboard.Threshold{Color: "text"}, dashboard.Threshold{Color: color, Value: new(1.0)})
}
