// Command benchtail turns benchmark result files into series, panels and alerts.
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
	// After the first signal, a second ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
