package cli

import (
	"context"
	"fmt"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type sensitivityCmd struct {
	Limit int `default:"40" placeholder:"N" help:"How many tracks the table lists, or 0 for all (default: ${default})."`
	trackFlags
	outputFlag
	clientFlags
}

func (*sensitivityCmd) Help() string {
	return "A track's sensitivity is the smallest regression that would alert within 10 commits, in about four cases out of five. " +
		"The least sensitive come first.\n\nExample:\n\n\tbenchtail sensitivity --suite myproject --measure time"
}

func (cmd *sensitivityCmd) Run(ctx context.Context, c console, client api.Client) error {
	reply, err := client.Sensitivity(ctx, cmd.params())
	switch {
	case err != nil:
		return err
	case cmd.Output == "json":
		return printLines(c.out, reply.Tracks...)
	case len(reply.Tracks) == 0:
		_, err := fmt.Fprintln(c.out, "No track with those labels is being judged.")
		return err
	}
	var rows [][]string
	for i, t := range reply.Tracks {
		if i == cmd.Limit && i > 0 {
			break
		}
		rows = append(rows, []string{
			display.Share(t.Sensitivity), display.Share(t.Noise), display.Share(t.SharedNoise), t.Flaky, t.Remedy, t.MuteID,
			t.Suite, t.Group, t.Workload, t.Phase, t.Measure, t.Branch, t.Toolchain, t.Machine,
		})
	}
	if err := printTable(c.out, []string{
		"SENSITIVITY", "NOISE", "SHARED", "FLAKY", "WOULD HELP", "MUTE", "SUITE", "GROUP", "WORKLOAD", "PHASE", "MEASURE", "BRANCH", "TOOLCHAIN", "MACHINE",
	}, rows); err != nil {
		return err
	}
	if more := len(reply.Tracks) - len(rows); more > 0 {
		fmt.Fprintf(c.out, "And %d more: see --limit.\n", more)
	}
	for _, advice := range reply.Advice {
		fmt.Fprintln(c.out, advice)
	}
	return nil
}
