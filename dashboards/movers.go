package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// moversVariable holds the workloads that have changed most, the most first.
const moversVariable = "movers"

// movers compares the start of the time range with its end. Only their ranking
// reads every workload; the panels read those that it has picked.
type movers struct {
	// totals are the tracks of the picked workloads.
	totals selector
	// References to variables.
	firstRun, step, unit, better string
}

// addMovers picks the n workloads among totals that have changed most in the
// runs that runs selects. The matchers narrow only the ranking.
func addMovers(b *dashboard.DashboardBuilder, totals, runs selector, n string, matchers ...string) movers {
	m := movers{
		totals: totals.and(matchers...),
		// The second after it, since runs of one commit are milliseconds apart.
		firstRun: addNumber(b, "first_run", fmt.Sprintf("floor(min(min_over_time(%s[$__range]))) + 1", runs.of(series.RunTimestamp))),
		step:     addStep(b),
		unit:     addUnit(b, totals),
		better:   addLabelValue(b, series.Better, chosen(series.Suite, series.Measure).of(series.MeasureInfo), series.Better),
	}
	b.WithVariable(all(resultVariable(moversVariable, ranked(n, stillMeasured(m.size(series.Workload), totals)), valueOf(series.Workload))))
	m.totals = totals.and(isMover())
	return m
}

// stillMeasured leaves out the workloads that have ended. Where there is no state
// to tell that, as before the daemon was first scraped, it keeps all.
func stillMeasured(byWorkload string, totals selector) string {
	latest := totals.inAnyUnit(series.Latest)
	measured := maxBy(newest(totals.inAnyUnit(series.Track)), series.Workload)
	return fmt.Sprintf("%s unless (%s unless %s and on () count(%s))", byWorkload, measured, maxBy(latest, series.Workload), latest)
}

// size is how far the tracks have moved at most, either way, by some of their labels.
func (m movers) size(labels ...string) string {
	return maxBy(fmt.Sprintf("abs(%s - 1) or 0 * %s", m.ratio(), m.end()), labels...)
}

func isMover() string { return fmt.Sprintf(`%s=~"$%s"`, series.Workload, moversVariable) }

func (m movers) end() string { return maxBy(newest(m.totals.inAnyUnit(series.Track)), rowLabels...) }

// start stands in for first_over_time, which older servers lack. It is the value
// that held at the first run or, for a track that came later, in its first step.
func (m movers) start() string {
	tracks := m.totals.inAnyUnit(series.Track)
	held := fmt.Sprintf("last_over_time(%s[$__range] @ %s)", tracks, m.firstRun)
	came := fmt.Sprintf("sum_over_time((last_over_time(%[1]s[%[2]s]) unless last_over_time(%[1]s[$__range] offset %[2]s))[$__range:%[2]s])", tracks, m.step)
	return fmt.Sprintf("(%s or %s)", maxBy(held, rowLabels...), maxBy(came, rowLabels...))
}

// ratio is infinite for a rise from 0. The comparison drops the NaN of 0 / 0.
func (m movers) ratio() string { return fmt.Sprintf("(%s / (%s >= 0) > -Inf)", m.end(), m.start()) }

func (m movers) table() *table.PanelBuilder {
	const (
		start, end series.Prefix = "start", "end"
		ratio                    = "ratio"
	)
	// The name of the change says which way is better, and so gives it its colors.
	change := func(better result.Direction) string { return changeField + "_" + string(better) }

	b := mergedTable(rowLabels,
		labelColumns(series.Workload), unitColumns(start, "Start"), unitColumns(end, "End"),
		[]column{{change(result.Lower), "Change"}, {change(result.Higher), "Change"}, {change(result.UnknownDirection), "Change"}, {ratio, "Ratio"}},
		labelColumns(series.Group, series.Toolchain, series.Machine)).
		WithTarget(instant(string(start), inRows(rowLabels, named(start.In(result.Unit(m.unit)), m.start()+" and "+m.end())))).
		WithTarget(instant(string(end), inRows(rowLabels, named(end.In(result.Unit(m.unit)), m.end())))).
		WithTarget(instant(changeField, inRows(rowLabels, named(change(result.Direction(m.better)), m.ratio()+" - 1")))).
		WithTarget(instant(ratio, inRows(rowLabels, named(ratio, m.ratio())))).
		SortBy(descending("Change")).
		OverrideByName(series.Workload, openWorkload(kept(series.Suite, series.Branch, series.Group, series.Measure, series.Toolchain, series.Machine))).
		OverrideByName(change(result.Lower), signColors("green", "red")).
		OverrideByName(change(result.Higher), signColors("red", "green")).
		OverrideByName(change(result.UnknownDirection), signColors("blue", "blue")).
		OverrideByName(ratio, decimals(2)).
		Description("The workloads whose total has changed most, either way, from the first run of the time range to the last. " +
			"One that came later starts about when it came. Red is worse and green better; blue means that the better direction is not known.").
		NoValue(noResults)
	unitsByMetric(b, start)
	unitsByMetric(b, end)
	return b
}
