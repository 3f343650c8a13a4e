package dashboards

import (
	"cmp"

	"github.com/benchtail/benchtail/exporter/series"
)

// These types are the provisioning file for Grafana-managed rules. The SDK's types
// model only the HTTP API, whose keys differ. The file has no notification
// policies, because they would replace the user's.
type (
	grafanaRules struct {
		APIVersion int            `yaml:"apiVersion"`
		Groups     []grafanaGroup `yaml:"groups"`
	}
	grafanaGroup struct {
		Name     string        `yaml:"name"`
		Folder   string        `yaml:"folder"`
		Interval string        `yaml:"interval"`
		Rules    []grafanaRule `yaml:"rules"`
	}
	grafanaRule struct {
		UID          string            `yaml:"uid"`
		Title        string            `yaml:"title"`
		Condition    string            `yaml:"condition"`
		For          string            `yaml:"for"`
		NoDataState  string            `yaml:"noDataState"`
		ExecErrState string            `yaml:"execErrState"`
		Labels       ruleLabels        `yaml:"labels"`
		Annotations  map[string]string `yaml:"annotations"`
		Data         []grafanaQuery    `yaml:"data"`
	}
	grafanaQuery struct {
		RefID         string `yaml:"refId"`
		DatasourceUID string `yaml:"datasourceUid"`
		TimeRange     struct {
			From int `yaml:"from"` // seconds ago
			To   int `yaml:"to"`
		} `yaml:"relativeTimeRange,flow"`
		Model struct {
			RefID   string `yaml:"refId"`
			Expr    string `yaml:"expr"`
			Instant bool   `yaml:"instant"`
			Range   bool   `yaml:"range"`
		} `yaml:"model"`
	}
)

// forGrafana converts rules for Grafana, with only their generic text. Grafana's
// templates cannot run a query to fetch the daemon's text, and joining it in as
// labels would fire the alert again whenever the text changed.
func forGrafana(rules []rule, datasourceUID, folder string) grafanaRules {
	const refID = "A"
	group := grafanaGroup{Name: "benchtail", Folder: folder, Interval: "1m"}
	for _, r := range rules {
		// An instant query can be the condition directly: any value other than 0 fires.
		q := grafanaQuery{RefID: refID, DatasourceUID: datasourceUID}
		q.TimeRange.From = 600
		q.Model.RefID, q.Model.Expr, q.Model.Instant = refID, r.expr, true

		g := grafanaRule{
			UID: r.name, Title: r.name, Condition: refID, For: cmp.Or(r.pending, "0s"),
			NoDataState: "OK", ExecErrState: "KeepLast",
			Labels: ruleLabels{r.severity}, Data: []grafanaQuery{q},
			Annotations: map[string]string{series.Summary: r.summary, series.Description: r.description},
		}
		// Only this rule alerts when the data source fails. The others keep their last
		// state.
		if r.name == series.AlertDown {
			g.ExecErrState = "Error"
		}
		// The labels name no workload, so the link is to Overview, which starts with the open incidents.
		if r.links != nil {
			g.Annotations[series.DashboardURL] = "{{ externalURL }}d/" + series.OverviewDashboard +
				"?var-" + series.Suite + "={{ urlquery $labels." + series.Suite + " }}"
		}
		group.Rules = append(group.Rules, g)
	}
	return grafanaRules{APIVersion: 1, Groups: []grafanaGroup{group}}
}
