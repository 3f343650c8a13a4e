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

// inAnyUnit selects from all metrics with a prefix. A measure has one unit,
// so a selector that pins it finds only one of them.
func (s selector) inAnyUnit(p series.Prefix) string {
	return selector{fmt.Sprintf("%s=~%q", nameLabel, p.In(".+"))}.and(s...).of("")
}

// maxBy keeps only the given labels. It rids scraped series of job and instance.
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

// newest gives the last sample of each series in the dashboard's range.
func newest(selector string) string { return "last_over_time(" + selector + "[$__range])" }

// ranked gives the n largest series of expr, the largest first.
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

// withDefault gives a label a value on the series that lack it. It goes by way
// of another label: VictoriaMetrics 1.79 reads a stray value from a missing
// label that is also the one being written.
func withDefault(expr, label, value string) string {
	const other = "or_default"
	expr = copyLabel(withLabel(expr, other, value), other, label, "(.+)")
	return withLabel(copyLabel(expr, label, other, "(.+)"), other, "")
}

// instant asks for the value of expr at the end of the dashboard's range.
func instant(refID, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID).Datasource(datasource()).Expr(expr).Instant()
}

// stepped asks for the value of expr at each step. Since samples are sparse,
// expr must say how far to look for them.
func stepped(refID, expr, step string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID).Datasource(datasource()).Expr(expr).Range().Interval(step)
}

// samples asks for each sample in the dashboard's range, at its own time.
// A range query would miss most of them: they are too far apart.
func samples(refID, selector string) *prometheus.DataqueryBuilder {
	return instant(refID, selector+"[$__range]")
}

// placeholders is a legend that lists the values of labels.
func placeholders(labels ...string) string {
	return "{{" + strings.Join(labels, "}} {{") + "}}"
}

// The labels that tell apart the runners of a suite, and its tracks of one
// branch, measure and phase.
var (
	runnerLabels = []string{series.Toolchain, series.Machine}
	rowLabels    = []string{series.Workload, series.Group, series.Toolchain, series.Machine}
)
