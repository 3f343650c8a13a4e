package dashboards

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

func datasourceVariable() *dashboard.DatasourceVariableBuilder {
	return dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")
}

// A variable lets the user choose among the values of the label that it is
// named after.
type variable struct {
	label string
	// optional marks a label that a series may lack. Such a variable takes
	// several values and starts on All, which matches the lack too.
	optional bool
	// initial is chosen at first. Where it does not exist, the first value is.
	initial string
}

// matcher pins the variable's label to the user's choice.
func (v variable) matcher() string {
	if v.optional {
		return fmt.Sprintf(`%s=~"$%[1]s"`, v.label)
	}
	return v.pin(v.label)
}

// pin pins any label to the variable's single value. Grafana's own escaping
// of such a value makes a name with an apostrophe match nothing.
func (v variable) pin(label string) string {
	return fmt.Sprintf("%s=`${%s:raw}`", label, v.label)
}

// among offers the values that the selected series have in the time range.
func (v variable) among(selector string) *dashboard.QueryVariableBuilder {
	query := fmt.Sprintf("label_values(%s, %s)", selector, v.label)
	b := dashboard.NewQueryVariableBuilder(v.label).
		Label(heading(v.label)).
		Datasource(datasource()).
		Query(dashboard.StringOrMap{String: &query}).
		Definition(query).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Sort(dashboard.VariableSortNaturalAsc).
		AllowCustomValue(false)
	switch {
	case v.optional:
		b.Multi(true).IncludeAll(true).AllValue(".*").Current(option("All", "$__all"))
	case v.initial != "":
		b.Current(option(v.initial, v.initial))
	}
	return b
}

func option(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &text},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}

// heading turns the name of a label into words: "base_commit" into "Base commit".
func heading(label string) string {
	return strings.ToUpper(label[:1]) + strings.ReplaceAll(label[1:], "_", " ")
}
