package daemon

import (
	"context"
	"log/slog"
	"net"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/setup/demo"
)

// start runs a daemon, and returns once it has read its drop folder.
func start(tb testing.TB, drops, data string, options ...func(*Options)) (client api.Client, stop func()) {
	tb.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan net.Addr, 1), make(chan error, 1)
	go func() {
		o := Options{
			DropsDir: drops, DataDir: data, Listen: "127.0.0.1:0", Config: config.Default(),
			Log: slog.New(slog.NewTextHandler(tb.Output(), nil)), OnReady: func(addr net.Addr) { ready <- addr },
		}
		for _, change := range options {
			change(&o)
		}
		ended <- Run(ctx, o)
	}()
	select {
	case addr := <-ready:
		client.Server = &url.URL{Scheme: "http", Host: addr.String()}
	case err := <-ended:
		tb.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			tb.Error(err)
		}
	})
	tb.Cleanup(stop)
	return client, stop
}

// await polls until a query has an answer.
func await(tb testing.TB, client api.Client, expr string) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 5*time.Minute)
	defer cancel()
	for {
		reply, err := client.Query(ctx, expr, "")
		if err != nil {
			tb.Fatalf("waiting for %s: %v", expr, err)
		}
		if string(reply.Data.Result) != "[]" {
			return
		}
		<-time.After(20 * time.Millisecond)
	}
}

func TestDemoHistoryHasItsRegressionAcrossARestart(t *testing.T) {
	drops, data := t.TempDir(), t.TempDir()
	if err := demo.Compiler.Write(drops, time.Now()); err != nil {
		t.Fatal(err)
	}
	var first []api.Step
	for range 2 {
		client, stop := start(t, drops, data)
		await(t, client, `bench_step_ratio{workload="generics", phase="total"} > 1.15`)
		await(t, client, `bench_step_info{workload="shaders", phase="total", state="recovered"}`)
		runs, err := client.Runs(t.Context(), 0)
		if err != nil || runs.Total != demo.Commits || len(runs.Rejected) > 0 {
			t.Fatalf("got %d runs, rejections %v, error %v; want %d runs", runs.Total, runs.Rejected, err, demo.Commits)
		}
		steps, err := client.Steps(t.Context(), true)
		if err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = steps
		} else if diff := cmp.Diff(first, steps); diff != "" {
			t.Errorf("the steps changed with the restart:\n%s", diff)
		}
		stop()
	}
}
