package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// A process is a running "benchtail serve".
type process struct {
	*testing.T
	cmd   *exec.Cmd
	url   string
	log   string
	ended chan struct{}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.After(time.Minute); !holds(); {
		select {
		case <-deadline:
			t.Fatalf("timed out waiting for %s", what)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

var portsGiven atomic.Int32

// freeAddr returns a loopback host:port on which nothing listens. The port is
// below the system's ephemeral range, where another socket could take it before
// the daemon starts, and below the range that the tests in deploy use.
func freeAddr() (addr string, err error) {
	const lowest, count = 12000, 8000
	for range 100 {
		// Starting from the process id keeps concurrent test runs on different ports.
		addr = fmt.Sprint("127.0.0.1:", lowest+(os.Getpid()*997+int(portsGiven.Add(1)))%count)
		var l net.Listener
		if l, err = net.Listen("tcp", addr); err == nil {
			return addr, l.Close()
		}
	}
	return "", err
}

// noRaceExitDelay stops the race detector from sleeping for a second when each
// process exits.
const noRaceExitDelay = "atexit_sleep_ms=0"

func binary(args ...string) *exec.Cmd {
	cmd := exec.Command("benchtail", args...)
	cmd.Env = append(os.Environ(), "GORACE="+noRaceExitDelay)
	return cmd
}

// startProcess returns once the daemon answers.
func startProcess(t *testing.T, drops, data string, args ...string) *process {
	t.Helper()
	addr, err := freeAddr()
	check(t, err)
	log, err := os.CreateTemp(t.TempDir(), "log")
	check(t, err)
	p := &process{T: t, url: "http://" + addr, log: log.Name(), ended: make(chan struct{})}
	p.cmd = binary(append([]string{"serve", "--drops", drops, "--data", data, "--listen", addr}, args...)...)
	p.cmd.Stderr = io.MultiWriter(log) // Forces a pipe, so that a test's limit on file size does not apply to the log.
	check(t, p.cmd.Start())
	go func() {
		defer close(p.ended)
		defer log.Close()
		_ = p.cmd.Wait() // terminate checks the exit status.
	}()
	t.Cleanup(func() {
		_ = p.cmd.Process.Kill() // It may have ended.
		<-p.ended
	})
	eventually(t, "the daemon", func() bool { status, _ := p.request(http.MethodGet, "/-/healthy", nil); return status == http.StatusOK })
	return p
}

// request sends a request to the daemon. The status is 0 if there is no answer.
func (p *process) request(method, path string, body io.Reader) (status int, reply string) {
	req, err := http.NewRequestWithContext(p.Context(), method, p.url+path, body)
	if err != nil {
		return 0, err.Error()
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body) // Callers check the text, so a short read shows there.
	return resp.StatusCode, string(text)
}

// run runs a command against the daemon.
func (p *process) run(args ...string) (string, error) {
	out, err := binary(append(args, "--server", p.url)...).CombinedOutput()
	return string(out), err
}

func (p *process) runs() int {
	_, reply := p.request(http.MethodGet, "/api/benchtail/v1/runs", nil)
	return strings.Count(reply, `"run_id"`)
}

func (p *process) logged(text string) bool {
	log, err := os.ReadFile(p.log)
	return err == nil && bytes.Contains(log, []byte(text))
}

// terminate checks that SIGTERM ends the daemon soon, and with the status 0.
func (p *process) terminate() {
	p.Helper()
	check(p.T, p.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-p.ended:
	case <-time.After(8 * time.Second):
		p.Fatal("the daemon is still running after SIGTERM")
	}
	if log, _ := os.ReadFile(p.log); !p.cmd.ProcessState.Success() {
		p.Fatalf("the daemon ended with %v:\n%s", p.cmd.ProcessState, log)
	}
}

// history returns line protocol with a run for each commit in [from, to).
func history(from, to, workloads int) []byte {
	var file bytes.Buffer
	for commit := from; commit < to; commit++ {
		for w := range workloads {
			fmt.Fprintf(&file, "w%d,suite=s,commit=%07x time_seconds=%d %d000000000\n", w, commit, 1+w, 1_700_000_000+commit)
		}
	}
	return file.Bytes()
}
