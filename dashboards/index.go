package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/benchtail/benchtail/exporter/series"
)

// An index is the geometric mean of some tracks over time.
//
// It is chained: the time range is cut into periods, and in each it is multiplied by
// the mean change of the tracks that have a result both in that period and earlier.
// So a track that appears or disappears does not move it.
type index struct {
	// These are references to variables. All but firstRun, a time, are in seconds.
	period, step, firstRun, firstPeriod, window string
}

func addIndex(b *dashboard.DashboardBuilder, m movers) index {
	x := index{period: m.period, firstRun: m.firstRun}
	x.step = addNumber(b, "index_step", "ceil(vector("+x.period+" / 8))")
	x.firstPeriod = addNumber(b, "first_period", fmt.Sprintf("floor(vector((%s - 1) / %s)) * %[2]s", x.firstRun, x.period))
	x.window = addNumber(b, "index_window", fmt.Sprintf("vector($__range_s + 2 * %s)", x.period))
	return x
}

// panel draws a line for each runner and each value of a label.
func (x index) panel(tracks selector, label string) *timeseries.PanelBuilder {
	lines := append([]string{label}, runnerLabels...)
	meanChange := func(after, before string) string {
		return by("avg", fmt.Sprintf("ln(%s / %s > 0 < Inf)", after, before), lines...)
	}
	// A period is named by its start, and looks ahead, since the last one has not ended.
	inPeriod := func(tracks, at string) string {
		return fmt.Sprintf("last_over_time(%s[%ss]%s offset -%[2]ss)", tracks, x.period, at)
	}
	each := tracks.inAnyUnit(series.Track)
	changes := meanChange(inPeriod(each, ""), newest(each)) + " and on () (vector(time()) >= $__from / 1000)"

	// The first period has no earlier result, so it is compared with the first run. The
	// time of that run is known only for the chosen suite.
	own := chosen(series.Suite, series.Branch, series.Measure, series.Toolchain, series.Machine).and(isTotal())
	if label == series.Group {
		own = tracks
	}
	first := meanChange(inPeriod(own.inAnyUnit(series.Track), " @ "+x.firstPeriod), fmt.Sprintf("last_over_time(%s[%ss] @ %s)", own.inAnyUnit(series.Track), x.period, x.firstRun))
	changes += fmt.Sprintf(" or %s and on () (vector(time()) == %s)", first, x.firstPeriod)

	// Grafana ends a range query on the last whole step of the viewer's time zone, and
	// the offset makes up for that.
	expr := fmt.Sprintf("exp(sum_over_time((%s)[%ss:%ss] offset -%ss)) - 1", changes, x.window, x.period, x.step)
	return newChart().
		WithTarget(stepped("index", expr, x.step+"s").LegendFormat(placeholders(lines...))).
		Unit("percentunit").
		// Without these, a change of 0.1% would fill the chart.
		AxisSoftMin(-0.02).AxisSoftMax(0.02).
		Description("How far the geometric mean of the workloads' totals has moved since the start of the time range, on each runner. " +
			"Adding or removing a workload does not move it.").
		NoValue(noResults)
}
