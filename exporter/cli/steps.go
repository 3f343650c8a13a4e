package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/series"
)

type stepsCmd struct {
	All bool `help:"List acknowledged, dismissed and recovered steps too."`
	outputFlag
	clientFlags
}

func (*stepsCmd) Help() string { return "Example:\n\n\tbenchtail steps --all --output json" }

func (cmd *stepsCmd) Run(ctx context.Context, c console, client api.Client) error {
	steps, err := client.Steps(ctx, cmd.All)
	if err != nil {
		return err
	}
	return printSteps(c.out, cmd.Output, steps)
}

func printSteps(w io.Writer, output string, steps []api.Step) error {
	switch {
	case output == "json":
		return printLines(w, steps...)
	case len(steps) == 0:
		_, err := fmt.Fprintln(w, "No steps.")
		return err
	}
	// The table has the costliest incident first, and its costliest step.
	cost := func(s api.Step) float64 {
		if s.Verdict == series.VerdictImprovement {
			return 0
		}
		return s.Cost
	}
	slices.SortStableFunc(steps, func(a, b api.Step) int {
		return cmp.Or(cmp.Compare(b.IncidentCost, a.IncidentCost), cmp.Compare(a.IncidentID, b.IncidentID), cmp.Compare(cost(b), cost(a)))
	})
	var rows [][]string
	for _, s := range steps {
		verdict, state, commits, phase := s.Verdict, s.State, "at "+display.Time(s.Time), ""
		if s.Drift {
			verdict += " (drift)"
		}
		if s.Alerting {
			state += ", alerting"
		}
		if s.RecoveredBy != "" {
			state += " by " + s.RecoveredBy
		}
		if len(s.Undoes) > 0 {
			verdict += ", undoes " + display.Some(s.Undoes, 2)
		}
		if s.Commit != "" {
			commits = display.Commit(s.BaseCommit) + ".." + display.Commit(s.Commit)
		}
		if len(s.Phases) > 0 {
			phase = s.Phases[0].Phase
		}
		rows = append(rows, []string{
			s.ID, s.IncidentID, verdict, state, display.Change(s.Before, s.After), display.Share(cost(s)), display.Quantity(s.Before, s.Unit), display.Quantity(s.After, s.Unit),
			commits, s.Suite, s.Group, s.Workload, s.Phase, s.Measure, phase, s.Branch, s.Toolchain, s.Machine, s.Note,
		})
	}
	if err := printTable(w, []string{
		"STEP", "INCIDENT", "VERDICT", "STATE", "CHANGE", "COST", "BEFORE", "AFTER",
		"COMMITS", "SUITE", "GROUP", "WORKLOAD", "PHASE", "MEASURE", "MOSTLY IN", "BRANCH", "TOOLCHAIN", "MACHINE", "NOTE",
	}, rows); err != nil {
		return err
	}
	said := map[string]bool{}
	for _, s := range steps {
		remarks := []string{s.Advice}
		for _, d := range s.ChangedDetails {
			remarks = append(remarks, display.DetailChange(d.Key, d.Before, d.After))
		}
		for _, remark := range remarks {
			if line := s.IncidentID + ": " + display.Printable(remark); remark != "" && !said[line] {
				said[line] = true
				fmt.Fprintln(w, line)
			}
		}
	}
	return nil
}
