package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

// exactCount is Grafana's unit for whole numbers with grouped digits.
const exactCount = "locale"

// pipelineDashboard shows current values and totals but no rates, because
// benchtail's own query API keeps no history of its health metrics.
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
			Description("Versions of files that were read since benchtail started, by outcome. A companion is a file that only describes other files, such as a benchtail.json.").
			NoValue(needsState).
			Span(24).Height(5)).
		WithPanel(sinksTable().Title("Sinks").Span(24).Height(6))
}

func sinksTable() *table.PanelBuilder {
	metrics := []struct {
		column
		// color is used when the value is above 0.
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
	for _, m := range metrics {
		columns = append(columns, m.column)
	}
	b := mergedTable([]string{series.Sink}, labelColumns(series.Sink), columns).
		Unit(exactCount).
		Description("For each server: what is still to be sent, what it refused, what it accepted and then lost, and what it holds that the ledger has withdrawn. For the reasons, run: benchtail doctor").
		NoValue("No sinks. To push history, start benchtail with --prometheus, --victoriametrics, --influxdb or --remote-write.")
	for _, m := range metrics {
		b.WithTarget(instant(m.field, by("sum", m.field, nameLabel, series.Sink)))
		if m.color != "" {
			b.OverrideByName(m.field, append(coloredText(), colorIfAny(m.color)...))
		}
	}
	return b
}
