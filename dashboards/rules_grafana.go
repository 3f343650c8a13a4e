package dashboards

import (
	"cmp"

	"github.com/benchtail/benchtail/exporter/series"
)

// The provisioning file of Grafana-managed rules. The SDK models only the HTTP
// API, whose keys differ. There are no policies: they would replace the user's.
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

// forGrafana gives the rules their plain wording. Grafana's templates cannot
// query, and joining the daemon's text as labels would fire anew when it changes.
func forGrafana(rules []rule, datasourceUID, folder string) grafanaRules {
	const refID = "A"
	group := grafanaGroup{Name: "benchtail", Folder: folder, Interval: "1m"}
	for _, r := range rules {
		// An instant query is a condition as it is: each value but 0 fires.
		q := grafanaQuery{RefID: refID, DatasourceUID: datasourceUID}
		q.TimeRange.From = 600
		q.Model.RefID, q.Model.Expr, q.Model.Instant = refID, r.expr, true

		g := grafanaRule{
			UID: r.name, Title: r.name, Condition: refID, For: cmp.Or(r.pending, "0s"),
			NoDataState: "OK", ExecErrState: "KeepLast",
			Labels: ruleLabels{r.severity}, Data: []grafanaQuery{q},
			Annotations: map[string]string{series.Summary: r.summary, series.Description: r.description},
		}
		// One rule reports a data source that fails, while the others ride it out.
		if r.name == series.AlertDown {
			g.ExecErrState = "Error"
		}
		if r.links != nil {
			g.Annotations[series.DashboardURL] = "{{ externalURL }}d/" + series.WorkloadDashboard +
				"?var-" + series.Suite + "={{ urlquery $labels." + series.Suite + " }}"
		}
		group.Rules = append(group.Rules, g)
	}
	return grafanaRules{APIVersion: 1, Groups: []grafanaGroup{group}}
}
