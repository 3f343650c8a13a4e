package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func workloadDashboard(o Options) *dashboard.DashboardBuilder {
	b := newDashboard("benchtail-workload", "Benchmarks / Workload").
		Description("One workload over commits: its value, its phases and its steps.")

	// Each choice narrows those after it.
	var tracks selector
	for _, v := range []variable{
		{label: series.Suite},
		{label: series.Branch, initial: result.DefaultBranch},
		{label: series.Group, optional: true},
		{label: series.Workload},
		{label: series.Measure, initial: result.Time},
		{label: series.Toolchain, optional: true},
		{label: series.Machine, optional: true},
	} {
		b.WithVariable(v.among(tracks.inAnyUnit(series.Track)))
		tracks = tracks.and(v.matcher())
	}
	phase := variable{label: series.Phase, initial: result.TotalPhase}

	return b.
		WithVariable(phase.among(tracks.inAnyUnit(series.Track))).
		Annotations(stepAnnotations(tracks)).
		WithPanel(historyPanel(o, tracks.and(phase.matcher())).
			Title("$workload: $measure of $phase").
			Description("A point for each run, at its commit's time, and a line for each group, toolchain and machine. " +
				"Click a point to see its commit.").
			NoValue("No results. Widen the time range, or see whether files were rejected: benchtail runs").
			Span(24).Height(9)).
		WithPanel(stacked(historyPanel(o, tracks.and(phase.pin(series.ParentPhase)))).
			Title("Phases of $phase").
			Description("The phases directly below the chosen one, stacked. " + result.SelfPhase + " is what they leave over. " +
				"Each toolchain and machine has its own stack: choose one where they overlap.").
			NoValue("No phases below this one. Choose another phase, if the harness reports any.").
			Span(24).Height(10)).
		WithPanel(stepsTable(o, tracks).
			Title("Steps").
			Description("Lasting changes of level in any phase, as known at the end of the time range. " +
				"Each came after its base commit, and no later than its commit.").
			NoValue("No steps. If you expect some, end the time range at now, and check that benchtail is scraped.").
			Span(24).Height(8))
}
