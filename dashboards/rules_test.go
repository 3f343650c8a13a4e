package dashboards_test

import (
	"path"
	"strings"
	"testing"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/dashboards"
	"github.com/benchtail/benchtail/exporter/series"
)

// A rule holds the fields that the tests read, of both Prometheus's form and
// Grafana's.
type rule struct {
	Alert, Expr string
	UID, Title  string
	Annotations map[string]string
	Data        []struct{ Model struct{ Expr string } }
}

func readRules(t *testing.T) (plain, managed []rule) {
	t.Helper()
	for _, f := range files(t, dashboards.Options{}, ".yml") {
		var file struct{ Groups []struct{ Rules []rule } }
		if err := yaml.Unmarshal(f.Data, &file); err != nil || len(file.Groups) != 1 {
			t.Fatalf("%s: want one group of rules: %v", f.Path, err)
		}
		if path.Dir(f.Path) == "prometheus" {
			plain = file.Groups[0].Rules
		} else {
			managed = file.Groups[0].Rules
		}
	}
	if len(plain) == 0 || len(plain) != len(managed) {
		t.Fatalf("Prometheus has %d rules, and Grafana %d", len(plain), len(managed))
	}
	return plain, managed
}

func TestRuleQueries(t *testing.T) {
	plain, managed := readRules(t)
	for i, r := range plain {
		checkQuery(t, r.Expr)
		if strings.Contains(r.Expr, series.AlertInfo) {
			t.Errorf("%s would fire again when its text changes", r.Alert)
		}
		if m := managed[i]; m.Title != r.Alert || m.Data[0].Model.Expr != r.Expr {
			t.Errorf("%s is another rule in Grafana: %+v", r.Alert, m)
		}
	}
}

func TestGrafanaRulesNeedOnlyWhatGrafanaHas(t *testing.T) {
	const longestUID = 40
	funcs := template.FuncMap{"externalURL": func() string { return "https://example.org/" }}
	_, managed := readRules(t)
	for _, r := range managed {
		if r.UID == "" || len(r.UID) > longestUID {
			t.Errorf("%s has the UID %q", r.Title, r.UID)
		}
		for name, text := range r.Annotations {
			tmpl, err := template.New(name).Funcs(funcs).Parse("{{ $labels := . }}" + text)
			if err != nil {
				t.Fatalf("%s: %v", r.Title, err)
			}
			var out strings.Builder
			err = tmpl.Execute(&out, map[string]string{series.Suite: "a&b", series.IncidentID: "i3", series.Sink: "prometheus", series.Subject: "ledger", series.Check: "files"})
			if err != nil || strings.Contains(out.String(), "no value") {
				t.Errorf("%s: %s is %q: %v", r.Title, name, &out, err)
			}
			if want := "https://example.org/d/benchtail-overview?var-suite=a%26b"; name == series.DashboardURL && out.String() != want {
				t.Errorf("%s links to %s, want %s", r.Title, &out, want)
			}
		}
	}
}

func TestAlertLabelsMustBeNames(t *testing.T) {
	if _, err := dashboards.Files(dashboards.Options{AlertLabels: []string{"on-call"}}); err == nil || !strings.Contains(err.Error(), "on-call") {
		t.Errorf("got %v, want an error that names the label", err)
	}
}
