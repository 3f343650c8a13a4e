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

// These labels tell apart incidents, the workloads of one, and steps.
var (
	incidentLabels = []string{series.Suite, series.IncidentID}
	workloadLabels = []string{series.Group, series.Workload, series.Measure}
	stepKey        = []string{series.Suite, series.StepID}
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

// worstBy returns the cost of the costliest step for each incident and each value of
// labels. A workload's phases count only if its total has no step.
func (r regressions) worstBy(labels ...string) string {
	shown := fmt.Sprintf("%s or on (%s) %s", r.steps(isTotal()), list(slices.Concat(incidentLabels, workloadLabels)), r.steps())
	// A total that rises from 0 has no ratio.
	infinite := fmt.Sprintf("%s * Inf unless %s", r.tracks.and(isTotal()).of(series.StepTimestamp), r.tracks.of(series.StepRatio))
	sizes := r.times(shown, "("+infinite+") or "+r.tracks.of(series.StepCost))
	return fmt.Sprintf("topk by (%s) (1, %s)", list(slices.Concat(incidentLabels, labels)), sizes)
}

// table has a row for each of rows, which are some of [regressions.worstBy].
func (r regressions) table(o Options, rows string, columns ...[]column) *table.PanelBuilder {
	since := r.times("("+rows+") >= bool 0", "1000 * "+r.tracks.of(series.StepTimestamp))
	from := fmt.Sprintf("clamp_max(%s - %d, $__from)", since, marginBefore.Milliseconds())
	offered := offerComparison(rows, series.StepInfo, r.tracks, stepKey...)
	b := mergedTable(append(regressionLabels, compareField),
		labelColumns(series.Workload), []column{{changeField, "Worse by"}}, labelColumns(series.Measure),
		[]column{{series.Commit, "Since commit"}, {sinceField, "When"}}, labelColumns(compareField),
		slices.Concat(columns...), labelColumns(series.Phase), labelColumns(optionalLabels...), labelColumns(series.BaseCommit, fromField)).
		WithTarget(instant(changeField, inRows(stepKey, named(changeField, offered)))).
		WithTarget(instant(sinceField, inRows(stepKey, named(sinceField, since)))).
		WithTarget(instant(fromField, inRows(stepKey, named(fromField, from)))).
		OverrideByName(series.Workload, append(width(workloadWidth), linked(showingStep("Open this workload", series.WorkloadDashboard,
			fromRow(series.Suite, series.Branch, series.Workload, series.Measure, series.Phase), fromRow(optionalLabels...)))...)).
		OverrideByName(changeField, append(signColors("red", "red"), width(95)...)).
		OverrideByName(compareField, compareCell(fromRow(series.Measure, series.Phase, series.Group))).
		OverrideByName(sinceField, append(unit("time:YYYY-MM-DD"), width(105)...)).
		OverrideByName(series.BaseCommit, hiddenColumn()).
		OverrideByName(fromField, hiddenColumn()).
		SortBy(descending("Worse by")).
		NoValue(noRegressions)
	return o.linkCommits(blankIfUnknown(b), series.Commit)
}

// byIncident has a row for each incident, which names its worst workload.
func (r regressions) byIncident(o Options) *table.PanelBuilder {
	const workloads = "workloads"
	count := fmt.Sprintf("(%s >= bool 0) * on (%s) group_left () %s", r.worstBy(), list(incidentLabels),
		by("count", maxBy(r.steps(), series.Suite, series.IncidentID, series.Group, series.Workload), incidentLabels...))
	return r.table(o, r.worstBy(), []column{{workloads, "Workloads"}}, labelColumns(series.Suite, series.Branch, series.IncidentID)).
		WithTarget(instant(workloads, inRows(stepKey, named(workloads, count)))).
		OverrideByName(series.IncidentID, width(80)).
		Description("A row for each commit range in which something got worse, and that nobody has acknowledged or dismissed. " +
			"It names the workload that got worse by most; for a phase, that is as a share of the whole workload. The time range does not limit it.")
}

// byWorkload has a row for each workload and measure of an incident. The labels in hidden are left to the links.
func (r regressions) byWorkload(o Options, hidden ...string) *table.PanelBuilder {
	b := r.table(o, "topk(100, "+r.worstBy(workloadLabels...)+")",
		labelColumns(series.Suite, series.Branch)).
		Description("The hundred largest regressions that nobody has acknowledged or dismissed. The time range does not limit them. " +
			"The step of a phase is given as a share of its whole workload. Click a workload to see its history.")
	for _, label := range hidden {
		b.OverrideByName(label, hiddenColumn())
	}
	return b
}
