package dashboards

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func overviewDashboard(o Options) *dashboard.DashboardBuilder {
	b := newDashboard(series.OverviewDashboard).Description("What got slower, where, and at which commit.")
	totals := addFilters(b, selector{isTotal()},
		series.Suite, series.Branch, series.Group, series.Measure, series.Toolchain, series.Machine)
	movers := addMovers(b, totals, chosen(series.Suite, series.Branch, series.Toolchain, series.Machine), "10")

	return b.
		WithPanel(regressionsTable(o).Title("Open regressions in all suites").Span(24).Height(6)).
		WithPanel(regressedTable().Title("Where they are largest").Span(24).Height(8)).
		WithPanel(indexPanel(chosen(series.Branch, series.Measure).and(isTotal()), movers, series.Suite).
			Title("Index of $measure: all suites").Span(12).Height(9)).
		WithPanel(indexPanel(totals, movers, series.Group).
			Title("Index of $measure: groups of $suite").Span(12).Height(9)).
		WithPanel(movers.table().Title("Top movers in $suite: $measure").Span(24).Height(12)).
		WithPanel(largestChangeTable(o).Title("Largest change from run to run in $suite").Span(24).Height(6)).
		WithPanel(runnersTable().Title("Runners of all suites").Span(24).Height(7))
}

func openRegressions() string {
	return selector{equal(series.Verdict, series.VerdictRegression), equal(series.State, series.StateOpen)}.of(series.StepInfo)
}

func regressionsTable(o Options) *table.PanelBuilder {
	const workloads, since = "workloads", "since"
	var (
		open      = openRegressions()
		incident  = []string{series.Suite, series.Branch, series.IncidentID}
		commits   = []string{series.BaseCommit, series.Commit}
		stepsOpen = maxBy(open, append(incident, series.StepID)...)
	)
	largest := func(metric string) string {
		return maxBy(fmt.Sprintf("%s * on (%s, %s) group_left () %s", stepsOpen, series.Suite, series.StepID, maxBy(metric, series.Suite, series.StepID)), incident...)
	}
	// A step up from 0 has no ratio.
	size := fmt.Sprintf("abs(%s - 1) or %s * Inf", series.StepRatio, series.StepTimestamp)
	count := fmt.Sprintf("%s * on (%s, %s) group_left (%s) %s",
		by("count", maxBy(open, append(incident, series.Group, series.Workload)...), incident...),
		series.Suite, series.IncidentID, list(commits),
		maxBy(series.IncidentInfo, series.Suite, series.IncidentID, series.BaseCommit, series.Commit))

	return o.linkCommits(mergedTable(slices.Concat(incident, commits, []string{compareField}),
		labelColumns(series.IncidentID, series.Suite, series.BaseCommit, series.Commit),
		[]column{{workloads, "Workloads"}, {changeField, "Worst"}, {since, "Since"}}, labelColumns(series.Branch, compareField)), commits...).
		WithTarget(instant(workloads, named(workloads, offerComparison(count, series.IncidentInfo, nil, series.Suite, series.IncidentID)))).
		WithTarget(instant(changeField, named(changeField, largest(size)))).
		WithTarget(instant(since, named(since, "1000 * "+largest(series.StepTimestamp)))).
		SortBy(descending("Since")).
		OverrideByName(compareField, compareCell()).
		OverrideByName(changeField, signColors("red", "red")).
		OverrideByName(since, date()).
		Description("A row for each commit range in which something got worse, and that nobody has acknowledged or dismissed. " +
			"One with two different commits has a link to compare them.").
		NoValue("No open regressions. " + needsState)
}

func regressedTable() *table.PanelBuilder {
	var (
		shown  = []string{series.Phase, series.Measure, series.IncidentID, series.Suite, series.Branch, series.Group, series.Toolchain, series.Machine}
		labels = append([]string{series.Workload, series.StepID}, shown...)
		open   = maxBy(openRegressions(), labels...)
		// A step up from 0 has no ratio.
		size = fmt.Sprintf("%s * on (%s, %s) group_left () %s or %[1]s * Inf",
			open, series.Suite, series.StepID, maxBy("abs("+series.StepRatio+" - 1)", series.Suite, series.StepID))
	)
	return mergedTable(labels, labelColumns(series.Workload), []column{{changeField, "Worse by"}}, labelColumns(shown...)).
		WithTarget(instant(changeField, named(changeField, "topk(100, "+size+")"))).
		SortBy(descending("Worse by")).
		OverrideByName(series.Workload, openWorkload(fromRow(series.Suite, series.Branch, series.Measure, series.Phase))).
		OverrideByName(changeField, signColors("red", "red")).
		Description("The hundred largest steps of the open regressions. Click a workload to see its history.").
		NoValue("No open regressions. " + needsState)
}

// indexPanel draws the geometric mean of the tracks, for each runner and each
// value of a label.
//
// It is a chained index: at each step of the range query, it is multiplied by the
// mean change of the tracks that have a result both in that step and earlier. So a
// track that appears or disappears does not move it. Each step looks ahead,
// because Grafana ends a range query on the last whole step, which would leave out
// the newest runs.
//
// The first step has no earlier result, so it is compared with the first run. The
// time of that run is known only for the chosen suite.
func indexPanel(tracks selector, m movers, label string) *timeseries.PanelBuilder {
	var (
		step    = m.step
		first   = chosen(series.Suite, series.Branch, series.Measure, series.Toolchain, series.Machine).and(isTotal()).inAnyUnit(series.Track)
		lines   = append([]string{label}, runnerLabels...)
		each    = tracks.inAnyUnit(series.Track)
		before  = fmt.Sprintf("(%s or last_over_time(%s[%s] @ %s))", newest(each), first, step, m.firstRun)
		ratios  = fmt.Sprintf("(last_over_time(%s[%s] offset -%[2]s) > 0) / (%s > 0)", each, step, before)
		changes = by("avg", "ln("+ratios+")", lines...) + " and on () (vector(time()) >= $__from / 1000)"
		index   = fmt.Sprintf("exp(sum_over_time((%s)[$__range:%s])) - 1", changes, step)
	)
	return newChart().
		WithTarget(stepped("index", index, step).LegendFormat(placeholders(lines...))).
		Unit("percentunit").
		Description("How far the geometric mean of the workloads' totals has moved since the start of the time range, on each runner. " +
			"Adding or removing a workload does not move it.").
		NoValue("The index needs runs that are at least 1/200 of the time range apart. Narrow the range if all runs are recent, and widen it if they are old.")
}

func largestChangeTable(o Options) *table.PanelBuilder {
	const base = "base"
	var (
		groups  = chosen(series.Suite, series.Branch, series.Group, series.Toolchain, series.Machine)
		group   = []string{series.Group, series.Toolchain, series.Machine}
		labels  = slices.Concat(group, []string{series.Suite, series.Branch, series.RunID, series.BaseCommit, series.Commit})
		change  = "(" + maxBy(groups.of(series.GroupChange), labels...) + " - 1)"
		when    = "1000 * " + maxBy(groups.of(series.GroupChangeBase), labels...)
		largest = fmt.Sprintf("topk by (%s) (1, abs(%s) and %s >= $__from)", list(group), change, when)
	)
	return o.linkCommits(mergedTable(append([]string{compareField}, labels...),
		labelColumns(series.Group), []column{{changeField, "Change"}, {base, "After"}},
		labelColumns(compareField, series.BaseCommit, series.Commit, series.Toolchain, series.Machine, series.Suite, series.Branch)),
		series.BaseCommit, series.Commit).
		WithTarget(instant(changeField, inRows(group, named(changeField, offerComparison(change+" and "+largest, series.GroupChange, groups, series.Group, series.RunID))))).
		WithTarget(instant(base, inRows(group, named(base, when+" and "+largest)))).
		SortBy(descending("Change")).
		OverrideByName(changeField, signColors("green", "red")).
		OverrideByName(compareField, compareCell()).
		OverrideByName(base, date()).
		Description("The largest change of each group's summed time between two runs in a row, over the workloads that both have. " +
			"One between two different commits has a link to compare them.").
		NoValue("This needs two runs that measure time. " + needsState)
}

func runnersTable() *table.PanelBuilder {
	const last, status = "last", "status"
	var (
		labels  = []string{series.Suite, series.Branch, series.Toolchain, series.Machine}
		overdue = verdict{value: "overdue", color: "red"}
		arrived = "1000 * " + maxBy(selector{fmt.Sprintf("%s!~%q", series.Branch, result.PullRequestPrefix+".*")}.of(series.LastRunTimestamp), labels...)
		silent  = maxBy(series.RunnerSilent, series.Suite, series.Machine) + " > 0"
		late    = withLabel(fmt.Sprintf("%s and on (%s, %s) %s", arrived, series.Suite, series.Machine, silent), status, overdue.value)
	)
	return mergedTable(append(labels, status), labelColumns(labels...), []column{{last, "Last run arrived"}}, labelColumns(status)).
		WithTarget(instant(last, named(last, fmt.Sprintf("%s or ignoring (%s) %s", late, status, arrived)))).
		SortBy(descending("Last run arrived")).
		OverrideByName(series.Suite, linked(drillDown("Open this suite", series.SuiteDashboard, fromRow(series.Suite, series.Branch)))).
		OverrideByName(last, unit("dateTimeFromNow")).
		OverrideByName(status, verdictColors([]verdict{overdue})).
		Description("When each runner last gave results. One that has been silent for much longer than usual is marked as overdue.").
		NoValue("No runs yet. " + needsState)
}
