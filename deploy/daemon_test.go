package deploy_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/series"
)

// buildDir holds the binary, which outlives any one test.
var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "benchtail-build"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(buildDir)
	// The race detector otherwise makes each daemon and command linger for a second.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

// A build returns the path of a binary, which it compiles on the first call.
type build func() (string, error)

func newBuild(name string, flags ...string) build {
	return sync.OnceValues(func() (string, error) {
		path := filepath.Join(buildDir, name, "benchtail")
		cmd := exec.Command("go", slices.Concat([]string{"build"}, flags, []string{"-buildvcs=false", "-o", path, "../cmd/benchtail"})...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
		return path, nil
	})
}

// plainBuild is for tests that would be slow under the race detector.
var plainBuild = newBuild("plain")

// testedBuild uses the same compiler flags as the tests, so it detects races if
// they do, and reuses their compiled packages.
var testedBuild = func() build {
	var flags []string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "-race" || s.Key == "-gcflags" {
				flags = append(flags, s.Key+"="+s.Value)
			}
		}
	}
	if flags == nil {
		return plainBuild
	}
	return newBuild("tested", flags...)
}()

// A daemon is "benchtail serve". It keeps its address and folders over a restart.
type daemon struct {
	*process
	endpoint
	binary, addr, drops, data string
}

// newDaemon returns a daemon, not yet started, that has the race detector on if
// the tests do.
func newDaemon(t *testing.T) *daemon {
	t.Helper()
	return testedBuild.newDaemon(t)
}

func (b build) newDaemon(t *testing.T) *daemon {
	t.Helper()
	binary, err := b()
	if err != nil {
		t.Fatal(err)
	}
	addr := freeAddr(t)
	return &daemon{
		endpoint: endpoint{"benchtail", "http://" + addr},
		binary:   binary, addr: addr, drops: t.TempDir(), data: t.TempDir(),
	}
}

// start returns once the daemon has read the files that are already there.
func (d *daemon) start(t *testing.T, flags ...string) {
	t.Helper()
	p := startProcess(t, d.binary, append([]string{"serve", "--drops", d.drops, "--data", d.data, "--listen", d.addr}, flags...)...)
	d.process = p
	p.await(t, d.url+"/-/ready", "")
	t.Cleanup(func() {
		if !p.killed {
			p.terminate(t) // A data race shows in the exit status.
		}
	})
}

// command runs a subcommand against the daemon.
func (d *daemon) command(t *testing.T, args ...string) (output string, status int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, d.binary, append(args, "--server", d.url)...)
	out, err := cmd.CombinedOutput()
	if err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Exited()) {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	rejectFormatErrors(t, string(out))
	return string(out), cmd.ProcessState.ExitCode()
}

func (d *daemon) expectExit(t *testing.T, want int, args ...string) (output string) {
	t.Helper()
	output, status := d.command(t, args...)
	if status != want {
		t.Fatalf("%q ended with status %d, want %d:\n%s", args, status, want, output)
	}
	return output
}

// configured returns the flags that give a daemon a file of settings.
func configured(t *testing.T, format string, args ...any) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "benchtail.yml")
	writeFile(t, path, fmt.Appendf(nil, format, args...))
	return []string{"--config", path}
}

// shortQuietPeriod is a quiet period short enough not to slow the tests down.
const shortQuietPeriod = 100 * time.Millisecond

// sendingTo returns the flags for a daemon that pushes to p after the given quiet
// period, and that treats a test's whole history as recent enough to alert on.
func sendingTo(t *testing.T, p *prometheus, quiet time.Duration) []string {
	t.Helper()
	return append(configured(t, "sending: {quiet_period: %v, verify_after: 2s}\nalerts: {max_age: 8760h}\n", quiet), "--prometheus", p.url)
}

// metric returns the sum of a family on /metrics, which must have it.
func (d *daemon) metric(t *testing.T, name string) int {
	t.Helper()
	var page []byte
	// The daemon refuses a scrape while too many others are under way.
	eventuallyEqual(t, "the status of /metrics", http.StatusOK, func() (status int) {
		if status, page = d.request(t, http.MethodGet, "/metrics", nil); status != http.StatusOK && status != http.StatusServiceUnavailable {
			t.Fatalf("/metrics answered %d: %s", status, page)
		}
		return status
	})
	sum, found := 0.0, false
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
			fields := strings.Fields(line)
			sum, found = sum+parseFloat(t, fields[len(fields)-1]), true
		}
	}
	if !found {
		t.Fatalf("/metrics has no %s", name)
	}
	return int(sum)
}

func parseFloat(t *testing.T, s string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(s, 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func (d *daemon) expectMetric(t *testing.T, name string, want int) {
	t.Helper()
	if got := d.metric(t, name); got != want {
		t.Errorf("%s is %d, want %d", name, got, want)
	}
}

func (d *daemon) awaitMetric(t *testing.T, name string, want int) {
	t.Helper()
	eventuallyEqual(t, name, want, func() int { return d.metric(t, name) })
}

func (d *daemon) awaitMetricAbove(t *testing.T, name string, floor int) {
	t.Helper()
	eventually(t, name, func() error {
		if got := d.metric(t, name); got <= floor {
			return fmt.Errorf("it is %d, want more than %d", got, floor)
		}
		return nil
	})
}

// awaitSent waits until the ledger has the given number of runs, and all have been
// sent to the sink.
func (d *daemon) awaitSent(t *testing.T, runs int) {
	t.Helper()
	eventuallyEqual(t, "the number of runs", runs, func() int { return len(d.runs(t)) })
	d.awaitMetric(t, series.SinkPending, 0)
}

const runsRoute = "/api/benchtail/v1/runs"

// A listedRun is a run as the daemon's own API gives it.
type listedRun struct {
	ID      string    `json:"run_id"`
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Results int       `json:"results"`
}

func (d *daemon) runs(t *testing.T) []listedRun {
	t.Helper()
	var reply struct{ Runs []listedRun }
	d.get(t, runsRoute, &reply)
	return reply.Runs
}

// A listedStep is a step as the daemon's own API gives it.
type listedStep struct {
	ID         string `json:"step_id"`
	IncidentID string `json:"incident_id"`
	Workload   string `json:"workload"`
	Phase      string `json:"phase"`
	BaseCommit string `json:"base_commit"`
	Commit     string `json:"commit"`
	Verdict    string `json:"verdict"`
	State      string `json:"state"`
}

func (d *daemon) steps(t *testing.T) []listedStep {
	t.Helper()
	var reply struct{ Steps []listedStep }
	d.get(t, "/api/benchtail/v1/steps", &reply)
	slices.SortFunc(reply.Steps, func(a, b listedStep) int { return strings.Compare(a.Workload+a.Phase, b.Workload+b.Phase) })
	return reply.Steps
}
