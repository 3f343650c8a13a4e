package daemon

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/series"
)

// channels is a receiver that keeps messages by their path, and a file of settings that may name it as URL.
type channels struct {
	*project
	url, file string
	hangups   chan os.Signal
	lock      sync.Mutex
	got       map[string][]string
}

func newChannels(p *project) *channels {
	c := &channels{project: p, file: filepath.Join(p.TempDir(), "benchtail.yml"), hangups: make(chan os.Signal), got: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m struct{ Text string }
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil || strings.HasPrefix(r.URL.Path, "/gone") {
			http.Error(w, "Cannot POST "+r.URL.Path, http.StatusNotFound)
			return
		}
		c.lock.Lock()
		defer c.lock.Unlock()
		c.got[r.URL.Path] = append(c.got[r.URL.Path], m.Text)
	}))
	p.Cleanup(server.Close)
	c.url = server.URL
	must(p.T, os.WriteFile(c.file, nil, 0o600))
	p.with(func(o *Options) {
		loaded, err := config.Load(c.file)
		must(p.T, err)
		o.Webhooks, o.ConfigFile, o.Reload, o.Config.Notify, o.Config.Detection = nil, c.file, c.hangups, loaded.Notify, loaded.Detection
	})
	return c
}

func (c *channels) reload(text string) {
	must(c.T, os.WriteFile(c.file, []byte(strings.ReplaceAll(text, "URL", c.url)), 0o600))
	// The second is taken only once the first has been done.
	c.hangups <- syscall.SIGHUP
	c.hangups <- syscall.SIGHUP
}

// expect checks that a path has had one message for each text, which it contains.
func (c *channels) expect(path string, texts ...string) {
	c.Helper()
	c.sent()
	c.lock.Lock()
	defer c.lock.Unlock()
	if !slices.EqualFunc(c.got[path], texts, strings.Contains) {
		c.Fatalf("%s got %q, want %q", path, c.got[path], texts)
	}
}

func (c *channels) decide(target, state, note string) {
	c.Helper()
	_, err := c.Decide(c.Context(), api.Decision{Target: target, State: state, Note: note, By: "first"})
	must(c.T, err)
}

const (
	teams = "detection: [{workload: BenchmarkA-8, alert_labels: {team: a}}, {workload: 'Benchmark[BC]-8', alert_labels: {team: b}}]\n"
	toA   = "{match: {team: a}, url: URL/a}"
	toB   = "{match: {team: b, alertname: Benchmark.*}, url: URL/b}"
)

// threeSlower makes A, B and C slower from commit 30 on.
func threeSlower(i int) setup {
	if i < 30 {
		return setup{}
	}
	return setup{}.times(2, 1.5, 1.3, 1)
}

func TestAnIncidentReachesEachTeamWithItsOwnWorkloadsAndSaysWhyItEnds(t *testing.T) {
	c := newChannels(newProject(t))
	c.reload(teams + "notify: [" + toA + ", " + toB + ", {match: {suite: other}, url: URL/other}]")
	commits := c.commit("main", nil, 44)
	c.pushAll(commits[:36], 0, 99, threeSlower)
	where := fmt.Sprintf(" got worse in %.9s..%.9s (Change 30, by t)\n", commits[29].hash, commits[30].hash)
	a, b := "s: 1 workload"+where+"example.com/p BenchmarkA-8", "s: 2 workloads"+where+"example.com/p BenchmarkB-8"
	c.expect("/a", a)
	c.expect("/b", b)
	c.expectCount(series.AlertInfo+`{summary=~"s: 3 workloads.*"}`, time.Time{}, 2)

	// Neither a restart, nor another order of entries, nor new labels repeat an alert.
	c.restart()
	c.reload("detection: [{alert_labels: {team: b}}]\nnotify: [" + toB + ", " + toA + "]")
	c.expect("/a", a)
	c.expect("/b", b)
	c.reload(teams + "notify: [" + toB + ", " + toA + "]")

	step := c.steps(func(s api.Step) bool { return s.Workload == "BenchmarkA-8" })[0].ID
	c.decide(step, series.StateDismissed, "a busy runner")
	dismissed := "Resolved: s: 1 workload" + where + "dismissed by first at "
	c.expect("/a", a, dismissed)
	c.expect("/b", b)
	// Released rules may read the incident's text from the alert that has ended.
	c.expectCount(series.AlertInfo+`{description=~".*; 1 no longer open"}`, time.Time{}, 2)
	c.decide(step, series.StateOpen, "")
	c.expect("/a", a, dismissed, a)
	c.expectCount(series.IncidentOpenSteps, time.Time{}, 2)

	c.pushAll(commits, 36, 99, func(int) setup { return setup{}.times(2, 1, 1, 1) })
	c.expect("/b", b, fmt.Sprintf("recovered in %.9s..%.9s (Change 36, by t)", commits[35].hash, commits[36].hash))
	c.expect("/a", a, dismissed, a)
	c.expect("/other")
}

func TestAnAlertThatReachesNoOneIsAFaultUntilItDoes(t *testing.T) {
	c := newChannels(newProject(t))
	c.reload(teams)
	c.pushAll(c.commit("main", nil, 36), 0, 99, threeSlower)
	findings, err := c.Doctor(t.Context())
	if must(t, err); !slices.ContainsFunc(findings, func(f api.Finding) bool {
		return f.Verdict == api.FindingNote && strings.Contains(f.Detail, "no destination gets 2 alerts")
	}) {
		t.Errorf("with no destination, the doctor finds %+v", findings)
	}

	c.reload(teams + "notify: [" + toA + "]")
	c.expectFault("alerts", "no destination gets 1 alert")
	c.expect("/a", "1 workload")

	// What waits for a wrong URL goes to the right one, once, and the wrong one's secret shows nowhere.
	c.reload(teams + "notify: [" + toA + ", {match: {team: b}, url: URL/gone/hunter2hunter2}]")
	c.expectFault("notify team=b", "404")
	c.expectText("/status", "!hunter2")
	c.expectText("/metrics", "!hunter2")
	must(t, os.WriteFile(filepath.Join(filepath.Dir(c.file), "hook"), []byte(c.url+"/b\n"), 0o600))
	c.reload(teams + "notify: [" + toA + ", {match: {team: b}, url_file: hook, format: slack}]")
	c.expect("/b", "2 workloads")
	c.expect("/a", "1 workload")
	c.expectCount(series.CheckFailing+" == 1", time.Time{}, 0)
}

func TestANamedDestinationKeepsItsQueueWhereverItStandsAndWhateverItMatches(t *testing.T) {
	c := newChannels(newProject(t))
	const two = "{name: one, url: URL/one}, {name: two, url: URL/two}]"
	c.reload("notify: [" + two)
	c.pushAll(c.commit("main", nil, 36), 0, 99, threeSlower)
	c.expect("/two", "3 workloads")
	c.reload("notify: [{name: new, url: URL/new}, " + two)
	for _, path := range []string{"/new", "/one", "/two"} {
		c.expect(path, "3 workloads")
	}

	c.reload("notify: [{name: one, match: {alertname: BenchmarkOverBudget}, url: URL/gone}]")
	c.decide("i1", series.StateAcknowledged, "")
	c.reload("notify: [{name: one, match: {suite: s}, url: URL/one}]")
	c.expect("/one", "3 workloads", "Resolved")
}

func TestWhatWaitsForADestinationThatIsGoneIsDropped(t *testing.T) {
	c := newChannels(newProject(t))
	c.reload("notify: [{match: {alertname: BenchmarkRegression}, url: URL/gone}]")
	c.pushAll(c.commit("main", nil, 36), 0, 99, threeSlower)
	c.reload("notify: [{match: {alertname: 'Benchmark.*'}, url: URL/wide}]")
	c.expect("/wide", "3 workloads")
	// It never got the message, so it is told if it returns.
	c.reload("notify: [{match: {alertname: BenchmarkRegression}, url: URL/back}]")
	c.expect("/back", "3 workloads")
}

func TestAnAlertThatFiresAtAnUpgradeKeepsItsLabelsWhateverItsTeam(t *testing.T) {
	p := newProject(t, withoutClone, func(c *config.Config) {
		c.Alerts.MaxAge.Duration = forAges
		c.Detection = []config.Policy{{AlertLabels: map[string]string{"team": "new"}}}
	})
	p.stop()
	p.data = t.TempDir()
	unpackLedger(t, firingLedger, p.data)
	p.restart()
	p.judge()
	p.expectCount(series.IncidentOpenSteps+`{team=""} > 0`, time.Time{}, 2)
	p.expectCount(series.IncidentOpenSteps+`{team="new"}`, time.Time{}, 0)
	p.expectNoAlert(series.AlertBudget, series.AlertVanished)
}
