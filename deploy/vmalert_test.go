package deploy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"testing"
)

// everythingWrong is a /metrics page that fires every rule. It leaves out optional
// labels and some alert texts, because that is where vmalert's templates differ
// from the ones that promtool tests.
const everythingWrong = `
bench_incident_open_steps{suite="app",incident_id="i1",verdict="regression"} 1
bench_alert_info{alert="BenchmarkRegression",suite="app",incident_id="i1",summary="all workloads"} 1
bench_routed_alert_info{alert="BenchmarkRegression",suite="app",incident_id="i1",summary="its own workloads"} 1
bench_incident_open_steps{suite="app",incident_id="i2",verdict="regression",kind="drift"} 1
bench_incident_open_steps{suite="app",incident_id="i3",verdict="environment"} 1
bench_over_budget_tracks{suite="a\\b µ",team="ui"} 1
bench_alert_info{alert="BenchmarkOverBudget",suite="a\\b µ",team="ui",summary="the daemon's words"} 1
bench_runner_silent{suite="app"} 1
bench_vanished_workloads{suite="app"} 1
benchtail_rejected_files 1
benchtail_check_failing{subject="webhook",check="delivery"} 1
benchtail_sink_pending_entries{sink="mimir"} 1
benchtail_sink_sent_samples_total{sink="mimir"} 0
`

func TestEveryRuleFiresOnVMAlert(t *testing.T) {
	t.Parallel()
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, everythingWrong) }))
	t.Cleanup(daemon.Close)
	immediate := filepath.Join(t.TempDir(), "rules.yml")
	writeFile(t, immediate, regexp.MustCompile(`(?m)^ +for: .+$`).ReplaceAll(readFile(t, "prometheus/rules.yml"), nil))
	alertmanager, sent := startAlertmanager(t)
	startVMAlert(t, immediate, daemon.Listener.Addr().String(), alertmanager)

	eventuallyEqual(t, "the summaries", map[string]string{
		"BenchmarkRegression":         "its own workloads",
		"BenchmarkDrift":              "app: benchmarks slowly got worse",
		"BenchmarkEnvironmentChanged": "app: benchmarks changed with the toolchain or machine",
		"BenchmarkOverBudget":         "the daemon's words",
		"BenchmarkRunnerSilent":       "app: no results from its runner",
		"BenchmarkWorkloadVanished":   "app: workloads stopped giving results",
		"BenchtailDropsRejected":      "benchtail cannot read files in its drop folder",
		"BenchtailSinkBehind":         "benchtail cannot deliver results to mimir",
		"BenchtailUnhealthy":          "benchtail is unhealthy: webhook, delivery",
		"BenchtailDown":               "benchtail is down, or is not scraped",
	}, func() map[string]string {
		summaries := map[string]string{}
		for _, n := range sent() {
			summaries[n.Labels["alertname"]] = n.Text.Summary
		}
		return summaries
	})
}
