package dashboards

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/prometheus"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	nameLabel     = "__name__"
	instanceLabel = "instance"
)

// A selector is a list of label matchers.
type selector []string

func equal(label, value string) string { return fmt.Sprintf("%s=%q", label, value) }

// and returns a selector that is narrowed by more matchers.
func (s selector) and(matchers ...string) selector { return slices.Concat(s, matchers) }

// of selects from one metric.
func (s selector) of(metric string) string {
	if len(s) == 0 {
		return metric
	}
	return metric + "{" + strings.Join(s, ", ") + "}"
}

// inAnyUnit selects from all metrics with the prefix p. Each measure has one unit,
// so a selector that fixes the measure matches only one of them.
func (s selector) inAnyUnit(p series.Prefix) string {
	return selector{fmt.Sprintf("%s=~%q", nameLabel, p.In(".+"))}.and(s...).of("")
}

// offered selects the tracks that a picker offers: those with results in the time range,
// and those that have not ended, however old their results are.
func (s selector) offered() string {
	return selector{fmt.Sprintf("%s=~%q", nameLabel, series.Track.In(".+")+"|"+series.Latest.In(".+"))}.and(s...).of("")
}

// maxBy keeps only the given labels. That also removes job and instance from
// scraped series, so that they match on every server.
func maxBy(expr string, labels ...string) string {
	return by("max", expr, labels...)
}

func by(aggregation, expr string, labels ...string) string {
	if len(labels) == 0 {
		return aggregation + "(" + expr + ")"
	}
	return fmt.Sprintf("%s by (%s) (%s)", aggregation, list(labels), expr)
}

func list(labels []string) string { return strings.Join(labels, ", ") }

func isTotal() string { return equal(series.Phase, result.TotalPhase) }

// newest returns a query for the last sample of each series in the dashboard's
// time range.
func newest(selector string) string { return "last_over_time(" + selector + "[$__range])" }

// ever is like [newest], but also looks before the time range. It is for the series of runs, which are few.
func ever(selector string) string { return "last_over_time(" + selector + "[10y])" }

// ranked returns a query for the n largest series of expr, largest first.
func ranked(n, expr string) string { return fmt.Sprintf("sort_desc(topk(%s, %s))", n, expr) }

// joinLabels sets a label to the values of others.
func joinLabels(expr, to, separator string, from ...string) string {
	return fmt.Sprintf(`label_join(%s, %q, %q, "%s")`, expr, to, separator, strings.Join(from, `", "`))
}

// copyLabel sets a label to what regex captures of another, where it matches.
func copyLabel(expr, to, from, regex string) string {
	return fmt.Sprintf(`label_replace(%s, %q, "$1", %q, %q)`, expr, to, from, regex)
}

// withLabel gives a label a value on all series.
func withLabel(expr, label, value string) string {
	return fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, expr, label, value)
}

// withDefault sets a label on the series that lack it. It uses a temporary label
// to avoid a bug in VictoriaMetrics 1.79, where label_replace reads a wrong value
// if its source label is missing and is also its destination.
func withDefault(expr, label, value string) string {
	const other = "or_default"
	expr = copyLabel(withLabel(expr, other, value), other, label, "(.+)")
	return withLabel(copyLabel(expr, label, other, "(.+)"), other, "")
}

// instant asks for the value of expr at the end of the dashboard's range.
func instant(refID, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID).Datasource(datasource()).Expr(expr).Instant()
}

// stepped returns a range query. Samples are far apart, so expr must give its own
// lookback window.
func stepped(refID, expr, step string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID).Datasource(datasource()).Expr(expr).Range().Interval(step)
}

// samples returns a query for the raw samples in the dashboard's time range, each
// at its own timestamp. A range query would miss most of them, because they are
// further apart than its lookback.
func samples(refID, selector string) *prometheus.DataqueryBuilder {
	return instant(refID, selector+"[$__range]")
}

// placeholders returns a legend format that lists the values of labels.
func placeholders(labels ...string) string {
	return "{{" + strings.Join(labels, "}} {{") + "}}"
}

// runnerLabels distinguish the runners of a suite. rowLabels distinguish its
// tracks within one branch, measure and phase.
var (
	runnerLabels = []string{series.Toolchain, series.Machine}
	rowLabels    = []string{series.Workload, series.Group, series.Toolchain, series.Machine}
)
