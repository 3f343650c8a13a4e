package dashboards

import (
	"fmt"
	"slices"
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

// fetch returns a template that looks up one label of the series with the alert's
// text, and gives fallback if there is no such series.
func (r rule) fetch(label, fallback string) string {
	if r.textBy == nil {
		return fallback
	}
	variables, query, arguments := r.selectText("$text", series.AlertInfo, r.textBy), newestText("%[1]s"), "$text"
	if r.routedBy != nil {
		variables += r.selectText("$own", series.RoutedAlertInfo, slices.Concat(r.textBy, r.routedBy))
		// If the daemon routes by a label that the rule drops, this alert stands for several
		// of the daemon's, and needs the text of the whole incident.
		varying := strings.Join([]string{series.Summary, series.Description, series.DashboardURL, series.TriageURL, series.CompareURL, "job", instanceLabel}, ", ")
		query = fmt.Sprintf("((%s) and on () (count(count without (%s) (%s)) == 1)) or on () %s", newestText("%[2]s"), varying, lastKnown("%[2]s"), query)
		arguments += " $own"
	}
	if fallback != "" {
		fallback = "{{ else }}" + fallback
	}
	return fmt.Sprintf("%s{{ with printf %q %s | query -}}\n{{ first . | label %q }}%s{{ end }}", variables, query, arguments, label, fallback)
}

// selectText returns a template that sets a variable to the selector of the alert's series in a metric.
func (r rule) selectText(variable, metric string, by []string) string {
	// The template's printf quotes the values, so that none is read as PromQL. A
	// missing label must give "", and on vmalert only the index function does that.
	text, values := selector{equal(series.Alert, r.name)}, []string(nil)
	for _, name := range by {
		text, values = text.and(name+"=%q"), append(values, fmt.Sprintf("(index $labels %q)", name))
	}
	return fmt.Sprintf("{{ %s := printf `%s` %s -}}\n", variable, text.of(metric), strings.Join(values, " "))
}

// newestText picks the newest series, since one with an old text stays visible for a while.
func newestText(selector string) string {
	return "topk(1, timestamp(" + selector + ")) or on () " + lastKnown(selector)
}
