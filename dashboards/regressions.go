package dashboards

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

const (
	noRegressions = "No open regressions. " + needsState
	// sinceField holds the time of a step, and fromField the start of a time range that shows it.
	sinceField, fromField = "since", "from"
)

// regressionLabels are those of a row that stands for one step.
var regressionLabels = []string{
	series.Suite, series.Branch, series.IncidentID, series.StepID, series.Group, series.Workload, series.Measure, series.Phase,
	series.Toolchain, series.Machine, series.BaseCommit, series.Commit,
}

// regressions are the open regressions of some tracks.
type regressions struct{ tracks selector }

func (r regressions) steps(matchers ...string) string {
	open := r.tracks.and(equal(series.Verdict, series.VerdictRegression), equal(series.State, series.StateOpen))
	return maxBy(open.and(matchers...).of(series.StepInfo), regressionLabels...)
}

// times multiplies each of rows by a value of its step.
func (r regressions) times(rows, metric string) string {
	return fmt.Sprintf("(%s) * on (%s, %s) group_left () %s", rows, series.Suite, series.StepID, maxBy(metric, series.Suite, series.StepID))
}

// sizes returns how much worse each workload's total has got. Its phases count only if
// the total has no step, since a small phase can double with little effect.
func (r regressions) sizes() string {
	shown := fmt.Sprintf("%s or on (%s) %s", r.steps(isTotal()),
		list([]string{series.Suite, series.IncidentID, series.Group, series.Workload, series.Measure}), r.steps())
	// A step up from 0 has no ratio.
	return r.times(shown, fmt.Sprintf("abs(%s - 1) or %s * Inf", r.tracks.of(series.StepRatio), r.tracks.of(series.StepTimestamp)))
}

// table has a row for each of rows, which are some of [regressions.sizes].
func (r regressions) table(o Options, rows string, columns ...[]column) *table.PanelBuilder {
	key := []string{series.Suite, series.StepID}
	since := r.times("("+rows+") >= bool 0", "1000 * "+r.tracks.of(series.StepTimestamp))
	from := fmt.Sprintf("clamp_max(%s - %d, $__from)", since, marginBefore.Milliseconds())
	offered := offerComparison(rows, series.StepInfo, r.tracks, key...)
	b := mergedTable(append(regressionLabels, compareField),
		labelColumns(series.Workload), []column{{changeField, "Worse by"}}, labelColumns(series.Measure),
		[]column{{series.Commit, "Since commit"}, {sinceField, "When"}}, slices.Concat(columns...), []column{{fromField, "From"}}).
		WithTarget(instant(changeField, inRows(key, named(changeField, offered)))).
		WithTarget(instant(sinceField, inRows(key, named(sinceField, since)))).
		WithTarget(instant(fromField, inRows(key, named(fromField, from)))).
		OverrideByName(series.Workload, append(width(workloadWidth), linked(showingStep("Open this workload", series.WorkloadDashboard,
			fromRow(series.Suite, series.Branch, series.Workload, series.Measure, series.Phase)))...)).
		OverrideByName(changeField, signColors("red", "red")).
		OverrideByName(compareField, compareCell(fromRow(series.Measure, series.Phase))).
		OverrideByName(sinceField, date()).
		OverrideByName(fromField, hiddenColumn()).
		NoValue(noRegressions)
	return o.linkCommits(b, series.BaseCommit, series.Commit)
}

// byIncident has a row for each incident, which names its worst workload.
func (r regressions) byIncident(o Options) *table.PanelBuilder {
	const workloads = "workloads"
	incident := []string{series.Suite, series.IncidentID}
	worst := fmt.Sprintf("topk by (%s) (1, %s)", list(incident), r.sizes())
	count := fmt.Sprintf("(%s >= bool 0) * on (%s) group_left () %s", worst, list(incident),
		by("count", maxBy(r.steps(), append(incident, series.Group, series.Workload)...), incident...))
	b := r.table(o, worst, []column{{workloads, "Workloads"}},
		labelColumns(series.Suite, series.Branch, series.IncidentID, compareField, series.Phase, series.BaseCommit))
	return b.WithTarget(instant(workloads, inRows([]string{series.Suite, series.StepID}, named(workloads, count)))).
		SortBy(descending("When")).
		OverrideByName(series.Phase, hiddenColumn()).
		OverrideByName(series.BaseCommit, hiddenColumn()).
		Description("A row for each commit range in which something got worse, and that nobody has acknowledged or dismissed. " +
			"It names the workload that got worse by most. The time range does not limit it.")
}

// byWorkload has a row for each of the largest steps. The labels in hidden are left to the links.
func (r regressions) byWorkload(o Options, hidden ...string) *table.PanelBuilder {
	b := r.table(o, "topk(100, "+r.sizes()+")",
		labelColumns(series.Phase, series.Group, series.Suite, series.Branch, series.IncidentID, compareField, series.BaseCommit)).
		SortBy(descending("Worse by")).
		Description("The hundred largest regressions that nobody has acknowledged or dismissed. The time range does not limit them. " +
			"Click a workload to see its history.")
	for _, label := range append(hidden, series.BaseCommit) {
		b.OverrideByName(label, hiddenColumn())
	}
	return b
}
