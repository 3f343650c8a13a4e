package dashboards

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/benchtail/benchtail/exporter/series"
)

const (
	changeField = "change"
	// workloadWidth is that of a column of workloads' names, in pixels.
	workloadWidth = 230
)

func newTable() *table.PanelBuilder {
	return table.NewPanelBuilder().
		Datasource(datasource()).
		Align(common.FieldTextAlignmentAuto).
		MinWidth(100).
		Unit(plainUnit).
		OverrideByFieldType("number", dashForGaps()).
		OverrideByFieldType("string", asText())
}

// mergedTable returns a table that merges its queries into one row for each
// combination of values of labels. A column can be one of those labels, or the
// metric name of a query.
func mergedTable(labels []string, columns ...[]column) *table.PanelBuilder {
	return newTable().
		WithTransformation(labelsToFields(append([]string{rowKey}, labels...))).
		WithTransformation(merge()).
		WithTransformation(organize(slices.Concat(columns...)))
}

// rowKey is a hidden label that identifies a table's rows.
const rowKey = "row"

// inRows joins labels into the label rowKey. Use it when some series may lack one
// of the labels: Grafana merges only on fields that all series have, and would mix
// up such rows.
func inRows(labels []string, expr string) string { return joinLabels(expr, rowKey, "`", labels...) }

func labelColumns(labels ...string) []column {
	var columns []column
	for _, label := range labels {
		columns = append(columns, column{label, heading(strings.TrimSuffix(label, "_id"))})
	}
	return columns
}

// unitColumns returns a column for each metric with the prefix p. Only the one in
// the chosen measure's unit has data, so the table shows only that.
func unitColumns(p series.Prefix, title string) []column {
	var columns []column
	for _, u := range series.Units() {
		columns = append(columns, column{p.In(u), title})
	}
	return columns
}

// named gives the values of expr a metric name, and so a column of their own.
func named(name, expr string) string { return withLabel(expr, nameLabel, name) }

// addUnit adds a hidden variable that holds the unit of the tracks, and returns a
// reference to it. It is used as the suffix of a column's name, because a panel's
// own unit cannot depend on a variable.
func addUnit(b *dashboard.DashboardBuilder, tracks selector) string {
	query := labelValues(tracks.offered(), nameLabel)
	b.WithVariable(computed(queryVariable(series.Unit, query)).Regex(fmt.Sprintf("/(?:%s|%s)_(.+)/", series.Track, series.Latest)))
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

// optionalLabels are those that a track may lack.
var optionalLabels = []string{series.Group, series.Toolchain, series.Machine}

// blankIfUnknown leaves the cells of optional labels empty, since a link gets a cell's text.
func blankIfUnknown(b *table.PanelBuilder) *table.PanelBuilder {
	for _, label := range optionalLabels {
		b.OverrideByName(label, properties{{Id: "noValue"}})
	}
	return b
}

// hiddenColumn keeps a field for links alone. Grafana has renamed the option, and skips the name that it does not know.
func hiddenColumn() properties {
	return properties{{Id: "custom.hidden", Value: true}, {Id: "custom.hideFrom.viz", Value: true}}
}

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

// linkCommits turns the cells that hold commits into links, and truncates them by
// a narrow column. A value mapping would shorten the hash in the link's URL too.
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
	// Without :raw, Grafana would encode the address a second time.
	l := newLink("Open the job", "${__value.raw:raw}")
	l.TargetBlank = true
	return linked(l)
}
