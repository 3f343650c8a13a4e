package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"

	"github.com/benchtail/benchtail/exporter/series"
)

// addNewestRun returns a panel that gives the age of the chosen suite's newest run. If
// that is before the time range, so that other panels are empty, it says so and links to it.
func addNewestRun(b *dashboard.DashboardBuilder, uid string) *stat.PanelBuilder {
	const recent, older = "recent", "older"
	// The times are in milliseconds.
	newest := "1000 * floor(" + maxBy(ever(chosen(series.Suite, series.Branch).of(series.RunTimestamp))) + ")"
	from := addNumber(b, "before_newest_run", fmt.Sprintf("%s - %d", newest, defaultRange.Milliseconds()))
	show := newLink("Show those results", "/d/"+uid+"?${__all_variables}&from="+from+"&to=now")
	return newStat().
		WithTarget(instant(recent, newest+" >= $__from").LegendFormat("Of $branch")).
		WithTarget(instant(older, newest+" < $__from").LegendFormat("Older than this range. Click:")).
		OverrideByQuery(older, append(fixedColor("orange"), linked(show)...)).
		Unit("dateTimeFromNow").
		Text(common.NewVizTextDisplayOptionsBuilder().TitleSize(14).ValueSize(22)).
		Title("Newest run of $suite").
		Description("The time of the newest commit that has results.").
		NoValue("No runs. To see whether files were rejected, run: benchtail runs")
}
