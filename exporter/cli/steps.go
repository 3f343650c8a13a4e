package cli

import (
	"context"
	"fmt"
	"math"
)

type stepsCmd struct {
	All    bool        `help:"List recovered steps too."`
	Client clientFlags `embed:""`
}

func (*stepsCmd) Help() string { return "Example:\n\n\tbenchtail steps --all --output json" }

func (cmd *stepsCmd) Run(ctx context.Context, c console) error {
	steps, err := cmd.Client.client().Steps(ctx, cmd.All)
	switch {
	case err != nil:
		return err
	case cmd.Client.Output == "json":
		return printLines(c.out, steps...)
	case len(steps) == 0:
		_, err := fmt.Fprintln(c.out, "No steps.")
		return err
	}
	var rows [][]string
	for _, s := range steps {
		change, commits := "", "at "+shortTime(s.Time)
		if s.Before != 0 {
			change = fmt.Sprintf("%+.1f%%", 100*(s.After-s.Before)/math.Abs(s.Before))
		}
		if s.Commit != "" {
			commits = shortCommit(s.BaseCommit) + ".." + shortCommit(s.Commit)
		}
		rows = append(rows, []string{
			s.ID, s.IncidentID, s.Verdict, s.State, change, quantity(s.Before, s.Unit), quantity(s.After, s.Unit), commits,
			s.Suite, s.Group, s.Workload, s.Phase, s.Measure, s.Branch, s.Toolchain, s.Machine,
		})
	}
	return printTable(c.out, []string{
		"STEP", "INCIDENT", "VERDICT", "STATE", "CHANGE", "BEFORE", "AFTER", "COMMITS",
		"SUITE", "GROUP", "WORKLOAD", "PHASE", "MEASURE", "BRANCH", "TOOLCHAIN", "MACHINE",
	}, rows)
}
