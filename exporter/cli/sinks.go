package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type sinksCmd struct {
	outputFlag
	clientFlags
}

func (*sinksCmd) Help() string { return "Example:\n\n\tbenchtail sinks --output json" }

func (cmd *sinksCmd) Run(ctx context.Context, c console, client api.Client) error {
	sinks, err := client.Sinks(ctx)
	switch {
	case err != nil:
		return err
	case cmd.Output == "json":
		return printLines(c.out, sinks...)
	case len(sinks) == 0:
		fmt.Fprintln(c.out, "The daemon has no sinks.")
	}
	for _, s := range sinks {
		printSink(c.out, s)
	}
	return nil
}

func printSink(w io.Writer, s api.Sink) {
	fmt.Fprintf(w, "%s: %s (%s)\n", s.Name, s.State, display.Printable(s.Summary()))
	if s.Advice != "" {
		fmt.Fprintf(w, "  To do: %s\n", display.Printable(s.Advice))
	}
}

// warnOfSinks warns of sinks that differ from the ledger. It is called after a
// retraction or a restore, which reaches a sink only later, or never if the sink
// may not delete.
func warnOfSinks(ctx context.Context, w io.Writer, client api.Client) error {
	sinks, err := client.Sinks(ctx)
	for _, s := range sinks {
		switch {
		case s.InSync():
		case s.Deletes:
			fmt.Fprintf(w, "The sink %s differs from the ledger until it has been corrected: see \"benchtail sinks\".\n", s.Name)
		default:
			fmt.Fprintf(w, "The sink %s differs from the ledger. It may not delete (allow_deletes), so it keeps what it has been sent.\n", s.Name)
		}
	}
	return err
}
