// Command benchtail turns benchmark result files into Prometheus series, Grafana
// dashboards and alerts. Run "benchtail --help" for its commands, which package
// [cli] implements.
//
// SIGINT or SIGTERM stops a command cleanly, and a second signal ends the process
// at once.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/benchtail/benchtail/exporter/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Restore the default handlers after the first signal, so that a second one kills
	// the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
