package cli

import (
	"context"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/series"
)

// decisionFlags are those of ack and dismiss.
type decisionFlags struct {
	Targets []string `arg:"" name:"target" help:"A step (s12), an incident (i3), a commit range (BASE..COMMIT), or the commit that ends one."`
	Note    string   `short:"m" placeholder:"TEXT" help:"Why."`
	Suite   string   `placeholder:"NAME" help:"Only in this suite, where a range has steps in several."`
	outputFlag
	clientFlags
}

func (f *decisionFlags) decide(ctx context.Context, c console, state string) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	for _, target := range f.Targets {
		steps, err := client.Decide(ctx, api.Decision{Target: target, Suite: f.Suite, State: state, Note: f.Note})
		if err != nil {
			return err
		}
		if err := printSteps(c.out, f.Output, steps); err != nil {
			return err
		}
	}
	return nil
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
