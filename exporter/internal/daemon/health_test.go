package daemon

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/series"
)

// with restarts the daemon with further options.
func (p *project) with(change func(*Options)) {
	before := p.options
	p.options = func(o *Options) {
		before(o)
		change(o)
	}
	p.restart()
}

// expectFault waits for a check to fail, and then for the gauge, the page and the doctor to agree.
func (p *project) expectFault(subject, cause string) {
	p.Helper()
	await(p.T, p.Client, series.CheckFailing+`{subject="`+subject+`"} == 1`)
	p.expectText("/status", cause, "What to do")
	findings, err := p.Doctor(p.Context())
	if must(p.T, err); !slices.ContainsFunc(findings, func(f api.Finding) bool {
		return f.Subject == subject && f.Verdict == api.FindingFault && f.Advice != "" && !strings.Contains(f.Detail, "%!")
	}) {
		p.Errorf("the doctor finds %+v", findings)
	}
}

func TestARefusingWebhookIsAFaultAndHoldsUpNoOther(t *testing.T) {
	p := newProject(t)
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no such channel", http.StatusNotFound) }))
	t.Cleanup(refusing.Close)
	p.with(func(o *Options) {
		o.Webhooks = append(o.Webhooks, &url.URL{Scheme: "http", Host: refusing.Listener.Addr().String()})
	})
	p.expectCount(series.CheckFailing+" == 1", time.Time{}, 0)
	p.pushAll(p.commit("main", nil, 35), 0, 99, func(i int) setup { return setup{}.slower(i >= 30) })
	p.expectFault("webhook 2", "no such channel")
	for received := 0; received == 0; <-time.After(10 * time.Millisecond) {
		p.mu.Lock()
		received = len(p.messages)
		p.mu.Unlock()
	}
}

func TestAMissingDropFolderIsAFault(t *testing.T) {
	p := newProject(t, func(c *config.Config) { c.Tail.RescanInterval.Duration = 50 * time.Millisecond })
	must(t, os.Remove(p.drops))
	p.expectFault("drop folder", filepath.Base(p.drops))
}

func TestASinkThatWasNeverReachedSaysSo(t *testing.T) {
	p := newProject(t)
	// It hangs up on every request, and keeps its port from being taken by another test.
	away := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	address := &url.URL{Scheme: "http", Host: away.Listener.Addr().String()}
	t.Cleanup(away.Close)
	p.with(func(o *Options) {
		o.Config.Sinks = []config.Sink{{Kind: config.Prometheus, URL: config.URL{Value: address}}}
	})
	p.expectFault("sink prometheus", "it is unreachable")
}

func TestADaemonWhoseLedgerIsGoneIsNotReady(t *testing.T) {
	p := newProject(t)
	must(t, os.Remove(filepath.Join(p.data, "ledger.db")))
	p.expectFault("ledger", "are gone")
	reply, err := http.Get(p.Server.String() + "/-/ready")
	must(t, err)
	if reply.Body.Close(); reply.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("got %s", reply.Status)
	}
}

func TestAReloadAppliesAGoodFileAndKeepsTheOldOneForABadOne(t *testing.T) {
	p, hangups := newProject(t), make(chan os.Signal)
	file := filepath.Join(t.TempDir(), "benchtail.yml")
	reload := func(text string) {
		must(t, os.WriteFile(file, []byte(text), 0o600))
		// The second is taken only once the first has been done.
		hangups <- syscall.SIGHUP
		hangups <- syscall.SIGHUP
	}
	must(t, os.WriteFile(file, nil, 0o600))
	p.with(func(o *Options) { o.ConfigFile, o.Reload = file, hangups })
	commits := p.commit("main", nil, 36)
	p.pushAll(commits[:35], 0, 99, func(i int) setup { return setup{}.slower(i >= 30) })
	p.expectOneAlert(commits[30])

	reload("detection: [{workload: BenchmarkA-8, ignore: true}]\nrules: [{action: drop, workload: BenchmarkD-8}]")
	if p.judge(); len(p.steps(anyStep)) > 0 {
		t.Errorf("got %s", p.describeSteps())
	}
	reload("detection: [{ignor: true}]")
	p.expectFault("configuration", "field ignor not found")
	p.pushAll(commits, 35, 35, func(int) setup { return setup{}.slower(true) })
	p.expectCount(`last_over_time(bench_result_seconds{commit="`+commits[35].hash+`"}[9d])`, time.Time{}, 3)
	if len(p.steps(anyStep)) > 0 {
		t.Errorf("got %s", p.describeSteps())
	}
	reload("")
	p.expectCount(series.CheckFailing+" == 1", time.Time{}, 0)
}

func TestEachNewRejectionIsNews(t *testing.T) {
	p := newProject(t, func(c *config.Config) { c.Tail.IncompleteTimeout.Duration = time.Millisecond })
	for i, name := range []string{"z.json", "a.json"} {
		must(t, os.WriteFile(filepath.Join(p.drops, name), []byte(`{"context": {}, "benchmarks": [{"name": "x", "real_time": }]}`), 0o600))
		await(t, p.Client, series.RejectedFileInfo+`{file="`+name+`"}`)
		p.judge()
		if p.judge(); len(p.sent()) != i+1 || !strings.HasPrefix(p.sent()[i].Description, name) {
			t.Errorf("got %+v", p.sent())
		}
	}
}

func TestASuiteWithNoRhythmIsSilentAfterWhatIsExpected(t *testing.T) {
	p := newProject(t, func(c *config.Config) {
		c.Detection = []config.Policy{{ExpectEvery: &config.Duration{Duration: time.Millisecond}}}
	})
	p.pushAll(p.commit("main", nil, 1), 0, 0, func(int) setup { return setup{} })
	if sent := p.sent(); len(sent) == 0 || sent[len(sent)-1].Alert != series.AlertSilent || sent[len(sent)-1].Status != "firing" {
		t.Errorf("got %+v", sent)
	}
}

func TestAStrayFileIsListedQuietly(t *testing.T) {
	p := newProject(t, func(c *config.Config) { c.Tail.IncompleteTimeout.Duration = time.Millisecond })
	must(t, os.WriteFile(filepath.Join(p.drops, "README.md"), []byte("# Results\n\nThe nightly job writes here.\n"), 0o600))
	p.restart() // It is ready once it has read the folder.
	p.expectText("/status", "Other files", "README.md", "No file in the drop folder has been rejected")
	runs, err := p.Runs(p.Context(), 0)
	if must(t, err); !slices.Equal(runs.Stray, []string{"README.md"}) || len(runs.Rejected)+len(p.sent()) > 0 {
		t.Errorf("got %+v and the alerts %+v", runs, p.sent())
	}
}
