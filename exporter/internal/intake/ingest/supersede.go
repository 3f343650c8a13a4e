package ingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers"
)

// takeBackSummaries withdraws what came shortly before v and turns out only to
// repeat it, as a report does that is copied ahead of its exports.
func (in *Ingester) takeBackSummaries(ctx context.Context, v *Version, now time.Time) error {
	if v.upload != "" {
		return nil // Its files come together.
	}
	for _, name := range v.parsed.RepeatedBy {
		file, err := in.ledger.File(ctx, name)
		if err != nil {
			return err
		}
		was := file.Accepted
		if was.Drop == 0 || was.Repeat || was.Commit != v.labels().Commit || was.Stamp != stampAt(v.input.FS, name) ||
			arrival(v.file.Stamp).Sub(arrival(was.Stamp)) > shardWindow {
			continue
		}
		summary := Input{FS: v.input.FS, Name: name, DropPath: name}
		if _, err := in.parse(summary, in.snapshot(summary), false, now); !errors.Is(err, parsers.ErrCompanion) {
			continue
		}
		if err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) error {
			drop, err := tx.LiveDrop(was.Drop)
			if drop == nil {
				return err
			}
			return cmp.Or(tx.Undo(drop), tx.PutFile(name, ledger.File{Stamp: file.Stamp}))
		}); err != nil {
			return err
		}
	}
	return nil
}
