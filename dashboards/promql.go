package dashboards

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/prometheus"

	"github.com/benchtail/benchtail/exporter/series"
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
	if len(labels) == 0 {
		return "max(" + expr + ")"
	}
	return fmt.Sprintf("max by (%s) (%s)", strings.Join(labels, ", "), expr)
}

// withDefault gives a label a value on the series that lack it.
func withDefault(expr, label, value string) string {
	return fmt.Sprintf(`label_replace(%s, %q, %q, %[2]q, "")`, expr, label, value)
}

// instant asks for the value of expr at the end of the dashboard's range.
func instant(refID, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID).Datasource(datasource()).Expr(expr).Instant()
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
