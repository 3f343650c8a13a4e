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

// periods is how many the time range is cut into, where a query looks at every workload
// in each. What such a query costs grows with their number.
const periods = 40

// movers compares the start of the time range with its end. Only their ranking
// reads every workload; the panels read those that it has picked.
type movers struct {
	// totals are the tracks of the picked workloads.
	totals selector
	// References to variables.
	firstRun, period, unit, better string
	// late are those of the totals that had no result by the first run.
	late selector
}

// addMovers picks the n workloads among totals that have changed most in the
// runs that runs selects. The matchers narrow only the ranking.
func addMovers(b *dashboard.DashboardBuilder, totals, runs selector, n string, matchers ...string) movers {
	m := movers{
		totals: totals.and(matchers...),
		// The second after it, since runs of one commit are milliseconds apart.
		firstRun: addNumber(b, "first_run", fmt.Sprintf("floor(min(min_over_time(%s[$__range]))) + 1", runs.of(series.RunTimestamp))),
		period:   addNumber(b, "period", fmt.Sprintf("60 * ceil(vector($__range_s / 60 / %d))", periods)),
		unit:     addUnit(b, totals),
		better:   addLabelValue(b, series.Better, chosen(series.Suite, series.Measure).of(series.MeasureInfo), series.Better),
	}
	m.late = m.totals
	b.WithVariable(all(resultVariable(moversVariable, ranked(n, stillMeasured(m.size(series.Workload), totals)), valueOf(series.Workload))))
	m.totals = totals.and(isMover())
	// Only these need their whole history read, to find where they start.
	const late = "late_movers"
	b.WithVariable(all(resultVariable(late, maxBy(m.end()+" unless "+m.held(), series.Workload), valueOf(series.Workload))))
	m.late = totals.and(fmt.Sprintf(`%s=~"$%s"`, series.Workload, late))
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

// held is the value of each track at the first run.
func (m movers) held() string {
	return maxBy(fmt.Sprintf("last_over_time(%s[$__range] @ %s)", m.totals.inAnyUnit(series.Track), m.firstRun), rowLabels...)
}

// start stands in for first_over_time, which older servers lack. It is the value
// that held at the first run or, for a track that came later, in its first period.
func (m movers) start() string {
	came := fmt.Sprintf("sum_over_time((last_over_time(%[1]s[%[2]ss] offset -%[2]ss) unless last_over_time(%[1]s[$__range]))[$__range:%[2]ss])",
		m.late.inAnyUnit(series.Track), m.period)
	return fmt.Sprintf("(%s or %s)", m.held(), maxBy(came, rowLabels...))
}

// ratio is infinite for a rise from 0. The comparison drops the NaN of 0 / 0.
func (m movers) ratio() string { return fmt.Sprintf("(%s / (%s >= 0) > -Inf)", m.end(), m.start()) }

func (m movers) table() *table.PanelBuilder {
	const (
		start, end         series.Prefix = "start", "end"
		ratio                            = "ratio"
		sensitivity, flaky               = "sensitivity", "flaky"
	)
	// The name of the change says which way is better, and so gives it its colors.
	change := func(better result.Direction) string { return changeField + "_" + string(better) }
	state := func(metric string) string {
		return "(" + maxBy(m.totals.of(metric), rowLabels...) + " and " + m.end() + ")"
	}

	b := mergedTable(rowLabels,
		labelColumns(series.Workload), unitColumns(start, "Start"), unitColumns(end, "End"),
		[]column{{change(result.Lower), "Change"}, {change(result.Higher), "Change"}, {change(result.UnknownDirection), "Change"}, {ratio, "Ratio"}},
		[]column{{sensitivity, "Sensitivity"}, {flaky, "Flaky"}},
		labelColumns(series.Group, series.Toolchain, series.Machine)).
		WithTarget(instant(string(start), inRows(rowLabels, named(start.In(result.Unit(m.unit)), m.start()+" and "+m.end())))).
		WithTarget(instant(string(end), inRows(rowLabels, named(end.In(result.Unit(m.unit)), m.end())))).
		WithTarget(instant(changeField, inRows(rowLabels, named(change(result.Direction(m.better)), m.ratio()+" - 1")))).
		WithTarget(instant(ratio, inRows(rowLabels, named(ratio, m.ratio())))).
		WithTarget(instant(sensitivity, inRows(rowLabels, named(sensitivity, state(series.Sensitivity))))).
		WithTarget(instant(flaky, inRows(rowLabels, named(flaky, state(series.Flaky)+" or 0 * "+state(series.Sensitivity))))).
		SortBy(descending("Change")).
		OverrideByName(sensitivity, percent()).
		OverrideByName(flaky, yesOrNo()).
		OverrideByName(series.Workload, openWorkload(kept(series.Suite, series.Branch, series.Measure), fromRow(optionalLabels...))).
		OverrideByName(change(result.Lower), signColors("green", "red")).
		OverrideByName(change(result.Higher), signColors("red", "green")).
		OverrideByName(change(result.UnknownDirection), signColors("blue", "blue")).
		OverrideByName(ratio, decimals(2)).
		Description("The workloads whose total has changed most, either way, from the first run of the time range to the last. " +
			"One that came later starts about when it came. Red is worse and green better; blue means that the better direction is not known. " + aboutSensitivity).
		NoValue(noResults)
	unitsByMetric(b, start)
	unitsByMetric(b, end)
	return blankIfUnknown(b)
}
