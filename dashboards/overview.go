package dashboards

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func overviewDashboard(o Options) *dashboard.DashboardBuilder {
	b := newDashboard(series.OverviewDashboard).Description("What got slower, where, and at which commit.")
	totals := addFilters(b, selector{isTotal()},
		series.Suite, series.Branch, series.Group, series.Measure, series.Toolchain, series.Machine)
	movers := addMovers(b, totals, chosen(series.Suite, series.Branch, series.Toolchain, series.Machine), "10")
	index := addIndex(b, movers)

	return b.
		WithPanel(regressions{}.byIncident(o).Title("Open regressions in all suites").Span(20).Height(6)).
		WithPanel(addNewestRun(b, series.OverviewDashboard).Span(4).Height(6)).
		WithPanel(regressions{chosen(series.Branch)}.byWorkload(o, series.Branch).Title("Where they are largest on $branch").Span(24).Height(7)).
		WithPanel(index.panel(chosen(series.Branch, series.Measure).and(isTotal()), series.Suite).
			Title("Index of $measure: all suites").Span(12).Height(8)).
		WithPanel(index.panel(totals, series.Group).
			Title("Index of $measure: groups of $suite").Span(12).Height(8)).
		WithPanel(movers.table().Title("Top movers in $suite: $measure").Span(24).Height(12)).
		WithPanel(largestChangeTable(o).Title("Largest change from run to run in $suite").Span(24).Height(6)).
		WithPanel(runnersTable().Title("Runners of all suites").Span(24).Height(7))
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
		OverrideByName(compareField, compareCell("var-"+series.Measure+"="+result.Time, "var-"+series.Phase+"="+result.TotalPhase, kept(series.Group))).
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
