package deploy_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	slowedWorkloads = 300
	// culpritSubject has characters that are special in templates, PromQL, JSON and
	// HTML, to test escaping.
	culpritSubject = `Check <bounds> & {{ $value }} in "a\b" at 100%s`
)

// alertText is the text of an alert, both in Alertmanager's annotations and in the
// daemon's webhook messages.
type alertText struct {
	Summary      string `json:"summary"`
	Description  string `json:"description"`
	DashboardURL string `json:"dashboard_url"`
	TriageURL    string `json:"triage_url"`
	CompareURL   string `json:"compare_url"`
}

// An incident is a daemon whose drop folder holds a commit that slowed every workload.
type incident struct {
	*daemon
	flags        []string
	base, commit string
}

func newIncident(t *testing.T) *incident {
	t.Helper()
	clone, hashes := newRepository(t, 30)
	flags := configured(t, `
repositories: [{path: %q, compare_url: "https://example.com/compare/{base}...{commit}"}]
detection: [{suite: engine, alert_labels: {owner: graphics}}]
`, clone)
	in := &incident{
		daemon: newDaemon(t), base: hashes[culprit-1], commit: hashes[culprit],
		flags: append(flags, "--external-url", "https://bench.example.com", "--grafana-url", "https://grafana.example.com"),
	}

	// The first five workloads regress most. The noise is too small to show in the
	// alert's text.
	random := rand.New(rand.NewPCG(3, 4))
	for n, hash := range hashes {
		r := run{suite: "engine", machine: "bench-01", commit: n, hash: hash}
		for w := range slowedWorkloads {
			ms := 200.0
			if n >= culprit {
				ms = max(300, 800-100*float64(w))
			}
			r.measurements = append(r.measurements, measurement{workload: fmt.Sprint("scene", w), field: "time_ms", value: ms + 0.002*random.Float64()})
		}
		in.drop(t, r)
	}
	return in
}

// newRepository returns a git repository and its commits, the oldest first.
func newRepository(t *testing.T, commits int) (dir string, hashes []string) {
	t.Helper()
	dir = t.TempDir()
	git := func(input string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), tool(t, "git"), args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return string(out)
	}
	var log strings.Builder
	for n := range commits {
		subject := fmt.Sprint("Change ", n)
		if n == culprit {
			subject = culpritSubject
		}
		fmt.Fprintf(&log, "commit refs/heads/main\ncommitter A <a@example.com> %d +0000\ndata %d\n%s\n", commitTime(n).Unix(), len(subject), subject)
	}
	git("", "init")
	git(log.String(), "fast-import")
	return dir, strings.Fields(git("", "rev-list", "--reverse", "main"))
}

// expected returns the incident's id and the text that every route must deliver.
func (in *incident) expected(t *testing.T) (id string, text alertText) {
	t.Helper()
	eventually(t, "a step in each workload", func() error {
		steps := in.steps(t)
		if len(steps) != slowedWorkloads {
			return fmt.Errorf("there are %d", len(steps))
		}
		id = steps[0].IncidentID
		return nil
	})
	return id, alertText{
		Summary: fmt.Sprintf("engine: 300 workloads got worse in %.9s..%.9s (%s, by A)", in.base, in.commit, culpritSubject),
		Description: "scene0 200 ms → 800 ms (+300.0%); scene1 200 ms → 700 ms (+250.0%); scene2 200 ms → 600 ms (+200.0%); " +
			"scene3 200 ms → 500 ms (+150.0%); scene4 200 ms → 400 ms (+100.0%); and 295 more",
		DashboardURL: "https://grafana.example.com/d/benchtail-workload?var-branch=main&var-measure=time&var-suite=engine&var-workload=scene0",
		TriageURL:    "https://bench.example.com/incidents/" + id,
		CompareURL:   "https://example.com/compare/" + in.base + "..." + in.commit,
	}
}

func (d *daemon) ack(t *testing.T, id string) {
	t.Helper()
	d.expectExit(t, 0, "ack", id, "--note", "The price of safety")
}

func (e endpoint) awaitData(t *testing.T, expr string) {
	t.Helper()
	eventually(t, expr+" on "+e.name, func() error {
		if len(e.query(t, expr, time.Now())) == 0 {
			return errors.New("no data")
		}
		return nil
	})
}

func TestIncidentNotifiesOnceThroughAlertmanager(t *testing.T) {
	t.Parallel()
	for name, startEvaluator := range map[string]func(t *testing.T, benchtailAddr, alertmanagerAddr string) endpoint{
		"Prometheus": func(t *testing.T, benchtailAddr, alertmanagerAddr string) endpoint {
			return startPrometheus(t, benchtailAddr, alertmanagerAddr).endpoint
		},
		"vmalert": func(t *testing.T, benchtailAddr, alertmanagerAddr string) endpoint {
			return startVMAlert(t, "prometheus/rules.yml", benchtailAddr, alertmanagerAddr)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := newIncident(t)
			alertmanager, sent := startAlertmanager(t)
			tsdb := startEvaluator(t, in.addr, alertmanager)
			in.start(t, in.flags...)

			id, text := in.expected(t)
			labels := map[string]string{"alertname": "BenchmarkRegression", "severity": "warning", "suite": "engine", "incident_id": id, "owner": "graphics"}
			vmalertsOwn := cmpopts.IgnoreMapEntries(func(name, _ string) bool { return name == "alertgroup" })
			want := []notification{{"firing", labels, text}}
			eventuallyEqual(t, "the notification", want, sent, vmalertsOwn)

			// The outage and the wait after it each span several rule evaluations and
			// Alertmanager intervals, so that a second notification would have time to arrive.
			in.terminate(t)
			tsdb.awaitData(t, "max_over_time(up[8s]) == 0")
			in.start(t, in.flags...)
			tsdb.awaitData(t, "sum_over_time(up[8s]) >= 5")
			if diff := cmp.Diff(want, sent(), vmalertsOwn); diff != "" {
				t.Fatalf("after a restart (-want +got):\n%s", diff)
			}

			in.ack(t, id)
			eventuallyEqual(t, "the resolution", append(want, notification{"resolved", labels, text}), sent, vmalertsOwn)
		})
	}
}

func TestIncidentNotifiesOnceThroughTheWebhook(t *testing.T) {
	t.Parallel()
	type message struct {
		Status, Alert string
		Labels        map[string]string
		alertText
	}
	hook := startReceiver[message](t)
	in := newIncident(t)
	in.flags = append(in.flags, "--webhook", hook.url)

	hook.down.Store(true)
	in.start(t, in.flags...)
	id, text := in.expected(t)
	eventuallyEqual(t, "a refused message", true, func() bool { return hook.refused.Load() > 0 })
	in.kill()

	hook.down.Store(false)
	in.start(t, in.flags...)
	labels := map[string]string{"suite": "engine", "incident_id": id, "owner": "graphics"}
	want := []message{{"firing", "BenchmarkRegression", labels, text}}
	sameText := cmp.AllowUnexported(message{})
	eventuallyEqual(t, "the message", want, hook.received, sameText)

	// Messages keep their order, so a repeat would come before the resolution.
	in.ack(t, id)
	eventuallyEqual(t, "the resolution", append(want, message{"resolved", "BenchmarkRegression", labels, text}), hook.received, sameText)
}
