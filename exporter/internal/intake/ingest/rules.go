package ingest

import (
	"context"
	"fmt"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// applyRules keeps, drops and renames a run's samples as configured. It
// returns the key that each had before.
func (r *Reader) applyRules(run *result.Run) (map[result.Key]result.Key, error) {
	if len(r.rules) == 0 {
		return nil, nil
	}
	kept, was := run.Samples[:0], map[result.Key]result.Key{}
	for _, s := range run.Samples {
		track, keep := run.Track(s.Key), true
		for i := 0; keep && i < len(r.rules); i++ {
			track.Key, keep = r.rules[i].Apply(&track)
		}
		if !keep {
			continue
		}
		if other, taken := was[track.Key]; taken {
			return nil, fmt.Errorf("the rules make one track of the %s of %q and the %s of %q", other.Measure, other.Workload, s.Measure, s.Workload)
		}
		was[track.Key], s.Key = s.Key, track.Key
		kept = append(kept, s)
	}
	run.Samples = kept
	return was, nil
}

// RenameHistory puts stored results through each rename rule that is new, so
// that a renamed workload keeps its history.
func (in *Ingester) RenameHistory(ctx context.Context, now time.Time) error {
	for i, rule := range in.rules {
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
