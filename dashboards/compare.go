package dashboards

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// The variables that choose what to compare. The head's branch is "branch".
const baseSide, headSide, baseBranch = "base", "head", "base_branch"

const noComparison = "No results. For a pull request, choose benchtail itself as the data source: pull requests are not pushed."

func compareDashboard(o Options) *dashboard.DashboardBuilder {
	b := newDashboard(series.CompareDashboard).Description("Base against head, by commit, tag, branch or pull request.")

	suite := addFilters(b, nil, series.Suite)
	addFilters(b, suite, series.Branch)
	head := side{headSide, series.Branch}
	b.WithVariable(head.variable(""))
	b.WithVariable(filter(series.Branch).among(suite.of(series.RunInfo)).Name(baseBranch).Label(heading(baseBranch)))
	base := side{baseSide, baseBranch}
	b.WithVariable(base.variable(head.chosenRuns()))

	tracks := addFilters(b, suite, series.Group, series.Measure, series.Phase, series.Toolchain, series.Machine)
	d := difference{value: head.addValues(b, tracks), base: base.addValues(b, tracks), threshold: addThreshold(b)}
	outcomes := append(d.outcomes(),
		outcome{verdict{"new", "New", "purple"}, d.value + " unless " + d.base},
		outcome{verdict{"missing", "Missing", "orange"}, d.base + " unless " + d.value})

	return b.
		WithPanel(countsPanel(d, outcomes).Title("$head against $base: $measure of $phase").Span(24).Height(4)).
		WithPanel(differencesTable(d, outcomes, addUnit(b, tracks)).Title("Workloads").Span(24).Height(14)).
		WithPanel(sidesTable(o, base, head).Title("Runs and their warnings").Span(24).Height(7))
}

// A side is the base or the head of a comparison. It holds the names of the
// dashboard variables that choose its revision and its branch.
type side struct{ name, branch string }

func (s side) onBranch() string { return fmt.Sprintf("%s=`%s`", series.Branch, raw(s.branch)) }

func (s side) runs() selector { return chosen(series.Suite).and(s.onBranch()) }

// revisionLabels are the labels that can identify a revision. The first one that a
// run has is used.
var revisionLabels = []string{series.Commit, series.Tag, series.RunID}

// chosenRuns returns a query for the times of the chosen revision's runs.
func (s side) chosenRuns() string {
	var alternatives []string
	for _, label := range revisionLabels {
		alternatives = append(alternatives, ever(s.runs().and(fmt.Sprintf("%s=`%s`", label, raw(s.name)), label+`!=""`).of(series.RunTimestamp)))
	}
	return "(" + strings.Join(alternatives, " or ") + ")"
}

// variable returns a variable that lists the branch's revisions, newest first, without
// the runs that the query except selects. It lists those before the time range too,
// since it does not follow that.
func (s side) variable(except string) *dashboard.QueryVariableBuilder {
	runs := ever(s.runs().of(series.RunTimestamp))
	if except != "" {
		runs += " unless " + except
	}
	for _, label := range slices.Backward(revisionLabels) {
		runs = copyLabel(runs, valueLabel, label, "(.+)")
	}
	runs = copyLabel(copyLabel(runs, textLabel, valueLabel, "(.{1,9}).*"), textLabel, series.Tag, "(.+)")
	return resultVariable(s.name, "sort_desc("+maxBy(runs, textLabel, valueLabel)+")", textAndValue)
}

// addValues returns a query for each track's median over the revision's runs, and
// adds the hidden variables that it needs. Runs are selected by commit and also by
// time, since they may have no commit.
func (s side) addValues(b *dashboard.DashboardBuilder, tracks selector) string {
	runs := s.chosenRuns()
	end := addNumber(b, s.name+"_end", fmt.Sprintf("floor(max(%s)) + 1", runs))
	span := addNumber(b, s.name+"_span", fmt.Sprintf("floor(max(%s)) - floor(min(%[1]s)) + 2", runs))
	commit := variable{label: series.Commit}
	b.WithVariable(computed(resultVariable(s.name+"_commit", maxBy(runs, commit.label), valueOf(commit.label))))

	results := tracks.and(s.onBranch(), fmt.Sprintf("%s=`%s`", series.Commit, raw(s.name+"_commit"))).inAnyUnit(series.Result)
	return maxBy(fmt.Sprintf("quantile_over_time(0.5, %s[%ss] @ %s)", results, span, end), append(rowLabels, series.Measure)...)
}

func countsPanel(d difference, outcomes []outcome) *stat.PanelBuilder {
	b := newStat().
		Description("How many results differ by more than the threshold. Reruns count by their median. " +
			"A change is unjudged if it is not known whether higher or lower is better. Only results of the same toolchain and machine are paired.").
		NoValue(noComparison)
	for _, o := range outcomes {
		b.WithTarget(instant(o.value, fmt.Sprintf("count(%s) or 0 * count(%s or %s)", o.expr, d.value, d.base)).LegendFormat(o.title)).
			OverrideByQuery(o.value, colorIfAny(o.color))
	}
	return b
}

func differencesTable(d difference, outcomes []outcome, unitName string) *table.PanelBuilder {
	const base, head series.Prefix = baseSide, headSide
	verdicts, colors := judged(outcomes, rowLabels)
	b := mergedTable(append(rowLabels, series.Verdict),
		labelColumns(series.Workload, series.Verdict), unitColumns(base, "Base"), unitColumns(head, "Head"),
		[]column{{changeField, "Change"}}, labelColumns(series.Group, series.Toolchain, series.Machine)).
		WithTarget(instant(series.Verdict, inRows(rowLabels, verdicts))).
		WithTarget(instant(baseSide, inRows(rowLabels, named(base.In(result.Unit(unitName)), d.base)))).
		WithTarget(instant(headSide, inRows(rowLabels, named(head.In(result.Unit(unitName)), d.value)))).
		WithTarget(instant(changeField, inRows(rowLabels, named(changeField, d.change())))).
		SortBy(descending("Change")).
		OverrideByName(series.Workload, openWorkload(set(series.Branch, baseBranch),
			kept(series.Suite, series.Group, series.Measure, series.Phase, series.Toolchain, series.Machine))).
		OverrideByName(series.Verdict, colors).
		OverrideByName(changeField, percent()).
		Description("Each workload at the base and at the head. The verdict depends only on the threshold, not on the workload's noise.").
		NoValue(noComparison)
	unitsByMetric(b, base)
	unitsByMetric(b, head)
	return b
}

func sidesTable(o Options, sides ...side) *table.PanelBuilder {
	const sideLabel, when = "side", "when"
	labels := []string{sideLabel, series.Warning, series.RunID, series.Branch, series.Commit, series.Tag, series.Toolchain, series.Machine, series.URL}
	var rows []string
	for _, s := range sides {
		runs := s.chosenRuns()
		warned := fmt.Sprintf("%s * ignoring (%s) group_left () %s", ever(s.runs().of(series.RunWarning)), series.Warning, runs)
		rows = append(rows, withLabel(fmt.Sprintf("1000 * (%s or ignoring (%s) %s)", warned, series.Warning, runs), sideLabel, s.name))
	}
	return o.linkCommits(mergedTable(labels, labelColumns(labels[:3]...), []column{{when, "When"}}, labelColumns(labels[3:]...)), series.Commit).
		WithTarget(instant("runs", named(when, withDefault(strings.Join(rows, " or "), series.Warning, "none")))).
		OverrideByName(series.Warning, width(460)).
		OverrideByName(series.URL, linkJobs()).
		OverrideByName(when, date()).
		Description("The runs that are compared, and what their harnesses warned of, such as CPU scaling or a debug build.").
		NoValue(noComparison)
}
