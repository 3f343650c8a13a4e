package daemon

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/series"
)

// A project is a git repository with four Go benchmarks, A to D, and a daemon that watches them.
type project struct {
	*testing.T
	api.Client
	repo, drops, data string
	options           func(*Options)
	stop              func()
	random            *rand.Rand
	// clock is the time of the last commit. They are a minute apart, and began two days ago.
	clock time.Time

	mu       sync.Mutex
	messages []message
}

// A message is what the webhook is sent.
type message struct {
	Status, Alert, Summary, Description string
	Labels                              map[string]string
	TriageURL                           string `json:"triage_url"`
}

func newProject(t *testing.T, changes ...func(*config.Config)) *project {
	t.Parallel()
	p := &project{T: t, repo: t.TempDir(), drops: t.TempDir(), data: t.TempDir(), random: rand.New(rand.NewPCG(1, 1)), clock: time.Now().Add(-48 * time.Hour).Truncate(time.Second)}
	p.git("", "init", "-b", "main")
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m message
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
			t.Error(err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.messages = append(p.messages, m)
	}))
	t.Cleanup(receiver.Close)
	p.options = func(o *Options) {
		o.Webhooks, o.Config.Repositories = []*url.URL{{Scheme: "http", Host: receiver.Listener.Addr().String()}}, []config.Repository{{Path: p.repo}}
		for _, change := range changes {
			change(&o.Config)
		}
	}
	p.Client, p.stop = start(t, p.drops, p.data, p.options)
	return p
}

func withoutClone(c *config.Config) { c.Repositories = nil }

func (p *project) restart() {
	p.stop()
	p.Client, p.stop = start(p.T, p.drops, p.data, p.options)
}

func (p *project) git(input string, args ...string) string {
	p.Helper()
	cmd := exec.Command("git", append([]string{"-C", p.repo}, args...)...)
	cmd.Stdin, cmd.Env = strings.NewReader(input), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

type commit struct {
	hash, branch string
	time         time.Time
}

// commit returns the commits of base followed by n new ones, which it force pushes to a branch.
func (p *project) commit(branch string, base []commit, n int) []commit {
	var script strings.Builder
	commits := slices.Clone(base)
	for i := range n {
		p.clock = p.clock.Add(time.Minute)
		fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter t <t@example.com> %d +0000\ndata <<E\nChange %d\nE\n", branch, p.clock.Unix(), len(commits))
		if i == 0 && len(base) > 0 {
			fmt.Fprintf(&script, "from %s\n", base[len(base)-1].hash)
		}
		commits = append(commits, commit{branch: branch, time: p.clock})
	}
	p.git(script.String(), "fast-import", "--quiet", "--force")
	for i, hash := range strings.Fields(p.git("", "rev-list", "--reverse", branch)) {
		commits[i].hash = hash
	}
	return commits
}

// A setup says how a commit is measured.
type setup struct {
	branch, toolchain, machine, tag string
	processors                      int
	// factors scale the times of the benchmarks: 0 is 1, and below that it is left out.
	factors [4]float64
	// noise is relative, and 0.5% if it is 0.
	noise float64
}

// slower returns a setup in which benchmark A takes half as long again, if a condition holds.
func (s setup) slower(condition bool) setup {
	if condition {
		s.factors[0] = 1.5 * cmp.Or(s.factors[0], 1)
	}
	return s
}

// times returns a setup in which each benchmark's time is multiplied.
func (s setup) times(factors ...float64) setup {
	for i := range s.factors {
		s.factors[i] = cmp.Or(s.factors[i], 1) * factors[i%len(factors)]
	}
	return s
}

// output is that of go test.
func (p *project) output(s setup) string {
	text := "goos: linux\npkg: example.com/p\n"
	for i, factor := range s.factors {
		if factor >= 0 {
			text += fmt.Sprintf("Benchmark%c-%d 1000 %.2f ns/op\n", 'A'+i, cmp.Or(s.processors, 8), 1000*cmp.Or(factor, 1)*(1+cmp.Or(s.noise, 0.005)*p.random.NormFloat64()))
		}
	}
	return text + "PASS\n"
}

func (p *project) push(c commit, s setup) {
	p.Helper()
	labels := url.Values{
		"suite": {"s"}, "commit": {c.hash}, "time": {c.time.Format(time.RFC3339)}, "branch": {cmp.Or(s.branch, c.branch)},
		"toolchain": {s.toolchain}, "machine": {cmp.Or(s.machine, "m1")}, "tag": {s.tag},
	}
	_, err := p.Upload(p.Context(), labels, []byte(p.output(s)))
	must(p.T, err)
}

// pushAll pushes commits from an index on. From the index judgedFrom, it has each judged before the next.
func (p *project) pushAll(commits []commit, from, judgedFrom int, setupOf func(int) setup) {
	p.Helper()
	for i := from; i < len(commits); i++ {
		if p.push(commits[i], setupOf(i)); i >= judgedFrom || i == len(commits)-1 {
			p.judge()
		}
	}
}

// judge returns once steps and alerts follow all that has been pushed. A decision waits for that, even on nothing.
func (p *project) judge() {
	p.Helper()
	if _, err := p.Decide(p.Context(), api.Decision{Target: "s0", State: series.StateDismissed}); err == nil || !strings.Contains(err.Error(), "names no step") {
		p.Fatalf("got the error %v", err)
	}
}

// count asks the ledger's file a question.
func (p *project) count(query string) (n int) {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(p.data, "ledger.db")+"?mode=ro&_pragma=busy_timeout(10000)")
	must(p.T, err)
	defer db.Close()
	must(p.T, db.QueryRow(query).Scan(&n))
	return n
}

// sent returns the messages of all alerts so far, but for those with the given names.
func (p *project) sent(except ...string) []message {
	for p.count(`SELECT count(*) FROM outbox`) > 0 {
		<-time.After(10 * time.Millisecond)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.messages), func(m message) bool { return slices.Contains(except, m.Alert) })
}

func (p *project) steps(wanted func(api.Step) bool) []api.Step {
	steps, err := p.Steps(p.Context(), true)
	must(p.T, err)
	return slices.DeleteFunc(steps, func(s api.Step) bool { return !wanted(s) })
}

func anyStep(api.Step) bool { return true }

func pages(s api.Step) bool { return s.Alerting && s.Verdict == series.VerdictRegression }

// expectOneAlert checks that a regression of benchmark A alerts at a commit, and that no other ever has.
func (p *project) expectOneAlert(at commit, except ...string) api.Step {
	p.Helper()
	sent, steps := p.sent(except...), p.steps(pages)
	if len(sent) != 1 || sent[0].Alert != series.AlertRegression || len(steps) != 1 || steps[0].Commit != at.hash ||
		!strings.HasPrefix(steps[0].Workload, "BenchmarkA-") || steps[0].IncidentID != sent[0].Labels[series.IncidentID] {
		p.Fatalf("want one alert at %.9s, got %+v\nand the steps %s", at.hash, sent, p.describeSteps())
	}
	return steps[0]
}

func (p *project) expectNoAlert(except ...string) {
	p.Helper()
	if sent := p.sent(except...); len(sent) > 0 {
		p.Fatalf("got %+v\nand the steps %s", sent, p.describeSteps())
	}
}

func (p *project) describeSteps() (text string) {
	for _, s := range p.steps(anyStep) {
		text += fmt.Sprintf("\n%s %s %s %s %s %.9s..%.9s %v %.4g to %.4g alerting=%v %s", s.ID, s.IncidentID, s.Branch, s.Workload, s.Verdict+" "+s.State,
			s.BaseCommit, s.Commit, s.Commits, s.Before, s.After, s.Alerting, s.Advice)
	}
	return text
}

func (p *project) get(path string) string {
	p.Helper()
	reply, err := http.Get(p.Server.String() + path)
	must(p.T, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if must(p.T, err); reply.StatusCode != http.StatusOK {
		p.Fatalf("%s: %s\n%s", path, reply.Status, body)
	}
	return string(body)
}

// expectText checks that a reply has each text, or lacks it where that begins with "!".
func (p *project) expectText(path string, texts ...string) {
	p.Helper()
	body := p.get(path)
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(body, text) == absent {
			p.Errorf("%s has %q: %v\n%.6000s", path, text, absent, body[max(strings.Index(body, "<main"), strings.Index(body, "# HELP bench_"), 0):])
		}
	}
}

// expectCount checks how many series a query gives at a time, which is now if it is zero.
func (p *project) expectCount(expr string, at time.Time, want int) {
	p.Helper()
	reply, err := p.Query(p.Context(), expr, cmp.Or(at, time.Now()).Format(time.RFC3339Nano))
	must(p.T, err)
	var found []json.RawMessage
	if must(p.T, json.Unmarshal(reply.Data.Result, &found)); len(found) != want {
		p.Errorf("%s gives %s, want %d series", expr, reply.Data.Result, want)
	}
}
