package dashboards

import (
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/series"
)

// navigation returns links to the other dashboards, which keep the variables and
// the time range.
func navigation(own string) links {
	var others links
	for _, uid := range []string{
		series.OverviewDashboard, series.SuiteDashboard, series.WorkloadDashboard,
		series.CompareDashboard, series.VariantsDashboard, series.PipelineDashboard,
	} {
		if uid != own {
			l := newLink(shortTitle(uid), "/d/"+uid)
			l.IncludeVars, l.KeepTime = true, true
			others = append(others, l)
		}
	}
	return others
}

func shortTitle(uid string) string { return heading(strings.TrimPrefix(uid, "benchtail-")) }

// drillDown returns a link to a dashboard, which keeps the data source and the
// time range.
func drillDown(title, uid string, parameters ...string) link {
	return dashboardLink(title, uid, append(parameters, "${__url_time_range}"))
}

// showingStep is like [drillDown] for a row of a step, which may lie before the time range.
func showingStep(title, uid string, parameters ...string) link {
	return dashboardLink(title, uid, append(parameters, "from=${"+field(fromField)+".numeric}&to=now"))
}

func dashboardLink(title, uid string, parameters []string) link {
	return newLink(title, "/d/"+uid+"?"+strings.Join(append(parameters, kept("datasource")), "&"))
}

// kept returns URL parameters that pass variables on to the linked dashboard
// unchanged.
func kept(names ...string) string {
	return "${" + strings.Join(names, ":queryparam}&${") + ":queryparam}"
}

// set returns a URL parameter that sets a variable to the value of another
// variable, or of a field.
func set(name, source string) string { return "var-" + name + "=${" + source + ":percentencode}" }

// field refers to a field of the row that was clicked.
func field(name string) string { return "__data.fields." + name }

// fromRow sets variables to the fields of the same names.
func fromRow(names ...string) string {
	var parameters []string
	for _, name := range names {
		parameters = append(parameters, set(name, field(name)))
	}
	return strings.Join(parameters, "&")
}

// fromLabels sets variables to the labels of the series that was clicked.
func fromLabels(names ...string) string {
	var parameters []string
	for _, name := range names {
		parameters = append(parameters, set(name, "__field.labels."+name))
	}
	return strings.Join(parameters, "&")
}

// openWorkload links a table cell to the Workload dashboard for its row.
func openWorkload(parameters ...string) properties {
	return append(width(workloadWidth), linked(drillDown("Open this workload", series.WorkloadDashboard, append(parameters, fromRow(series.Workload))...))...)
}

// compareField is the column that links to the Compare dashboard.
const compareField = "compare"

// offerComparison sets the label compareField on those rows whose series of metric
// has two different commits. Other rows get no link, because the Compare dashboard
// would fall back on unrelated runs.
func offerComparison(rows, metric string, s selector, keys ...string) string {
	const end = "range_end"
	ranges := maxBy(s.and(series.BaseCommit+`!=""`, series.Commit+`!=""`).of(metric), append([]string{series.BaseCommit, series.Commit}, keys...)...)
	distinct := copyLabel(ranges, end, series.BaseCommit, "(.+)") + " unless " + copyLabel(ranges, end, series.Commit, "(.+)")
	offered := withLabel(fmt.Sprintf("(%s) and on (%s) (%s)", rows, list(keys), distinct), compareField, "Compare")
	return fmt.Sprintf("%s or ignoring (%s) (%s)", offered, compareField, rows)
}

// compareCell links a cell to the Compare dashboard for its row's commit range. A row
// with no comparison gets a blank cell, so that there is nothing to click.
func compareCell(parameters ...string) properties {
	l := drillDown("Compare these commits", series.CompareDashboard, append(parameters,
		fromRow(series.Suite, series.Branch),
		set(baseBranch, field(series.Branch)), set(baseSide, field(series.BaseCommit)), set(headSide, field(series.Commit)))...)
	return slices.Concat(linked(l), width(90), properties{{Id: "noValue", Value: " "}})
}

func linked(l link) properties { return properties{{Id: "links", Value: links{l}}} }
