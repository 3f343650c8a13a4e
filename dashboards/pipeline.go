package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/benchtail/benchtail/exporter/series"
)

// exactCount is Grafana's unit for whole numbers with grouped digits.
const exactCount = "locale"

func pipelineDashboard(Options) *dashboard.DashboardBuilder {
	const rejected = "rejected"
	b := newDashboard(series.PipelineDashboard).Description("The daemon's own health.").Time("now-6h", "now").Refresh("1m")
	step := addStep(b)
	// A rate needs several scrapes, and must reach back to the step before.
	window := addNumber(b, "window_minutes", "vector("+raw(stepMinutes)+" + 4)") + "m"
	rate := func(counter string, labels ...string) string {
		return by("sum", fmt.Sprintf("rate(%s[%s])", counter, window), labels...)
	}
	chart := func(title, description, expr, legend string) *timeseries.PanelBuilder {
		return newChart().WithTarget(stepped("rate", expr, step).LegendFormat(legend)).
			SpanNulls(common.BoolOrFloat64{Bool: new(false)}).Min(0).
			Title(title).Description(description).NoValue("Nothing has been counted in this time range.").Height(7)
	}
	bySink := placeholders(series.Sink)

	return b.
		WithPanel(newStat().
			WithTarget(instant("runs", "sum("+series.Runs+")").LegendFormat("Runs")).
			WithTarget(instant("tracks", "sum("+series.Tracks+")").LegendFormat("Tracks")).
			WithTarget(instant(rejected, "sum("+series.RejectedFiles+")").LegendFormat("Rejected files")).
			OverrideByQuery(rejected, colorIfAny("red")).
			Unit(exactCount).
			Title("Ledger").
			Description("What the ledger holds, and the files in the drop folder that could not be read. To see why, run: benchtail runs").
			NoValue(needsState).
			Span(24).Height(4)).
		WithPanel(chart("Drops per hour", "Versions of files read, by outcome. A companion is a file that only describes other files, such as a benchtail.json.",
			"3600 * "+rate(series.Drops, series.Outcome), placeholders(series.Outcome)).OverrideByName(rejected, fixedColor("red")).Span(8)).
		WithPanel(chart("Queries per second", "The PromQL queries that benchtail itself has answered.",
			rate(series.QueryDuration+"_count"), "queries").Span(8)).
		WithPanel(chart("Mean time of a query", "Of the PromQL queries that benchtail itself has answered.",
			rate(series.QueryDuration+"_sum")+" / clamp_min("+rate(series.QueryDuration+"_count")+", 1e-9)", "mean time").Unit("s").Span(8)).
		WithPanel(chart("Samples sent per second", "The samples that each sink has accepted.", rate(series.SinkSentSamples, series.Sink), bySink).Span(12)).
		WithPanel(chart("Failed writes per hour", "Each is tried again. For the reasons, run: benchtail doctor",
			"3600 * "+rate(series.SinkFailures, series.Sink), bySink).Span(12)).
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
		b.OverrideByName(m.field, append(coloredText(), colorIfAny(m.color)...))
	}
	return b
}
