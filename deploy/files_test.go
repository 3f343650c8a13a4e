package deploy_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/dashboards"
)

func shippedDashboards(t *testing.T) (uids []string) {
	t.Helper()
	paths, err := filepath.Glob("grafana/dashboards/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no dashboards: %v", err)
	}
	for _, path := range paths {
		uids = append(uids, strings.TrimSuffix(filepath.Base(path), ".json"))
	}
	return uids
}

type ruleQuery struct{ Alert, Expr string }

func shippedRules(t *testing.T) (rules []ruleQuery) {
	t.Helper()
	if err := readYAML(t, "prometheus/rules.yml").find("groups", "rules").Decode(&rules); err != nil || len(rules) == 0 {
		t.Fatalf("no rules: %v", err)
	}
	return rules
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := dashboards.Files(dashboards.Options{})
	if err != nil {
		t.Fatal(err)
	}
	leftOver, err := filepath.Glob("grafana/dashboards/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if diff := cmp.Diff(string(readFile(t, f.Path)), string(f.Data)); diff != "" {
			t.Errorf("%s is out of date; run \"make generate\" (-file +generated):\n%s", f.Path, diff)
		}
		leftOver = slices.DeleteFunc(leftOver, func(path string) bool { return filepath.ToSlash(path) == f.Path })
	}
	if len(leftOver) > 0 {
		t.Errorf("no longer generated: %v", leftOver)
	}
}

func TestEveryRuleHasCases(t *testing.T) {
	var tests []struct {
		Cases []struct {
			Alert  string     `yaml:"alertname"`
			Firing []struct{} `yaml:"exp_alerts"`
		} `yaml:"alert_rule_test"`
	}
	if err := readYAML(t, "testdata/rules_test.yml").find("tests").Decode(&tests); err != nil {
		t.Fatal(err)
	}
	fires, quiet := map[string]bool{}, map[string]bool{}
	for _, test := range tests {
		for _, c := range test.Cases {
			if len(c.Firing) > 0 {
				fires[c.Alert] = true
			} else {
				quiet[c.Alert] = true
			}
		}
	}
	for _, r := range shippedRules(t) {
		if !fires[r.Alert] {
			t.Errorf("%s has no case in which it fires", r.Alert)
		}
		if !quiet[r.Alert] {
			t.Errorf("%s has no case in which it stays quiet", r.Alert)
		}
	}
}

func TestServersAcceptTheirFiles(t *testing.T) {
	for name, command := range map[string][]string{
		"Prometheus":   {"promtool", "check", "config", newPrometheus(t, "benchtail:9877", "alertmanager:9093").config.write()},
		"rule cases":   {"promtool", "test", "rules", "testdata/rules_test.yml"},
		"vmalert":      {"vmalert", "-dryRun", "-rule=prometheus/rules.yml"},
		"Alertmanager": {"amtool", "check-config", "alertmanager/alertmanager.yml"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), tool(t, command[0]), command[1:]...)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", cmd, err, out)
			}
		})
	}
}
