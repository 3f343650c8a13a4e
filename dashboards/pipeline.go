package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

// pipelineDashboard shows present values and totals, and no rates: benchtail's
// own API keeps no past of its health.
func pipelineDashboard(Options) *dashboard.DashboardBuilder {
	const rejected, queries = "rejected", "queries"
	queryCount := "sum(" + series.QueryDuration + "_count)"

	return newDashboard(series.PipelineDashboard).
		Description("The daemon's own health, at the end of the time range.").
		Refresh("1m").
		WithPanel(newStat().
			WithTarget(instant("runs", "sum("+series.Runs+")").LegendFormat("Runs")).
			WithTarget(instant("tracks", "sum("+series.Tracks+")").LegendFormat("Tracks")).
			WithTarget(instant(rejected, "sum("+series.RejectedFiles+")").LegendFormat("Rejected files")).
			OverrideByQuery(rejected, colorIfAny("red")).
			Title("Ledger").
			Description("What the ledger holds, and the files in the drop folder that could not be read. To see why, run: benchtail runs").
			NoValue(needsState).
			Span(14).Height(5)).
		WithPanel(newStat().
			WithTarget(instant(queries, queryCount).LegendFormat("Queries")).
			WithTarget(instant("time", fmt.Sprintf("sum(%s_sum) / clamp_min(%s, 1)", series.QueryDuration, queryCount)).LegendFormat("Mean time")).
			OverrideByQuery("time", unit("s")).
			Title("Queries since the start").
			Description("The PromQL queries that benchtail itself has answered since it started.").
			NoValue(needsState).
			Span(10).Height(5)).
		WithPanel(newStat().
			WithTarget(instant("drops", by("sum", series.Drops, series.Outcome)).LegendFormat(placeholders(series.Outcome))).
			OverrideByName(rejected, colorIfAny("red")).
			Title("Drops since the start").
			Description("Versions of files that were read since benchtail started, by what came of them.").
			NoValue(needsState).
			Span(24).Height(5)).
		WithPanel(sinksTable().Title("Sinks").Span(24).Height(6))
}

func sinksTable() *table.PanelBuilder {
	figures := []column{
		{series.SinkPending, "Lag, in journal entries"},
		{series.SinkSentSamples, "Samples sent"},
		{series.SinkFailures, "Failed tries"},
		{series.SinkRefusedResults, "Refused results"},
		{series.SinkStaleResults, "Stale results"},
	}
	warn := func(color string) properties { return append(coloredText(), colorIfAny(color)...) }
	b := mergedTable([]string{series.Sink}, labelColumns(series.Sink), figures).
		OverrideByName(series.SinkPending, warn("orange")).
		OverrideByName(series.SinkRefusedResults, warn("red")).
		OverrideByName(series.SinkStaleResults, warn("orange")).
		Description("What each server is still owed, has refused for good, or holds although the ledger has withdrawn it. benchtail's log has the reasons.").
		NoValue("No sinks. To push history, start benchtail with --prometheus or --remote-write.")
	for _, f := range figures {
		b.WithTarget(instant(f.field, by("sum", f.field, nameLabel, series.Sink)))
	}
	return b
}
