package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type reparseCmd struct {
	Suite  string `placeholder:"NAME" help:"Only the files that have results in this suite."`
	DryRun bool   `help:"Say what would change, and change nothing."`
	outputFlag
	clientFlags
}

func (*reparseCmd) Help() string {
	return "It uses the configuration that the daemon has loaded: after a change, send SIGHUP for formats and rules, or else restart it.\n\nExample:\n\n\tbenchtail reparse --suite compile-perf --dry-run"
}

func (cmd *reparseCmd) Run(ctx context.Context, c console, client api.Client) error {
	var read, changed, failed int
	for request := (api.Reparse{Suite: cmd.Suite, DryRun: cmd.DryRun}); ; {
		page, err := client.Reparse(ctx, request)
		if err != nil && read > 0 {
			err = fmt.Errorf("stopped after %s, and can safely be run again: %w", display.Count(read, "file"), err)
		}
		if err != nil {
			return err
		}
		for _, d := range page.Drops {
			if d.Cause != "" {
				failed++
			} else {
				changed++
			}
			if err := cmd.print(c, d); err != nil {
				return err
			}
		}
		if read, request.After = read+page.Read, page.Next; page.Next == 0 {
			break
		}
		fmt.Fprintf(c.err, "Read %d of %d files\n", read, read+page.Remaining)
	}

	out, verb := c.out, "changed"
	if cmd.Output == "json" {
		out = c.err
	}
	if cmd.DryRun {
		verb = "would change"
	}
	fmt.Fprintf(out, "Read %s again: %d %s", display.Count(read, "stored file"), changed, verb)
	if failed > 0 {
		fmt.Fprintf(out, ", %d could not be read and kept the earlier results.\n", failed)
		return errReported
	}
	fmt.Fprintln(out, ".")
	return nil
}

func (cmd *reparseCmd) print(c console, d api.ReparsedDrop) (err error) {
	switch {
	case cmd.Output == "json":
		return printLines(c.out, d)
	case d.Cause == "":
		_, err = fmt.Fprintf(c.out, "%s: %s withdrawn, %d added\n", display.Printable(d.Path), display.Count(d.Withdrawn, "result"), d.Added)
	case strings.HasPrefix(d.Cause, strings.TrimPrefix(d.Path, "upload:")+":"):
		_, err = fmt.Fprintln(c.err, "Cannot read", display.Printable(d.Cause))
	default:
		_, err = fmt.Fprintln(c.err, "Cannot read", display.Printable(d.Path+": "+d.Cause))
	}
	return err
}
