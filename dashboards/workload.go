package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func workloadDashboard(o Options) *dashboard.DashboardBuilder {
	const measures = "measures"
	b := newDashboard(series.WorkloadDashboard).
		Description("One workload over commits: its value, its phases, its steps and its runs.")

	tracks := addFilters(b, nil, series.Suite, series.Branch, series.Group, series.Workload, series.Measure, series.Toolchain, series.Machine)
	lines := addFilters(b, tracks, series.Phase)
	runner := addRunner(b, lines)
	line := addVariables(b, lines.and(runner...), sole(series.Group))
	stack := tracks.and(pinned(series.ParentPhase, series.Phase), sole(series.Group).matcher()).and(runner...)

	totals := chosen(series.Suite, series.Branch, series.Group, series.Workload, series.Toolchain, series.Machine).and(isTotal())
	b.WithVariable(all(queryVariable(measures, labelValues(totals.inAnyUnit(series.Track), series.Measure))))
	zoom := zoomIn(series.WorkloadDashboard)

	return b.
		Annotations(stepAnnotations(tracks)).
		WithPanel(withBand(historyPanel(o, lines, zoom, series.Phase, series.Group, series.Toolchain, series.Machine), line, addStep(b), addUnit(b, lines)).
			Title("$workload: $measure of $phase").
			Description("A point for each run, at its commit's time, and a line for each group, toolchain and machine. " +
				"Click a point to see its commit. The baseline is what the newest run is judged against, in a band of twice its noise. " +
				"Of several lines, it is that of the one whose phases are shown below.").
			NoValue(noResults).
			Span(24).Height(9)).
		WithPanel(stacked(historyPanel(o, stack, zoom, series.Phase)).Min(0).
			Title("Phases of $phase – $workload ${one_group:raw}" + addRunnerName(b, chosen(series.Suite, series.Branch).and(runner...))).
			Description("The phases directly below the chosen one, stacked. " + result.SelfPhase + " is the part that none of them accounts for. " +
				"They are those of the group, toolchain and machine in the title; choose another above to see its phases.").
			NoValue("No phases below this one. Choose another phase, if the harness reports any.").
			Span(24).Height(10)).
		WithPanel(stepsTable(o, tracks).
			Title("Steps").
			Description("Lasting changes of level in any phase, as known at the end of the time range. " +
				"Each came after its base commit, and no later than its commit. " +
				"An environment step has neither: its toolchain or machine took over from another.").
			NoValue("No steps. " + needsState).
			Span(24).Height(8)).
		WithPanel(runsTable(o, lines).Title("Runs").Span(24).Height(9)).
		WithPanel(historyPanel(o, totals.and(series.Measure+`=~"$`+measures+`"`), zoom, series.Phase, series.Group, series.Toolchain, series.Machine).
			Repeat(measures).RepeatDirection(dashboard.PanelRepeatDirectionH).MaxPerRow(3).
			Title("$" + measures).
			Description("One of the workload's measures, in total. To see its phases and steps, choose it above.").
			NoValue(noResults).
			Span(24).Height(7))
}

// runsTable lists the runs with their results, joined on the timestamp.
func runsTable(o Options, tracks selector) *table.PanelBuilder {
	const when = "When"
	var (
		runs   = chosen(series.Suite, series.Branch, series.Toolchain, series.Machine)
		labels = []string{series.Commit, series.Tag, series.RunID, series.Toolchain, series.Machine, series.URL}
	)
	b := mergedTable(labels, []column{{timeField, when}}, unitColumns(series.Track, "Value"), labelColumns(labels...)).
		WithTarget(samples("runs", runs.of(series.RunInfo))).
		WithTarget(samples("values", tracks.inAnyUnit(series.Track))).
		SortBy(descending(when)).
		OverrideByName(timeField, date()).
		OverrideByName(series.URL, linkJobs()).
		Description("Each run of the suite, with this workload's result and the job that made it.").
		NoValue(noResults)
	unitsByMetric(b, series.Track)
	return o.linkCommits(b, series.Commit)
}
