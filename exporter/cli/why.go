package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type whyCmd struct {
	Target string `arg:"" help:"A step (s12), an incident (i3), or a workload's name."`
	trackFlags
	outputFlag
	clientFlags
}

func (*whyCmd) Help() string {
	return "Examples:\n\n\tbenchtail why s12\n\tbenchtail why BenchmarkParse-8 --measure time"
}

func (cmd *whyCmd) Run(ctx context.Context, c console, client api.Client) error {
	reply, err := client.Why(ctx, cmd.Target, cmd.params())
	if err != nil {
		return err
	}
	if reply.Omitted > 0 {
		defer fmt.Fprintf(c.err, "%s left out: choose with --phase, --measure or --suite.\n", display.Count(reply.Omitted, "more track"))
	}
	if cmd.Output == "json" {
		return printLines(c.out, reply.Explanations...)
	}
	for _, e := range reply.Explanations {
		name := []string{e.StepID, e.Suite, e.Group, e.Workload, e.Phase, e.Measure, "on", e.Branch, e.Toolchain, e.Machine}
		fmt.Fprintln(c.out, display.Printable(strings.Join(strings.Fields(strings.Join(name, " ")), " ")))
		for _, sentence := range e.Why {
			fmt.Fprintln(c.out, " ", display.Printable(sentence))
		}
	}
	return nil
}
