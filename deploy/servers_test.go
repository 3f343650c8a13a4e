package deploy_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 90 * time.Second

// tool returns the absolute path of a program on the PATH or in .tools/bin.
// Without it the test is skipped, or fails under make test and in CI.
func tool(t *testing.T, name string) string {
	t.Helper()
	// Debian calls Alertmanager prometheus-alertmanager.
	for _, candidate := range []string{name, "prometheus-" + name, filepath.Join("..", ".tools", "bin", name)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return absolute(t, path)
		}
	}
	reason := name + ` is not on the PATH or in .tools/bin; "make servers" fetches it`
	if os.Getenv("BENCHTAIL_REQUIRE_SERVERS") == "true" || os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	skip(t, reason)
	return ""
}

// skip skips a test and says why, on the terminal too: without -v, go test
// hides all that a passing package prints.
func skip(t *testing.T, reason string) {
	t.Helper()
	if !testing.Verbose() {
		if tty, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			defer tty.Close()
			fmt.Fprintf(tty, "SKIP %s: %s\n", t.Name(), reason)
		}
	}
	t.Skip(reason)
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	abs, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return abs
}

var portsGiven atomic.Int32

// freeAddr returns a loopback host:port on which nothing listens. It lies below
// the ports that the system hands out, any of which could be taken again before
// a server starts or while it restarts.
func freeAddr(t *testing.T) string {
	t.Helper()
	const lowest, count = 20000, 12000
	var err error
	for range 100 {
		// The process id keeps two runs at once apart.
		addr := fmt.Sprint("127.0.0.1:", lowest+(os.Getpid()*997+int(portsGiven.Add(1)))%count)
		var l net.Listener
		if l, err = net.Listen("tcp", addr); err == nil {
			l.Close()
			return addr
		}
	}
	t.Fatal(err)
	return ""
}

// eventually polls cond until it returns nil, or fails with its last error.
func eventually(t *testing.T, what string, cond func() error) {
	t.Helper()
	deadline := time.After(patience)
	for {
		began := time.Now()
		err := cond()
		if err == nil {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("waited %v for %s: %v", patience, what, err)
		case <-time.After(max(50*time.Millisecond, 2*time.Since(began))): // A costly poll must not starve what it waits for.
		}
	}
}

// eventuallyEqual waits until get returns want.
func eventuallyEqual[T any](t *testing.T, what string, want T, get func() T, opts ...cmp.Option) {
	t.Helper()
	eventually(t, what, func() error {
		if diff := cmp.Diff(want, get(), opts...); diff != "" {
			return fmt.Errorf("(-want +got):\n%s", diff)
		}
		return nil
	})
}

// A process is a program that runs no longer than its test.
type process struct {
	cmd    *exec.Cmd
	log    string        // The file that takes both output streams.
	exited chan struct{} // Closed once err is set.
	err    error
	killed bool
}

// startProcess starts a program, kills it when the test ends, and prints its
// output if the test failed.
func startProcess(t *testing.T, path string, args ...string) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	p := &process{cmd: exec.Command(path, args...), log: log.Name(), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("output of %s:\n%s", p.cmd, p.output(t))
		}
	})
	return p
}

// stop sends a signal and returns how the process ended. One that outlasts
// the tests' patience is killed.
func (p *process) stop(sig os.Signal) error {
	_ = p.cmd.Process.Signal(sig) // It may have ended already.
	defer time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() }).Stop()
	<-p.exited
	return p.err
}

// output returns what the process has printed so far.
func (p *process) output(t *testing.T) string {
	t.Helper()
	return string(readFile(t, p.log))
}

func (p *process) kill() {
	p.killed = true
	_ = p.stop(os.Kill) // Being killed is the expected outcome.
}

// terminate stops the process as a service manager would, and expects status 0.
func (p *process) terminate(t *testing.T) {
	t.Helper()
	if err := p.stop(syscall.SIGTERM); err != nil {
		t.Errorf("%s after SIGTERM: %v", filepath.Base(p.cmd.Path), err)
	}
}

// await waits until url answers 200 with a body that holds want. It fails at
// once if the process ends.
func (p *process) await(t *testing.T, url, want string) {
	t.Helper()
	client := http.Client{Timeout: patience}
	eventually(t, url, func() error {
		select {
		case <-p.exited:
			t.Fatalf("%s ended early: %v", p.cmd.Path, p.cmd.ProcessState)
		default:
		}
		resp, err := client.Get(url)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		if err != nil {
			return err
		}
		if resp.StatusCode != http.StatusOK || !bytes.Contains(body, []byte(want)) {
			return fmt.Errorf("%s: %s", resp.Status, body)
		}
		return nil
	})
}

// A notification is what Alertmanager tells a webhook.
type notification struct {
	Status string            `json:"status"`
	Labels map[string]string `json:"commonLabels"`
	Text   alertText         `json:"commonAnnotations"`
}

// startAlertmanager runs Alertmanager as it is shipped, but with a webhook as
// its receiver. It returns its host:port and a way to see what it has sent.
func startAlertmanager(t *testing.T) (addr string, sent func() []notification) {
	t.Helper()
	path := tool(t, "alertmanager")
	receiver := startReceiver[notification](t)

	config := readYAML(t, "alertmanager/alertmanager.yml")
	config.set("1s", "route", "group_wait")
	config.set("1s", "route", "group_interval")
	type webhook struct {
		URL string `yaml:"url"`
	}
	config.add("webhook_configs", []webhook{{receiver.url}}, "receivers")

	addr = freeAddr(t)
	p := startProcess(t, path, composeFlags(t, "alertmanager",
		"--config.file="+config.write(),
		"--storage.path="+t.TempDir(),
		"--web.listen-address="+addr,
		"--cluster.listen-address=",
	)...)
	p.await(t, "http://"+addr+"/-/ready", "")
	return addr, receiver.received
}

// A prometheus is a server that keeps its address and data over a restart.
type prometheus struct {
	*process
	endpoint
	addr, data string
	// config may be edited before each start.
	config           document
	alertmanagerAddr string
}

// newPrometheus sets Prometheus up as it is shipped. It scrapes benchtailAddr,
// or itself if that is empty, and alerts alertmanagerAddr if there is one.
func newPrometheus(t *testing.T, benchtailAddr, alertmanagerAddr string) *prometheus {
	t.Helper()
	config := readYAML(t, "prometheus/prometheus.yml")
	config.set("1s", "global", "scrape_interval")
	config.set("1s", "global", "evaluation_interval")
	for _, file := range config.find("rule_files").Content {
		file.Value = absolute(t, filepath.Join("prometheus", file.Value))
	}
	addr := freeAddr(t)
	if benchtailAddr == "" {
		benchtailAddr = addr
	}
	config.set([]string{benchtailAddr}, "scrape_configs", "static_configs", "targets")
	if alertmanagerAddr == "" {
		config.set(nil, "alerting", "alertmanagers")
	} else {
		config.set([]string{alertmanagerAddr}, "alerting", "alertmanagers", "static_configs", "targets")
	}
	return &prometheus{
		endpoint: endpoint{"Prometheus", "http://" + addr},
		addr:     addr, data: t.TempDir(), config: config, alertmanagerAddr: alertmanagerAddr,
	}
}

func (p *prometheus) start(t *testing.T) {
	t.Helper()
	p.process = startProcess(t, tool(t, "prometheus"), composeFlags(t, "prometheus",
		"--config.file="+p.config.write(),
		"--storage.tsdb.path="+p.data,
		"--web.listen-address="+p.addr,
	)...)
	// A server in use holds samples of the present, if only of failed scrapes.
	// Without one it would take history as being in order.
	p.await(t, p.url+"/api/v1/query?query=up", `"up"`)
	if p.alertmanagerAddr != "" {
		// An alert that fires before this is not sent for another minute.
		p.await(t, p.url+"/api/v1/alertmanagers", p.alertmanagerAddr)
	}
}

func startPrometheus(t *testing.T, benchtailAddr, alertmanagerAddr string) *prometheus {
	t.Helper()
	p := newPrometheus(t, benchtailAddr, alertmanagerAddr)
	p.start(t)
	return p
}

// victoriaLatency is how far VictoriaMetrics keeps queries behind the present.
const victoriaLatency = 3 * time.Second

// startVictoriaMetrics starts one that scrapes benchtailAddr.
func startVictoriaMetrics(t *testing.T, benchtailAddr string) endpoint {
	t.Helper()
	addr := freeAddr(t)
	vm := endpoint{"VictoriaMetrics", "http://" + addr}
	startProcess(t, tool(t, "victoria-metrics"),
		"-httpListenAddr="+addr,
		"-storageDataPath="+t.TempDir(),
		"-retentionPeriod=10y",
		"-dedup.minScrapeInterval=1ms",
		"-promscrape.config="+newPrometheus(t, benchtailAddr, "").config.write(),
		"-promscrape.config.strictParse=false",
		"-search.latencyOffset="+victoriaLatency.String(),
	).await(t, vm.url+"/health", "")
	return vm
}

// startVMAlert runs a file of rules on a VictoriaMetrics that scrapes
// benchtailAddr, and returns that server.
func startVMAlert(t *testing.T, rules, benchtailAddr, alertmanagerAddr string) endpoint {
	t.Helper()
	vm, addr := startVictoriaMetrics(t, benchtailAddr), freeAddr(t)
	startProcess(t, tool(t, "vmalert"),
		"-httpListenAddr="+addr,
		"-rule="+absolute(t, rules),
		"-datasource.url="+vm.url,
		"-notifier.url=http://"+alertmanagerAddr,
		"-evaluationInterval=1s",
		// Else an alert would expire when a busy machine misses three evaluations.
		"-rule.resendDelay=1m",
	).await(t, "http://"+addr+"/health", "")
	return vm
}

// composeFlags returns the flags that docker-compose.yml gives a service,
// with overrides in place of those of the same name.
func composeFlags(t *testing.T, service string, overrides ...string) []string {
	t.Helper()
	var flags []string
	if err := readYAML(t, "../docker-compose.yml").find("services", service, "command").Decode(&flags); err != nil {
		t.Fatal(err)
	}
	for _, override := range overrides {
		name, _, _ := strings.Cut(override, "=")
		flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, name+"=") })
	}
	return append(flags, overrides...)
}
