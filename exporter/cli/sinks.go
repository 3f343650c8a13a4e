package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

type sinksCmd struct {
	Client clientFlags `embed:""`
}

func (*sinksCmd) Help() string { return "Example:\n\n\tbenchtail sinks --output json" }

func (cmd *sinksCmd) Run(ctx context.Context, c console) error {
	sinks, err := cmd.Client.client().Sinks(ctx)
	switch {
	case err != nil:
		return err
	case cmd.Client.Output == "json":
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
	fmt.Fprintf(w, "%s: %s (%s)\n", s.Name, s.State, printable(s.Summary()))
	if s.Advice != "" {
		fmt.Fprintf(w, "  To do: %s\n", printable(s.Advice))
	}
}
