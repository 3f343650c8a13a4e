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
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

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

// current is set by "make test-current", which puts today's servers on the PATH.
var current = os.Getenv("BENCHTAIL_CURRENT") == "true"

// needCurrent skips a test that Debian's servers cannot run.
func needCurrent(t *testing.T) {
	t.Helper()
	if !current {
		t.Skip(`"make test-current" runs it`)
	}
}

// skip skips a test, and also prints the reason on the terminal, because without
// -v go test hides the output of a package that passes.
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

// freeAddr returns a loopback host:port on which nothing listens. The port is
// below the system's ephemeral range, where another socket could take it before a
// server starts or while it restarts.
func freeAddr(t *testing.T) string {
	t.Helper()
	const lowest, count = 20000, 12000
	var err error
	for range 100 {
		// Starting from the process id keeps concurrent test runs on different ports.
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
		if filepath.Base(path) != "kube-apiserver" { // Its gRPC library logs some.
			rejectFormatErrors(t, p.output(t))
		}
		if t.Failed() {
			t.Logf("output of %s:\n%s", p.cmd, p.output(t))
		}
	})
	return p
}

// rejectFormatErrors fails on what fmt prints for a wrong verb or a missing argument.
func rejectFormatErrors(t *testing.T, output string) {
	t.Helper()
	if i := strings.Index(output, "%!"); i >= 0 {
		t.Errorf("the output has a formatting error: %.200s", output[max(i-100, 0):])
	}
}

// stop sends a signal and returns how the process ended. If it is still running
// after waitTimeout, it is killed.
func (p *process) stop(sig os.Signal) error {
	_ = p.cmd.Process.Signal(sig) // It may have ended already.
	defer time.AfterFunc(waitTimeout, func() { _ = p.cmd.Process.Kill() }).Stop()
	<-p.exited
	return p.err
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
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
	client := http.Client{Timeout: waitTimeout}
	eventually(t, url, func() error {
		if p.hasExited() {
			t.Fatalf("%s ended early: %v", p.cmd.Path, p.cmd.ProcessState)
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
