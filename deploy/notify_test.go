package deploy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
)

// twoTeams gives the worst workload of [newTeamIncident] to one team, and two to another.
const twoTeams = `detection: [{alert_labels: {team: ui}}, {workload: shade, alert_labels: {team: gpu}}]
repositories: [{path: %q}]
`

// newTeamIncident returns a daemon, its clone, and the end of its alerts' summaries.
func newTeamIncident(t *testing.T) (d *daemon, clone, where string) {
	t.Helper()
	d = newDaemon(t)
	clone, hashes := newRepository(t, 30)
	for n, hash := range hashes {
		r := run{suite: "engine", machine: "bench-01", commit: n, hash: hash}
		for w, name := range []string{"shade", "layout", "`<!here>`"} {
			ms := 200 + 0.001*float64((n*7+w)%5)
			if n >= culprit {
				ms += 600 - 200*float64(w)
			}
			r.measurements = append(r.measurements, measurement{workload: name, field: "time_ms", value: ms})
		}
		d.drop(t, r)
	}
	return d, clone, fmt.Sprintf(" got worse in %.9s..%.9s (%s, by A)", hashes[culprit-1], hashes[culprit], culpritSubject)
}

// readJSON leaves into as it is if the server does not answer, for the caller to ask again.
func readJSON(t *testing.T, url string, into any) {
	t.Helper()
	resp, err := http.Get(url)
	if err != nil {
		return
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(into); err != nil {
		t.Fatalf("%s: %v", url, err)
	}
}

type firingAlert struct {
	Labels      map[string]string
	Annotations alertText
}

func TestEachTeamGetsItsOwnTextAndReleasedRulesGetTheWhole(t *testing.T) {
	t.Parallel()
	d, clone, where := newTeamIncident(t)
	d.start(t, configured(t, twoTeams, clone)...)
	p := newPrometheus(t, d.addr, "")
	p.config.set([]string{absolute(t, "prometheus/rules.yml"), absolute(t, "testdata/released_rules.yml")}, "rule_files")
	p.start(t)

	eventuallyEqual(t, "the summaries", map[string]string{
		"rules.yml gpu":          "engine: 1 workload" + where,
		"rules.yml ui":           "engine: 2 workloads" + where,
		"released_rules.yml gpu": "engine: 3 workloads" + where,
		"released_rules.yml ui":  "engine: 3 workloads" + where,
	}, func() map[string]string {
		var reply struct {
			Data struct {
				Groups []struct {
					File  string
					Rules []struct{ Alerts []firingAlert }
				}
			}
		}
		readJSON(t, p.url+"/api/v1/rules", &reply)
		summaries := map[string]string{}
		for _, g := range reply.Data.Groups {
			for _, a := range g.Rules[0].Alerts {
				summaries[filepath.Base(g.File)+" "+a.Labels["team"]] = a.Annotations.Summary
			}
		}
		return summaries
	})
}

// Alertmanager is real. Slack is a receiver that keeps what it is sent.
func TestAlertsGoStraightToAlertmanagerAndOnToSlack(t *testing.T) {
	t.Parallel()
	type attachment struct{ Title, Text string }
	slack := startReceiver[struct{ Attachments []attachment }](t)
	timestamp := regexp.MustCompile(`[\d-]+T[\d:]+Z`)
	posted := func() (all []attachment) {
		for _, m := range slack.received() {
			for _, a := range m.Attachments {
				all = append(all, attachment{a.Title, timestamp.ReplaceAllString(strings.TrimSpace(a.Text), "TIME")})
			}
		}
		return all
	}
	type slackConfig struct {
		URL          string `yaml:"api_url"`
		SendResolved bool   `yaml:"send_resolved"`
	}
	config, addr := readYAML(t, "alertmanager/alertmanager.yml"), freeAddr(t)
	config.set("0s", "route", "group_wait")
	config.set("1s", "route", "group_interval")
	config.add("slack_configs", []slackConfig{{slack.url, true}}, "receivers")
	for _, file := range config.find("templates").Content {
		file.Value = absolute(t, filepath.Join("alertmanager", file.Value))
	}
	storage := t.TempDir()
	start := func() *process {
		p := startProcess(t, tool(t, "alertmanager"), "--config.file="+config.write(), "--storage.path="+storage, "--web.listen-address="+addr, "--cluster.listen-address=")
		p.await(t, "http://"+addr+"/-/ready", "")
		return p
	}
	active := func() (labels []map[string]string) {
		var alerts []firingAlert
		readJSON(t, "http://"+addr+"/api/v2/alerts", &alerts)
		for _, a := range alerts {
			labels = append(labels, a.Labels)
		}
		return labels
	}
	alertmanager := start()

	d, clone, where := newTeamIncident(t)
	d.start(t, append(configured(t, twoTeams+"notify: [{match: {team: ui}, url: %q, format: alertmanager}]", clone, "http://"+addr),
		"--external-url", "https://bench.example.com")...)
	labels := []map[string]string{{"alertname": "BenchmarkRegression", "severity": "warning", "suite": "engine", "incident_id": "i1", "team": "ui"}}
	eventuallyEqual(t, "the alert", labels, active)
	track := cmpopts.AcyclicTransformer("track", func(a attachment) [2]string {
		text, _, _ := strings.Cut(a.Text, "/tracks/")
		return [2]string{a.Title, text}
	})
	title := "engine: 2 workloads" + strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(where)
	eventuallyEqual(t, "the message", []attachment{{title, "```layout 200 ms → 600 ms (+200.0%); '&lt;!here&gt;' 200 ms → 400 ms (+100.0%)```\n" +
		"<https://bench.example.com/incidents/i1|Triage> <https://bench.example.com/tracks/"}}, posted, track)

	// A restart makes Alertmanager forget. The signal spares the test the minute until the next reminder.
	alertmanager.terminate(t)
	start()
	if got := active(); got != nil {
		t.Fatalf("after a restart, Alertmanager has %v", got)
	}
	if err := d.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	eventuallyEqual(t, "the reminder", labels, active)

	expectPost := func(want attachment) {
		t.Helper()
		eventually(t, want.Title, func() error {
			if got := posted(); !slices.Contains(got, want) {
				return fmt.Errorf("got %q, want %q", got, want)
			}
			return nil
		})
	}
	d.expectExit(t, 0, "ack", "i1", "--by", "first", "--note", "safety")
	expectPost(attachment{"Resolved: " + title, "```acknowledged by first at TIME: \"safety\"```"})
	eventuallyEqual(t, "no alert", nil, active)
	d.expectExit(t, 0, "reopen", "i1")
	eventuallyEqual(t, "the alert again", labels, active)

	d.expectExit(t, 1, "test-notify", "--label", "team=gpu")
	d.expectExit(t, 0, "test-notify")
	expectPost(attachment{"benchtail: this is a test", "```It was sent by \"benchtail test-notify\". Nothing is wrong.```"})
}
