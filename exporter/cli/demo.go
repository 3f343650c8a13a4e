package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/daemon"
	"github.com/benchtail/benchtail/exporter/internal/setup/demo"
)

type demoCmd struct {
	Drops  string      `placeholder:"DIR" help:"The drop folder (default: a temporary one)."`
	Data   string      `placeholder:"DIR" help:"The folder of the ledger (default: a temporary one)."`
	Daemon daemonFlags `embed:""`
}

func (*demoCmd) Help() string { return "Example:\n\n\tbenchtail demo --listen 127.0.0.1:8000" }

const demoGreeting = `benchtail is serving a generated history: %[1]d commits each of three imaginary projects.

Look at it:
  %[2]s/   (also a Prometheus data source for Grafana)
  %[3]s steps%[4]s
  %[3]s query%[4]s 'bench_latest_seconds{suite="demo", phase="total"}'

What to look for:
  demo           generics got slower, and its incident names the phase: typecheck
  demo-hosted    search got 8%% slower, which shows only once the runners' noise is taken out
                 upload is flaky, as "benchtail sensitivity" says
  demo-library   a new toolchain slowed everything, which is an incident of its own
                 BenchmarkDecode got slower, and its incident's flame graph names the function

Add results of your own by dropping a file into %[5]s:
  go test -run '^$' -bench . > %[6]s
  %[3]s runs%[4]s

Press Ctrl-C to stop. Temporary folders are then removed.
`

func (cmd *demoCmd) Validate() error { return refuseURLs(cmd.Drops, cmd.Data) }

func (cmd *demoCmd) Run(ctx context.Context, c console) error {
	scratch, err := os.MkdirTemp("", "benchtail-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	drops := cmp.Or(cmd.Drops, filepath.Join(scratch, "drops"))
	options, err := cmd.Daemon.options(c, drops, cmp.Or(cmd.Data, filepath.Join(scratch, "data")))
	if err != nil {
		return err
	}
	for _, suite := range []demo.Suite{demo.Compiler, demo.Hosted, demo.Library} {
		if err := suite.Write(drops, time.Now()); err != nil {
			return err
		}
	}
	options.OnReady = func(addr net.Addr) {
		url, flag := "http://"+addr.String(), ""
		if addr.String() != defaultListen {
			flag = " --server " + url
		}
		fmt.Fprintf(c.out, demoGreeting, demo.Commits, url, ownCommand(), flag, drops, filepath.Join(drops, "mine.txt"))
	}
	return daemon.Run(ctx, options)
}

// ownCommand returns what to type to run this program again.
func ownCommand() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "go run ./cmd/benchtail"
	}
	return os.Args[0]
}
