package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

// exactCount is Grafana's unit for whole numbers with grouped digits.
const exactCount = "locale"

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
			Unit(exactCount).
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
			Unit(exactCount).
			Title("Drops since the start").
			Description("Versions of files that were read since benchtail started, by what came of them. A companion only describes others, as a benchtail.json does.").
			NoValue(needsState).
			Span(24).Height(5)).
		WithPanel(sinksTable().Title("Sinks").Span(24).Height(6))
}

func sinksTable() *table.PanelBuilder {
	metrics := []struct {
		column
		// color is that of a figure above 0.
		color string
	}{
		{column{series.SinkPending, "Lag, in journal entries"}, "orange"},
		{column{series.SinkUnverifiedRuns, "Runs to read back"}, "orange"},
		{column{series.SinkSentSamples, "Samples sent"}, ""},
		{column{series.SinkFailures, "Failed tries"}, "orange"},
		{column{series.SinkRefusedSamples, "Refused samples"}, "red"},
		{column{series.SinkMissingSamples, "Missing samples"}, "red"},
		{column{series.SinkStaleSamples, "Stale samples"}, "orange"},
	}
	var columns []column
	for _, f := range metrics {
		columns = append(columns, f.column)
	}
	b := mergedTable([]string{series.Sink}, labelColumns(series.Sink), columns).
		Unit(exactCount).
		Description("What each server is still owed, has refused, has accepted and lost, or holds although the ledger has withdrawn it. For the reasons, run: benchtail doctor").
		NoValue("No sinks. To push history, start benchtail with --prometheus, --victoriametrics, --influxdb or --remote-write.")
	for _, f := range metrics {
		b.WithTarget(instant(f.field, by("sum", f.field, nameLabel, series.Sink)))
		if f.color != "" {
			b.OverrideByName(f.field, append(coloredText(), colorIfAny(f.color)...))
		}
	}
	return b
}
