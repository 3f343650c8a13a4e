package cli

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

type repairCmd struct {
	Data   string `default:"data" placeholder:"DIR" help:"The folder of the ledger (default: ${default})."`
	Config string `placeholder:"FILE" help:"The daemon's configuration file, for results that must be read again from the stored files."`
}

func (*repairCmd) Help() string {
	return "Run it as the daemon's user. If only a backup helps, it says so.\n\nExample:\n\n\tbenchtail repair --data /var/lib/benchtail --config benchtail.yml"
}

func (cmd *repairCmd) Run(ctx context.Context, c console) error {
	settings, err := config.Load(cmd.Config)
	if err != nil {
		return err
	}
	reader, err := ingest.NewReader(settings, "")
	if err != nil {
		return err
	}
	repaired, err := ledger.Repair(ctx, cmd.Data, time.Now(), func(drops ledger.Drops) error {
		return reparseAll(ctx, c, ingest.New(reader, drops, slog.New(slog.DiscardHandler), prometheus.NewRegistry()))
	})
	if repaired.Corrected > 0 {
		fmt.Fprintf(c.out, "Corrected %s.\n", display.Count(repaired.Corrected, "flipped bit"))
	}
	if err != nil {
		return err
	}
	if repaired.Kept != "" {
		fmt.Fprintf(c.out, "Rebuilt the ledger. The damaged one is now %s.\n", repaired.Kept)
	}
	if repaired.Reparsed {
		fmt.Fprintln(c.out, "The results were read again from the stored files. Each sink will be resynced.")
	}
	if repaired.LostDrops > 0 {
		fmt.Fprintf(c.out, "Lost %s. The results are kept, but cannot be reparsed.\n", display.Count(repaired.LostDrops, "stored file"))
	}
	if repaired.LostProfiles > 0 {
		fmt.Fprintf(c.out, "Lost %s.\n", display.Count(repaired.LostProfiles, "profile"))
	}
	fmt.Fprintln(c.out, "The ledger passes its check.")
	return nil
}

// reparseAll goes on past a file that cannot be read: the ledger knows whether results are missing.
func reparseAll(ctx context.Context, c console, ingester *ingest.Ingester) error {
	for after := ledger.DropID(0); ; {
		read, err := ingester.ReparseNext(ctx, after, "", false, time.Now())
		if err != nil || read.Drop == 0 {
			return err
		}
		if after = read.Drop; read.Err != nil {
			fmt.Fprintln(c.err, "Cannot read", display.Printable(read.Path+": "+read.Err.Error()))
		}
	}
}
