package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/series"
)

// decisionFlags are those of ack, dismiss and reopen.
type decisionFlags struct {
	Targets []string `arg:"" name:"target" help:"A step (s12), an incident (i3), a commit range (BASE..COMMIT), or the commit that ends one."`
	Note    string   `short:"m" placeholder:"TEXT" help:"Why."`
	Suite   string   `placeholder:"NAME" help:"Only in this suite, where a range has steps in several."`
	By      string   `env:"BENCHTAIL_USER,USER,USERNAME" placeholder:"NAME" help:"Who decides."`
	outputFlag
	clientFlags
}

func (f *decisionFlags) decide(ctx context.Context, c console, state string) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	for _, target := range f.Targets {
		steps, err := client.Decide(ctx, api.Decision{Target: target, Suite: f.Suite, State: state, Note: f.Note, By: f.By})
		if err != nil {
			return err
		}
		if err := printSteps(c.out, f.Output, steps); err != nil {
			return err
		}
		sayReplaced(c.err, steps)
	}
	return nil
}

// sayReplaced tells of the decisions that the newest has taken the place of.
func sayReplaced(w io.Writer, steps []api.Step) {
	said := map[api.PastDecision]bool{}
	for _, s := range steps {
		if n := len(s.Decisions); n > 1 && !said[s.Decisions[n-2]] && s.Decisions[n-2].State != series.StateOpen {
			d := s.Decisions[n-2]
			said[d] = true
			fmt.Fprintf(w, "Before this, %s was %s\n", s.ID, display.Printable(display.Decision(d.State, d.By, d.Note, d.At)))
		}
	}
}

type ackCmd struct{ decisionFlags }

func (*ackCmd) Help() string {
	return "Example:\n\n\tbenchtail ack i3 --note 'The price of the new bounds checks'"
}

func (cmd *ackCmd) Run(ctx context.Context, c console) error {
	return cmd.decide(ctx, c, series.StateAcknowledged)
}

type dismissCmd struct{ decisionFlags }

func (*dismissCmd) Help() string {
	return "Example:\n\n\tbenchtail dismiss s12 --note 'The runner was busy'"
}

func (cmd *dismissCmd) Run(ctx context.Context, c console) error {
	return cmd.decide(ctx, c, series.StateDismissed)
}

type reopenCmd struct{ decisionFlags }

func (*reopenCmd) Help() string {
	return "Example:\n\n\tbenchtail reopen i3 --note 'It was no noise after all'"
}

func (cmd *reopenCmd) Run(ctx context.Context, c console) error {
	return cmd.decide(ctx, c, series.StateOpen)
}
