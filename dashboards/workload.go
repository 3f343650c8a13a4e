package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func workloadDashboard(o Options) *dashboard.DashboardBuilder {
	b := newDashboard(series.WorkloadDashboard, "Benchmarks / Workload").
		Description("One workload over commits: its value, its phases and its steps.")

	tracks := addVariables(b, nil,
		variable{label: series.Suite},
		variable{label: series.Branch, initial: result.DefaultBranch},
		variable{label: series.Group, optional: true},
		variable{label: series.Workload},
		variable{label: series.Measure, initial: result.Time},
		variable{label: series.Toolchain, optional: true},
		variable{label: series.Machine, optional: true})
	phase := variable{label: series.Phase, initial: result.TotalPhase}
	lines := addVariables(b, tracks, phase)
	stack := addVariables(b, tracks.and(phase.pin(series.ParentPhase)),
		variable{label: series.Group, hidden: true},
		variable{label: series.Toolchain, hidden: true},
		variable{label: series.Machine, hidden: true})

	return b.
		Annotations(stepAnnotations(tracks)).
		WithPanel(historyPanel(o, lines, series.Phase, series.Group, series.Toolchain, series.Machine).
			Title("$workload: $measure of $phase").
			Description("A point for each run, at its commit's time, and a line for each group, toolchain and machine. " +
				"Click a point to see its commit.").
			NoValue("No results. Widen the time range, or see whether files were rejected: benchtail runs").
			Span(24).Height(9)).
		WithPanel(stacked(historyPanel(o, stack, series.Phase)).
			Title("Phases of $phase – $workload $one_group $one_toolchain $one_machine").
			Description("The phases directly below the chosen one, stacked. " + result.SelfPhase + " is what they leave over. " +
				"They are those of the group, toolchain and machine in the title; choose another above to see its phases.").
			NoValue("No phases below this one. Choose another phase, if the harness reports any.").
			Span(24).Height(10)).
		WithPanel(stepsTable(o, tracks).
			Title("Steps").
			Description("Lasting changes of level in any phase, as known at the end of the time range. " +
				"Each came after its base commit, and no later than its commit. " +
				"An environment step has neither: its toolchain or machine took over from another.").
			NoValue("No steps. If you expect some, end the time range at now, and check that benchtail is scraped.").
			Span(24).Height(8))
}
