package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/series"
)

type muteCmd struct {
	Target string `arg:"" help:"A workload's name, or a step (s12) for its phase and measure."`
	Reason string `short:"m" required:"" placeholder:"TEXT" help:"Why."`
	Until  string `placeholder:"WHEN" help:"When it ends: a date (2027-01-31, at midnight UTC), a time in RFC 3339, or a duration such as 14d (default: never)."`
	trackFlags
	outputFlag
	clientFlags

	until time.Time
}

func (*muteCmd) Help() string {
	return "Its steps are still found and shown. One that is still open when the mute ends alerts then.\n\n" +
		"Example:\n\n\tbenchtail mute BenchmarkDial-8 --until 14d --reason 'It depends on the network'"
}

func (cmd *muteCmd) Validate() (err error) {
	cmd.until, err = api.ParseUntil(cmd.Until, time.Now())
	return err
}

func (cmd *muteCmd) Run(ctx context.Context, c console, client api.Client) error {
	m, err := client.Mute(ctx, api.NewMute{Target: cmd.Target, Labels: cmd.labels(), Reason: cmd.Reason, Until: cmd.until})
	if err != nil {
		return err
	}
	return printMutes(c.out, cmd.Output, m)
}

type unmuteCmd struct {
	ID string `arg:"" help:"A mute (m3)."`
	outputFlag
	clientFlags
}

func (*unmuteCmd) Help() string { return "Example:\n\n\tbenchtail unmute m3" }

func (cmd *unmuteCmd) Run(ctx context.Context, c console, client api.Client) error {
	m, err := client.Unmute(ctx, cmd.ID)
	if err != nil {
		return err
	}
	return printMutes(c.out, cmd.Output, m)
}

type mutesCmd struct {
	All bool `help:"List those that have ended too."`
	outputFlag
	clientFlags
}

func (*mutesCmd) Help() string { return "Example:\n\n\tbenchtail mutes --all" }

func (cmd *mutesCmd) Run(ctx context.Context, c console, client api.Client) error {
	mutes, err := client.Mutes(ctx)
	if err != nil {
		return err
	}
	return printMutes(c.out, cmd.Output, slices.DeleteFunc(mutes, func(m api.Mute) bool { return m.Ended && !cmd.All })...)
}

func printMutes(w io.Writer, output string, mutes ...api.Mute) error {
	switch {
	case output == "json":
		return printLines(w, mutes...)
	case len(mutes) == 0:
		_, err := fmt.Fprintln(w, "Nothing is muted.")
		return err
	}
	var rows [][]string
	for _, m := range mutes {
		state, l := "muted", m.Labels
		if m.Ended {
			state = "ended at " + display.Time(m.Until)
		} else if !m.Until.IsZero() {
			state = "muted until " + display.Time(m.Until)
		}
		rows = append(rows, []string{
			m.ID, state, l[series.Suite], l[series.Group], l[series.Workload], l[series.Phase], l[series.Measure],
			l[series.Branch], l[series.Toolchain], l[series.Machine], m.Reason,
		})
	}
	return printTable(w, []string{"MUTE", "STATE", "SUITE", "GROUP", "WORKLOAD", "PHASE", "MEASURE", "BRANCH", "TOOLCHAIN", "MACHINE", "REASON"}, rows)
}
