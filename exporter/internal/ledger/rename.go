package ledger

import (
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

// Rename moves stored results and steps to the tracks with the keys that rename
// returns, and returns how many results it moved. Each rule is applied only once:
// a second call with the same rule does nothing. If a run has a result under the
// new key already, the old result stays where it is.
func (tx *DropTx) Rename(rule string, rename func(*result.Track) result.Key) (moved int, err error) {
	if done, err := first(tx.ctx, tx.db, oneColumn[bool], `SELECT true FROM renames WHERE rule = ?`, rule); err != nil || done {
		return 0, err
	}
	if err := tx.exec(`INSERT INTO renames VALUES (?)`, rule); err != nil {
		return 0, err
	}
	targets := map[TrackID]TrackID{}
	for _, t := range tx.catalog.tracks {
		if key := rename(&t.Track); key != t.Key {
			labels := result.Labels{Suite: t.Suite, Branch: t.Branch, Toolchain: t.Toolchain, Machine: t.Machine}
			better := tx.catalog.measures[measureKeyOf(&t.Track)].Better
			if shared, ok := tx.measure(MeasureKey{t.Suite, "", t.Measure}); ok && IsPullRequest(t.Branch) && !shared.agreesWith(Measure{t.Unit, better}) {
				continue // A pull request whose measure now contradicts its suite's must not stop the daemon from starting.
			}
			if targets[t.ID], err = tx.trackFor(&labels, &result.Sample{Key: key, Unit: t.Unit, Better: better}); err != nil {
				return 0, err
			}
		}
	}
	if len(targets) == 0 {
		return 0, nil
	}
	for _, run := range tx.catalog.runs {
		n, err := tx.renameInRun(run.ID, targets)
		if err != nil {
			return 0, err
		}
		moved += n
	}
	for _, step := range tx.catalog.steps {
		if renamed := *step; targets[step.Track] != 0 {
			renamed.Track = targets[step.Track]
			if err := (&StepTx{tx.transaction}).PutStep(renamed); err != nil {
				return 0, err
			}
		}
	}
	return moved, nil
}

func (tx *DropTx) renameInRun(run RunID, targets map[TrackID]TrackID) (moved int, err error) {
	all, err := tx.resultsOfOthers(Part{Run: run})
	if err != nil {
		return 0, err
	}
	taken := map[TrackID]bool{}
	for _, r := range all {
		taken[r.Track] = true
	}
	parts, err := tx.partsOf(run)
	if err != nil {
		return 0, err
	}
	for _, part := range parts {
		from, err := tx.partResults(part)
		if err != nil {
			return 0, err
		}
		to, moves := slices.Clone(from.all()), map[result.Key]result.Key{}
		for i, r := range to {
			if target := targets[r.Track]; target != 0 && !taken[target] {
				to[i].Track, taken[target], moves[tx.track(r.Track).Key] = target, true, tx.track(target).Key
			}
		}
		if len(moves) == 0 {
			continue
		}
		moved += len(moves)
		if err := tx.followRenames(part, moves); err != nil {
			return 0, err
		}
		if err := tx.amend(part, from, sortResults(to)); err != nil {
			return 0, err
		}
	}
	return moved, nil
}
