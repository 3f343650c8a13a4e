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
	"testing"
	"time"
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
	// Without -v, go test hides all that a passing package prints.
	if !testing.Verbose() {
		if tty, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			defer tty.Close()
			fmt.Fprintf(tty, "SKIP %s: %s\n", t.Name(), reason)
		}
	}
	t.Skip(reason)
	return ""
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	abs, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return abs
}

// freeAddr returns a loopback host:port on which nothing listens.
func freeAddr(t *testing.T) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// eventually polls cond until it returns nil, or fails with its last error.
func eventually(t *testing.T, what string, cond func() error) {
	t.Helper()
	deadline := time.After(patience)
	for {
		err := cond()
		if err == nil {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("waited %v for %s: %v", patience, what, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// A process is a program that runs no longer than its test.
type process struct {
	cmd    *exec.Cmd
	log    string        // The file that takes both output streams.
	exited chan struct{} // Closed once err is set.
	err    error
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
		_ = p.stop(os.Kill) // Being killed is the expected outcome.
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

// startAlertmanager runs Alertmanager as it is shipped, but with a webhook as
// its receiver, and returns its host:port.
func startAlertmanager(t *testing.T, webhookURL string) (addr string) {
	t.Helper()
	path := tool(t, "alertmanager")

	config := readYAML(t, "alertmanager/alertmanager.yml")
	config.set("1s", "route", "group_wait")
	config.set("1s", "route", "group_interval")
	type webhook struct {
		URL string `yaml:"url"`
	}
	config.add("webhook_configs", []webhook{{webhookURL}}, "receivers")

	addr = freeAddr(t)
	p := startProcess(t, path, composeFlags(t, "alertmanager",
		"--config.file="+config.write(),
		"--storage.path="+t.TempDir(),
		"--web.listen-address="+addr,
		"--cluster.listen-address=",
	)...)
	p.await(t, "http://"+addr+"/-/ready", "")
	return addr
}

// startPrometheus runs Prometheus as it is shipped and returns its base URL.
// It scrapes benchtailAddr and alerts alertmanagerAddr, unless they are empty.
func startPrometheus(t *testing.T, benchtailAddr, alertmanagerAddr string) (baseURL string) {
	t.Helper()
	path := tool(t, "prometheus")

	config := readYAML(t, "prometheus/prometheus.yml")
	config.set("1s", "global", "scrape_interval")
	config.set("1s", "global", "evaluation_interval")
	for _, file := range config.find("rule_files").Content {
		file.Value = absolute(t, filepath.Join("prometheus", file.Value))
	}
	point := func(addr string, section ...string) {
		if addr == "" {
			config.set(nil, section...)
			return
		}
		config.set([]string{addr}, append(section, "static_configs", "targets")...)
	}
	point(benchtailAddr, "scrape_configs")
	point(alertmanagerAddr, "alerting", "alertmanagers")

	addr := freeAddr(t)
	p := startProcess(t, path, composeFlags(t, "prometheus",
		"--config.file="+config.write(),
		"--storage.tsdb.path="+t.TempDir(),
		"--web.listen-address="+addr,
	)...)
	baseURL = "http://" + addr
	p.await(t, baseURL+"/-/ready", "")
	if alertmanagerAddr != "" {
		// An alert that fires before this is not sent for another minute.
		p.await(t, baseURL+"/api/v1/alertmanagers", alertmanagerAddr)
	}
	return baseURL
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
