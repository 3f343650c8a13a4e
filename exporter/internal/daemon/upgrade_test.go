package daemon

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/series"
)

// The ledger of this name was left by a build of commit 9c1ccea while alerts were
// firing. The JSON file beside it has what that build answered.
const firingLedger = "1-firing"

var releaseBinary = flag.String("release", "", "write the ledger with firing alerts, using this `binary`")

// forAges keeps the ledger's results recent, whenever the test runs.
const forAges = 100 * 365 * 24 * time.Hour

// answers are what an upgrade must not change.
type answers struct {
	Steps []api.Step
	// Alerts are the lines of /metrics that rules fire on, and Results the sum of each track.
	Alerts  []string
	Results json.RawMessage
}

func (p *project) answers() (a answers) {
	a.Steps = p.steps(anyStep)
	for line := range strings.Lines(p.get("/metrics")) {
		for _, family := range []string{series.IncidentOpenSteps, series.OverBudgetTracks, series.VanishedWorkloads} {
			if strings.HasPrefix(line, family) && !strings.HasSuffix(line, " 0\n") {
				a.Alerts = append(a.Alerts, line)
			}
		}
	}
	slices.Sort(a.Alerts)
	reply, err := p.Query(p.Context(), `sort_desc(sum_over_time(bench_track_seconds[100y]))`, "")
	must(p.T, err)
	a.Results = reply.Data.Result
	return a
}

// writeFiringLedger has a regression, a new toolchain, a budget and a vanished workload
// that fire, a decision, a second branch, and a pull request with a measure of its own.
func writeFiringLedger(p *project) {
	p.stop()
	p.data, p.clock = p.TempDir(), storedStart
	settings := filepath.Join(p.TempDir(), "config.yml")
	must(p.T, os.WriteFile(settings, fmt.Appendf(nil, "alerts: {max_age: %v}\ndetection: [{measure: time, budget: 1.4e-6}]", forAges), 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(p.T, err)
	must(p.T, free.Close())
	p.Server = &url.URL{Scheme: "http", Host: free.Addr().String()}
	release := exec.CommandContext(p.Context(), *releaseBinary, "serve", "--drops", p.drops, "--data", p.data, "--listen", p.Server.Host, "--config", settings)
	must(p.T, release.Start())
	for _, err := p.Runs(p.Context(), 0); err != nil; _, err = p.Runs(p.Context(), 0) {
		<-time.After(20 * time.Millisecond)
	}

	main := p.commit("main", nil, 60)
	for i, c := range main {
		s := setup{toolchain: fmt.Sprint("go", 1+i/40), factors: [4]float64{1, 1 + 0.2*float64(i/30), 1 + 0.3*float64(i/40), 1 - 2*float64(i/55)}}
		p.push(c, s.slower(i >= 20))
	}
	for _, c := range p.commit("release", main[:15], 8)[15:] {
		p.push(c, setup{toolchain: "go1"})
	}
	_, err = p.Upload(p.Context(), url.Values{"suite": {"s"}, "branch": {"pr/1"}}, []byte("w,better=lower score=1\n"))
	must(p.T, err)
	await(p.T, p.Client, `count(bench_alert_info) == 5 and on () bench_baseline_seconds{branch="release"}`)
	_, err = p.Decide(p.Context(), api.Decision{Target: main[30].hash, State: series.StateAcknowledged, Note: storedNote})
	must(p.T, err)

	text, err := json.MarshalIndent(p.answers(), "", "  ")
	must(p.T, err)
	must(p.T, release.Process.Signal(os.Interrupt))
	must(p.T, release.Wait())
	packLedger(p.T, p.data, firingLedger)
	must(p.T, os.WriteFile(filepath.Join(storedLedgers, firingLedger+".json"), text, 0o600))
}

func TestAlertsThatFiredBeforeAnUpgradeNeitherRepeatNorEnd(t *testing.T) {
	p := newProject(t, withoutClone, func(c *config.Config) {
		c.Alerts.MaxAge.Duration, c.Retention.PullRequests.Duration = forAges, 0
		must(t, yaml.Unmarshal([]byte("[{measure: time, budget: 1.4e-6}]"), &c.Detection))
	})
	if *releaseBinary != "" {
		writeFiringLedger(p)
	}
	p.stop()
	p.data = t.TempDir()
	unpackLedger(t, firingLedger, p.data)
	p.restart()
	p.judge()

	var want answers
	text, err := os.ReadFile(filepath.Join(storedLedgers, firingLedger+".json"))
	must(t, err)
	must(t, json.Unmarshal(text, &want))
	want.Results, err = json.Marshal(want.Results)
	must(t, err)
	// A level now takes in the results of the next toolchain, and advice is new.
	if diff := cmp.Diff(want, p.answers(), cmpopts.EquateApprox(0.005, 0), cmpopts.IgnoreFields(api.Step{}, "Cost", "IncidentCost", "WhyNot", "Advice", "Decisions"), cmp.Transformer("values", withoutTimes)); diff != "" || len(want.Alerts) != 4 {
		t.Errorf("(-release +now):\n%s", diff)
	}
	p.expectNoAlert()

	_, err = p.Decide(t.Context(), api.Decision{Target: want.Steps[0].IncidentID, State: series.StateAcknowledged})
	if must(t, err); len(p.sent()) != 1 || p.sent()[0].Status != "resolved" || !strings.Contains(p.sent()[0].Summary, "1 workload got worse") {
		t.Errorf("a decision gave %+v", p.sent())
	}
	if files, err := p.Upload(t.Context(), url.Values{"suite": {"s"}}, []byte("w,better=higher score=1\n")); err != nil || files[0].Cause != "" {
		t.Errorf("what only a pull request had fixed gave %+v and the error %v", files, err)
	}
}

var evaluationTime = regexp.MustCompile(`"value":\[[\d.]+,`)

func withoutTimes(vector json.RawMessage) string {
	return evaluationTime.ReplaceAllString(string(vector), "")
}
