package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// Recheck forgets the rejected and stray files that are no longer there, and returns
// the other rejected files. Results stay in the ledger when their file goes.
func (in *Ingester) Recheck(ctx context.Context, exists func(name string) bool, now time.Time) ([]string, error) {
	in.markers.forgetGone(exists)
	rejections, err := in.ledger.Rejections(ctx)
	strays, straysErr := in.ledger.StrayFiles(ctx)
	if err := cmp.Or(err, straysErr); err != nil {
		return nil, err
	}
	var remaining []string
	for i, r := range slices.Concat(rejections, strays) {
		if exists(r.Path) {
			if i < len(rejections) {
				remaining = append(remaining, r.Path)
			}
			continue
		}
		file, err := in.ledger.File(ctx, r.Path)
		if err != nil {
			return nil, err
		}
		if err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) error {
			return tx.PutFile(r.Path, ledger.File{Accepted: file.Accepted})
		}); err != nil {
			return nil, err
		}
	}
	return remaining, nil
}

// RenameHistory puts stored results through each rename rule that is new, so
// that a renamed workload keeps its history.
func (in *Ingester) RenameHistory(ctx context.Context, now time.Time) error {
	for i, rule := range in.Reader().rules {
		if rule.Action != config.Rename {
			continue
		}
		var moved int
		if err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) (err error) {
			moved, err = tx.Rename(rule.String(), func(t *result.Track) result.Key {
				key, _ := rule.Apply(t)
				return key
			})
			return err
		}); err != nil {
			return fmt.Errorf("apply rule %d to stored results: %w", i+1, err)
		}
		if moved > 0 {
			in.log.Info("Renamed stored results", "rule", i+1, "results", moved)
		}
	}
	return nil
}
