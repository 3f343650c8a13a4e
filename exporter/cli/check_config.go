package cli

import (
	"fmt"

	"github.com/benchtail/benchtail/exporter/internal/daemon"
)

type checkConfigCmd struct {
	File string `arg:"" help:"A file for --config."`
}

func (*checkConfigCmd) Help() string {
	return "It contacts no server.\n\nExample:\n\n\tbenchtail check-config benchtail.yml && systemctl reload benchtail"
}

func (cmd *checkConfigCmd) Run(c console) error {
	if _, err := daemon.LoadConfig(cmd.File); err != nil {
		return err
	}
	_, err := fmt.Fprintln(c.out, cmd.File, "is valid.")
	return err
}
