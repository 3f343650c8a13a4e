package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

// variantLabel names a toolchain on a machine.
const variantLabel = "variant"

func variantsDashboard(o Options) *dashboard.DashboardBuilder {
	const reference = "reference"
	b := newDashboard(series.VariantsDashboard).Description("One workload on each of its toolchains and machines.")

	tracks := addFilters(b, nil, series.Suite, series.Branch, series.Group, series.Workload, series.Phase, series.Toolchain, series.Machine)
	lines := addFilters(b, tracks, series.Measure)

	values := joinLabels(newest(tracks.inAnyUnit(series.Track)), variantLabel, " ", series.Toolchain, series.Machine)
	values = withDefault(copyLabel(values, variantLabel, variantLabel, " *(.*?) *"), variantLabel, "unnamed")
	b.WithVariable(resultVariable(reference, by("group", values, variantLabel), valueOf(variantLabel)).Sort(dashboard.VariableSortNaturalAsc))

	return b.
		WithPanel(measuresTable(values).Title("$workload: every measure of $phase").Span(24).Height(7)).
		WithPanel(deltasTable(values, raw(reference), addThreshold(b)).Title("Against $reference").Span(10).Height(14)).
		WithPanel(historyPanel(o, lines, zoomIn(series.VariantsDashboard), series.Group, series.Toolchain, series.Machine).
			Title("$measure over commits").
			Description("A point for each run, and a line for each toolchain and machine. Click a point to see its commit.").
			NoValue(noResults).
			Span(14).Height(14))
}

// measuresTable has a column for each measure, whose heading ends in its unit.
func measuresTable(values string) *table.PanelBuilder {
	const title, separator = "title", ", "
	row := []string{variantLabel, series.Group}
	values = joinLabels(copyLabel(values, series.Unit, nameLabel, series.Track.In("(.+)")), title, separator, series.Measure, series.Unit)

	b := newTable().
		WithTarget(instant("values", inRows(row, maxBy(values, append(row, title)...)))).
		WithTransformation(pivot(title, append([]string{rowKey}, row...))).
		WithTransformation(merge()).
		WithTransformation(dropFields(timeField, rowKey)).
		WithTransformation(moveToFront(row...)).
		SortBy(ascending(heading(variantLabel))).
		MinWidth(180).
		Description("The newest result of each toolchain and machine in the time range. They may be of different commits.").
		NoValue(noResults)
	for _, u := range series.Units() {
		b.OverrideByRegexp("/"+separator+string(u)+"$/", unit(grafanaUnit(u)))
	}
	return b
}

func deltasTable(values, reference, threshold string) *table.PanelBuilder {
	var (
		row         = []string{series.Measure, variantLabel, series.Group}
		isReference = fmt.Sprintf("on (%s) label_replace(vector(1), %[1]q, `%s`, \"\", \"\")", variantLabel, reference)
		d           = difference{
			value:     maxBy(values+" unless "+isReference, row...),
			base:      maxBy(values+" and "+isReference, series.Measure, series.Group),
			ignoring:  variantLabel,
			threshold: threshold,
		}
	)
	verdicts, colors := judged(d.outcomes(), row)
	return mergedTable(append(row, series.Verdict),
		labelColumns(series.Measure, variantLabel), []column{{changeField, "Change"}}, labelColumns(series.Verdict, series.Group)).
		WithTarget(instant(series.Verdict, inRows(row, verdicts))).
		WithTarget(instant(changeField, inRows(row, named(changeField, d.change())))).
		SortBy(descending("Change")).
		OverrideByName(series.Verdict, colors).
		OverrideByName(changeField, percent()).
		Description("How each newest result differs from that of the reference. Red is worse, whichever way the number went.").
		NoValue("Nothing to compare with the reference. Choose more toolchains or machines, or push results with another --toolchain or --machine.")
}
