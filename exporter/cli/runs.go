package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type runsCmd struct {
	Limit     uint16 `placeholder:"N" help:"List only this many of the newest runs."`
	Retracted bool   `help:"List the retractions in force instead."`
	outputFlag
	clientFlags
}

func (*runsCmd) Help() string { return "Example:\n\n\tbenchtail runs --limit 10" }

func (cmd *runsCmd) Run(ctx context.Context, c console, client api.Client) error {
	if cmd.Retracted {
		return listRetractions(ctx, c, client, cmd.Output)
	}
	reply, err := client.Runs(ctx, int(cmd.Limit))
	if err != nil {
		return err
	}
	if cmd.Output == "json" {
		return cmp.Or(printLines(c.out, reply.Runs...), printLines(c.out, reply.Rejected...))
	}

	var rows [][]string
	for _, r := range reply.Runs {
		rows = append(rows, []string{
			r.ID, display.Time(r.Time), r.Suite, r.Branch, display.Commit(r.Commit), r.Tag, strconv.Itoa(r.Results), r.Toolchain, r.Machine, notes(r),
		})
	}
	if len(rows) == 0 {
		fmt.Fprintln(c.out, "No runs yet. Drop a result file into the daemon's drop folder.")
	} else if err := printTable(c.out, []string{"RUN", "TIME", "SUITE", "BRANCH", "COMMIT", "TAG", "RESULTS", "TOOLCHAIN", "MACHINE", "NOTES"}, rows); err != nil {
		return err
	}
	if len(rows) < reply.Total {
		fmt.Fprintf(c.out, "The newest %d of %d runs.\n", len(rows), reply.Total)
	}
	if len(reply.Rejected) > 0 {
		fmt.Fprintln(c.out, "\nRejected files, which are tried again when they change:")
	}
	for _, r := range reply.Rejected {
		cause := r.Cause
		if !strings.HasPrefix(cause, r.Path+":") {
			cause = r.Path + ": " + cause // The error is in another file, a benchtail.json.
		}
		fmt.Fprintf(c.out, "  %s\n", display.Printable(cause))
	}
	if len(reply.Stray) > 0 {
		fmt.Fprintf(c.out, "\nNot result files, and so left alone: %s\n", display.Printable(display.Some(reply.Stray, 10)))
	}
	return nil
}

// notes summarises the reasons to distrust a run, such as missing shards or
// warnings. The JSON output has the details.
func notes(r api.Run) string {
	var list []string
	if r.ShardsArrived < r.Shards {
		list = append(list, fmt.Sprintf("%d of %d shards", r.ShardsArrived, r.Shards))
	}
	if r.Retracted > 0 {
		list = append(list, fmt.Sprintf("%d retracted", r.Retracted))
	}
	if r.SharedHardware {
		list = append(list, "shared hardware")
	}
	if len(r.Warnings) > 0 {
		list = append(list, r.Warnings[0])
	}
	if len(r.Warnings) > 1 {
		list = append(list, fmt.Sprintf("%d more in --output json", len(r.Warnings)-1))
	}
	return strings.Join(list, "; ")
}
