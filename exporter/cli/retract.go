package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type retractCmd struct {
	Target   string   `arg:"" help:"A run (r12), or a commit for all the runs that it has so far."`
	Reason   string   `short:"m" required:"" placeholder:"TEXT" help:"Why."`
	Suite    string   `placeholder:"NAME" help:"Only in this suite, where a commit has runs in several."`
	Workload []string `sep:"none" placeholder:"NAME" help:"Only this workload. May be repeated."`
	Measure  []string `sep:"none" placeholder:"NAME" help:"Only this measure. May be repeated."`
	outputFlag
	clientFlags
}

func (*retractCmd) Help() string {
	return "Example:\n\n\tbenchtail retract 4f2a9c1 --measure instructions --reason 'The probe counted the harness too'"
}

func (cmd *retractCmd) Run(ctx context.Context, c console, client api.Client) error {
	reply, err := client.Retract(ctx, api.Retract{Target: cmd.Target, Suite: cmd.Suite, Workloads: cmd.Workload, Measures: cmd.Measure, Reason: cmd.Reason})
	if err != nil {
		return err
	}
	return cmp.Or(
		printCorrection(c.out, cmd.Output, reply, "TAKEN", "Retracted %s as %s. To undo it: benchtail restore %[2]s\n"),
		warnOfSinks(ctx, c.err, client),
	)
}

type restoreCmd struct {
	Target string `arg:"" help:"A retraction (x3); or a run (r12) or a commit, to undo all its retractions."`
	Suite  string `placeholder:"NAME" help:"Only in this suite, where a commit has runs in several."`
	outputFlag
	clientFlags
}

func (*restoreCmd) Help() string { return "Example:\n\n\tbenchtail restore x3" }

func (cmd *restoreCmd) Run(ctx context.Context, c console, client api.Client) error {
	reply, err := client.Restore(ctx, api.Restore{Target: cmd.Target, Suite: cmd.Suite})
	if err != nil {
		return err
	}
	return cmp.Or(
		printCorrection(c.out, cmd.Output, reply, "RESTORED", "Restored %s by undoing %s.\n"),
		warnOfSinks(ctx, c.err, client),
	)
}

// printCorrection prints the runs that a retraction or a restore changed. The last
// line is the format summary, applied to the number of results and the ids of the
// retractions.
func printCorrection(w io.Writer, output string, reply api.Correction, column, summary string) error {
	if output == "json" {
		return printLines(w, reply)
	}
	var (
		rows    [][]string
		ids     []string
		changed int
	)
	for _, r := range reply.Runs {
		changed += r.Changed
		rows = append(rows, []string{
			r.ID, display.Time(r.Time), r.Suite, r.Branch, display.Commit(r.Commit), r.Toolchain, r.Machine,
			strconv.Itoa(r.Changed), fmt.Sprintf("%d of %d", r.Results, r.Results+r.Retracted),
		})
	}
	for _, x := range reply.Retractions {
		ids = append(ids, x.ID)
	}
	if err := printTable(w, []string{"RUN", "TIME", "SUITE", "BRANCH", "COMMIT", "TOOLCHAIN", "MACHINE", column, "LIVE"}, rows); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, summary, display.Count(changed, "result"), strings.Join(ids, ", "))
	return err
}

func listRetractions(ctx context.Context, c console, client api.Client, output string) error {
	list, err := client.Retractions(ctx)
	switch {
	case err != nil:
		return err
	case output == "json":
		return printLines(c.out, list...)
	case len(list) == 0:
		fmt.Fprintln(c.out, "Nothing is retracted.")
		return nil
	}
	var rows [][]string
	for _, x := range list {
		rows = append(rows, []string{
			x.ID, display.Time(x.At), x.Suite, display.Commit(x.Commit), strings.Join(x.Runs, ", "),
			strings.Join(x.Workloads, ", "), strings.Join(x.Measures, ", "), x.Reason,
		})
	}
	return printTable(c.out, []string{"ID", "RETRACTED", "SUITE", "COMMIT", "RUNS", "WORKLOADS", "MEASURES", "REASON"}, rows)
}
