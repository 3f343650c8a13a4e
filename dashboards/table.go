package dashboards

import (
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

const changeField = "change"

func newTable() *table.PanelBuilder {
	return table.NewPanelBuilder().
		Datasource(datasource()).
		Align(common.FieldTextAlignmentAuto).
		MinWidth(90).
		Unit(plainUnit).
		OverrideByFieldType("number", dashForGaps()).
		OverrideByFieldType("string", asText())
}

// mergedTable has a row for each set of values that its queries give the labels.
// Its columns are among those labels and the names of the queries' metrics.
func mergedTable(labels []string, columns ...[]column) *table.PanelBuilder {
	return newTable().
		WithTransformation(labelsToFields(append([]string{rowKey}, labels...))).
		WithTransformation(merge()).
		WithTransformation(organize(slices.Concat(columns...)))
}

// rowKey is a label that tells a table's rows apart, and is not shown.
const rowKey = "row"

// inRows is for the queries of a table whose rows differ in labels that some may
// lack. Grafana merges only by those that all have, and would mix such rows.
func inRows(labels []string, expr string) string { return joinLabels(expr, rowKey, "`", labels...) }

func labelColumns(labels ...string) []column {
	var columns []column
	for _, label := range labels {
		columns = append(columns, column{label, heading(strings.TrimSuffix(label, "_id"))})
	}
	return columns
}

// unitColumns are the metrics with a prefix, of which a table shows one.
func unitColumns(p series.Prefix, title string) []column {
	var columns []column
	for _, u := range series.Units() {
		columns = append(columns, column{p.In(u), title})
	}
	return columns
}

// named gives the values of expr a metric name, and so a column of their own.
func named(name, expr string) string { return withLabel(expr, nameLabel, name) }

// addUnit returns a reference to the unit of the tracks. A column's name takes
// it as a suffix, since a panel's own unit cannot follow a variable.
func addUnit(b *dashboard.DashboardBuilder, tracks selector) string {
	query := labelValues(tracks.inAnyUnit(series.Track), nameLabel)
	b.WithVariable(queryVariable(series.Unit, query).Regex("/" + series.Track.In("(.+)") + "/").Hide(dashboard.VariableHideHideVariable))
	return raw(series.Unit)
}

type sortOrder = []cog.Builder[common.TableSortByFieldState]

func ascending(title string) sortOrder {
	return sortOrder{common.NewTableSortByFieldStateBuilder().DisplayName(title)}
}

func descending(title string) sortOrder {
	return sortOrder{common.NewTableSortByFieldStateBuilder().DisplayName(title).Desc(true)}
}

func width(pixels int) properties { return properties{{Id: "custom.width", Value: pixels}} }

func decimals(n int) properties { return properties{{Id: "decimals", Value: n}} }

func percent() properties { return append(unit("percentunit"), decimals(1)...) }

func date() properties { return append(unit("dateTimeAsIso"), width(170)...) }

func coloredText() properties {
	return properties{{Id: "custom.cellOptions", Value: common.NewTableColorTextCellOptions()}}
}

// colored gives the text of a column a color by its value.
func colored(byValue map[string]string) properties {
	colors := dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: map[string]dashboard.ValueMappingResult{}}
	for value, color := range byValue {
		colors.Options[value] = dashboard.ValueMappingResult{Color: &color}
	}
	return append(coloredText(), properties{{Id: "mappings", Value: []dashboard.ValueMap{colors}}}...)
}

func verdictColors(verdicts []verdict) properties {
	colors := map[string]string{}
	for _, v := range verdicts {
		colors[v.value] = v.color
	}
	return colored(colors)
}

// signColors colors a change by its sign, unless it is less than 1%.
func signColors(down, up string) properties {
	return slices.Concat(percent(), coloredText(), thresholds(
		dashboard.Threshold{Color: down},
		dashboard.Threshold{Color: "text", Value: new(-0.01)},
		dashboard.Threshold{Color: up, Value: new(0.01)}))
}

func thresholds(steps ...dashboard.Threshold) properties {
	return properties{
		{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdThresholds}},
		{Id: "thresholds", Value: dashboard.ThresholdsConfig{Mode: dashboard.ThresholdsModeAbsolute, Steps: steps}},
	}
}

// linkCommits makes links of the cells that hold commits, and cuts them short.
// A mapping would shorten them in links too.
func (o Options) linkCommits(b *table.PanelBuilder, fields ...string) *table.PanelBuilder {
	style := width(115)
	if l := o.commitLinks("${__value.raw}"); l != nil {
		style = append(style, properties{{Id: "links", Value: l}}...)
	}
	for _, name := range fields {
		b.OverrideByName(name, style)
	}
	return b
}

// linkJobs makes links of the cells that hold the address of a run's job.
func linkJobs() properties {
	l := newLink("Open the job", "${__value.raw}")
	l.TargetBlank = true
	return linked(l)
}
