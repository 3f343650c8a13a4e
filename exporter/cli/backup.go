package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

type backupCmd struct {
	File string `arg:"" help:"Where to put the copy. A file that is there is replaced once the copy is complete."`
	clientFlags
}

func (*backupCmd) Help() string {
	return "To restore from it, put it in an empty data folder as ledger.db.\n\nExample:\n\n\tbenchtail backup /srv/backups/benchtail.db"
}

func (cmd *backupCmd) Run(ctx context.Context, c console, client api.Client) error {
	if info, err := os.Stat(cmd.File); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file: name the file to write", cmd.File)
	}
	if _, err := os.Stat(cmd.File + "-wal"); err == nil {
		return fmt.Errorf("%s is a ledger in use, since %[1]s-wal exists: name another file", cmd.File)
	}
	partial, err := os.CreateTemp(filepath.Dir(cmd.File), "."+filepath.Base(cmd.File)+".*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", cmd.File, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	size, err := client.Backup(ctx, partial)
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("%s was not written: %w", cmd.File, err)
	}
	runs, err := ledger.CheckBackup(ctx, partial.Name())
	if err != nil {
		return fmt.Errorf("%s was not written, since the copy fails its check: %w", cmd.File, err)
	}
	if err := os.Rename(partial.Name(), cmd.File); err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Wrote %s: %s, %s\n", cmd.File, display.Count(runs, "run"), display.Quantity(float64(size), result.Bytes))
	return nil
}
