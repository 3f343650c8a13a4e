package web_test

import (
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/serve/sink"
	"github.com/benchtail/benchtail/exporter/internal/serve/web"
)

// withFullDisk keeps this process from writing beyond the start of any file while work runs.
func withFullDisk(t *testing.T, work func()) {
	var old syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 32 << 10, Max: old.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }()
	work()
}

// caughtUp returns a sink that has passed over all runs as too old, and so has a cursor to rewind.
func caughtUp(t *testing.T, s site) []*sink.Sink {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	c := config.Sink{Kind: config.RemoteWrite, MaxAge: config.Duration{Duration: time.Second}}
	must(t, c.URL.UnmarshalText([]byte(server.URL)))
	sinks, err := sink.New([]config.Sink{c}, config.Default().Sending, s.Deliveries, s.server.Log)
	must(t, err)
	must(t, sinks[0].Register(t.Context(), ledgertest.Day(20)))

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	running.Go(func() { sinks[0].Run(ctx) })
	defer running.Wait()
	defer stop()
	for tick := time.Tick(10 * time.Millisecond); ; <-tick {
		status, err := sinks[0].Status(ctx)
		if must(t, err); status.InSync() {
			return sinks
		}
	}
}

func TestChangesSayThatTheDiskIsFull(t *testing.T) {
	// The limit would also hit the log that go test keeps for its cache, so this runs in a process without one.
	if log := flag.Lookup("test.testlogfile"); log.Value.String() != "" {
		if out, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	s := newSite(t, web.Access{}, "")
	s.server.Sinks = caughtUp(t, s)
	s = s.with(web.Access{Loopback: true})

	step := s.stepOf(t, "regression")
	replies := map[string]*httptest.ResponseRecorder{}
	withFullDisk(t, func() {
		replies["the form"] = s.ask("/decide?incident="+step.Incident.String(), url.Values{"target": {step.ID.String()}, "state": {"dismissed"}})
		for route, body := range map[string]string{
			"decisions":   `{"target": "` + step.ID.String() + `", "state": "dismissed"}`,
			"retractions": `{"target": "r1", "reason": "why"}`,
			"resync":      `{}`,
		} {
			replies[route] = httptest.NewRecorder()
			s.ServeHTTP(replies[route], httptest.NewRequest(http.MethodPost, own+route, strings.NewReader(body)))
		}
	})
	for name, reply := range replies {
		if reply.Code != http.StatusInsufficientStorage || !strings.Contains(reply.Body.String(), "data folder is full") {
			t.Errorf("%s: got %d %.200s", name, reply.Code, reply.Body)
		}
	}
}
