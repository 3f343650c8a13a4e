package dashboards

import (
	"fmt"
	"strings"

	"github.com/benchtail/benchtail/exporter/series"
)

// These types are the rule file for Prometheus and vmalert. They leave out newer
// keys, such as keep_firing_for, because vmalert 1.79 rejects a file that has
// them.
type (
	prometheusRules struct {
		Groups []prometheusGroup `yaml:"groups"`
	}
	prometheusGroup struct {
		Name  string           `yaml:"name"`
		Rules []prometheusRule `yaml:"rules"`
	}
	prometheusRule struct {
		Alert       string            `yaml:"alert"`
		Expr        string            `yaml:"expr"`
		For         string            `yaml:"for,omitempty"`
		Labels      ruleLabels        `yaml:"labels"`
		Annotations map[string]string `yaml:"annotations"`
	}
	ruleLabels struct {
		Severity string `yaml:"severity"`
	}
)

func forPrometheus(rules []rule) prometheusRules {
	group := prometheusGroup{Name: "benchtail"}
	for _, r := range rules {
		annotations := map[string]string{
			series.Summary:     r.fetch(series.Summary, r.summary),
			series.Description: r.fetch(series.Description, r.description),
		}
		for _, link := range r.links {
			annotations[link] = r.fetch(link, "")
		}
		group.Rules = append(group.Rules, prometheusRule{
			Alert: r.name, Expr: r.expr, For: r.pending, Labels: ruleLabels{r.severity}, Annotations: annotations,
		})
	}
	return prometheusRules{[]prometheusGroup{group}}
}

// fetch returns a template that looks up one label of the alert's bench_alert_info
// series, and gives fallback if there is no such series.
func (r rule) fetch(label, fallback string) string {
	if r.textBy == nil {
		return fallback
	}
	// The template's printf quotes the values, so that none is read as PromQL. A
	// missing label must give "", and on vmalert only the index function does that.
	text, values := selector{equal(series.Alert, r.name)}, []string(nil)
	for _, name := range r.textBy {
		text, values = text.and(name+"=%q"), append(values, fmt.Sprintf("(index $labels %q)", name))
	}
	// When the text changes, the series with the old text stays visible for a while,
	// so pick the newest.
	newest := "topk(1, timestamp(%[1]s)) or on () " + lastKnown("%[1]s")
	if fallback != "" {
		fallback = "{{ else }}" + fallback
	}
	return fmt.Sprintf("{{ $text := printf `%s` %s -}}\n{{ with printf %q $text | query -}}\n{{ first . | label %q }}%s{{ end }}",
		text.of(series.AlertInfo), strings.Join(values, " "), newest, label, fallback)
}
