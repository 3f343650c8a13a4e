package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
)

type doctorCmd struct {
	outputFlag
	clientFlags
}

func (*doctorCmd) Help() string {
	return "It exits with 1 if any check has the verdict \"fault\".\n\nExample:\n\n\tbenchtail doctor --server http://bench.example.com:9877"
}

func (cmd *doctorCmd) Run(ctx context.Context, c console, client api.Client) error {
	findings, err := client.Doctor(ctx)
	if err != nil {
		return err
	}
	return reportFindings(c.out, cmd.Output, findings)
}

// reportFindings prints findings, and fails if any is a fault.
func reportFindings(w io.Writer, output string, findings []api.Finding) (err error) {
	if output == "json" {
		err = printLines(w, findings...)
	} else {
		printFindings(w, findings)
	}
	if err == nil && slices.ContainsFunc(findings, func(f api.Finding) bool { return f.Verdict == api.FindingFault }) {
		return errReported
	}
	return err
}

func printFindings(w io.Writer, findings []api.Finding) {
	for i, f := range findings {
		if i == 0 || f.Subject != findings[i-1].Subject {
			fmt.Fprintln(w, f.Subject)
		}
		fmt.Fprintf(w, "  %-5s  %s: %s\n", f.Verdict, f.Check, display.Printable(f.Detail))
		if f.Advice != "" {
			fmt.Fprintf(w, "         To do: %s\n", display.Printable(f.Advice))
		}
	}
}
