package cli

import (
	"context"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

type testNotifyCmd struct {
	Label map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"Send only where an alert with this label would go. May be repeated."`
	outputFlag
	clientFlags
}

func (*testNotifyCmd) Help() string {
	return "It exits with 1 if a destination does not accept the message, or if none matches.\n\nExample:\n\n\tbenchtail test-notify --label team=gpu"
}

func (cmd *testNotifyCmd) Run(ctx context.Context, c console, client api.Client) error {
	findings, err := client.TestNotify(ctx, cmd.Label)
	if err != nil {
		return err
	}
	return reportFindings(c.out, cmd.Output, findings)
}
