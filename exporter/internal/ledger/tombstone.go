package ledger

import (
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

// A tombstone marks a run, or one part of it, as subject to a retraction.
type tombstone struct {
	run        RunID
	part       int64 // 0 for all parts
	retraction RetractionID
	scope      Scope
	// renamed are the new keys of retracted results that have since been renamed out of scope.
	renamed []result.Key
}

const selectTombstones = `SELECT run_id, part_id, id, scope, renamed FROM tombstones JOIN retractions ON id = retraction_id `

func tombstoneColumns(t *tombstone) []any {
	return []any{&t.run, &t.part, &t.retraction, fromJSON{&t.scope}, fromJSON{&t.renamed}}
}

func (t *tombstone) matches(key result.Key) bool {
	return t.scope.matches(key) || slices.Contains(t.renamed, key)
}

func (tx *DropTx) tombstones(p Part) ([]tombstone, error) {
	return collect(tx.ctx, tx.db, tombstoneColumns, selectTombstones+`WHERE run_id = ? AND part_id IN (0, ?) ORDER BY part_id`, p.Run, p.id)
}

func (tx *DropTx) putTombstone(t tombstone) error {
	return tx.exec(`INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?, ?)`, t.run, t.part, t.retraction, toJSON{t.renamed})
}

// splitRetracted separates the results that a tombstone matches from the live ones.
func (tx *DropTx) splitRetracted(p Part, results []Result) (h partResults, err error) {
	tombstones, err := tx.tombstones(p)
	if len(tombstones) == 0 {
		return partResults{live: results}, err
	}
	for _, r := range results {
		if slices.ContainsFunc(tombstones, func(t tombstone) bool { return t.matches(tx.track(r.Track).Key) }) {
			h.retracted = append(h.retracted, r)
		} else {
			h.live = append(h.live, r)
		}
	}
	return h, nil
}

// CarryRetractions copies the tombstones of a part to the part that replaces it in
// another run. They do not apply to the other parts of that run.
func (tx *DropTx) CarryRetractions(from, to Part) error {
	tombstones, err := tx.tombstones(from)
	if err != nil {
		return err
	}
	for _, t := range tombstones {
		t.run, t.part = to.Run, to.id
		if err := tx.putTombstone(t); err != nil {
			return err
		}
	}
	return nil
}

// followRenames keeps a part's results retracted when their keys change as in moves.
func (tx *DropTx) followRenames(p Part, moves map[result.Key]result.Key) error {
	tombstones, err := tx.tombstones(p)
	if err != nil {
		return err
	}
	for _, t := range tombstones {
		var keys []result.Key
		for from, to := range moves {
			if t.matches(from) && !t.matches(to) {
				keys = append(keys, to)
			}
		}
		if t.renamed = append(t.renamed, keys...); len(keys) > 0 {
			if err := tx.putTombstone(t); err != nil {
				return err
			}
		}
	}
	return nil
}

// FollowValues keeps a part's results retracted when samples, a new parse of the
// same bytes, have them under other names. Old and new names are matched by value,
// since nothing else links them.
func (tx *DropTx) FollowValues(p Part, samples []result.Sample) error {
	if tx.Run(p.Run).Retracted == 0 {
		return nil
	}
	h, err := tx.partResults(p)
	if err != nil {
		return err
	}
	had, has := map[result.Key]bool{}, map[result.Key]bool{}
	for i := range samples {
		has[samples[i].Key] = true
	}
	gone := map[float64][]result.Key{}
	for _, r := range h.all() {
		key := tx.track(r.Track).Key
		if had[key] = true; !has[key] {
			gone[r.Value] = append(gone[r.Value], key)
		}
	}
	moves := map[result.Key]result.Key{}
	for i := range samples {
		if s := &samples[i]; !had[s.Key] && len(gone[s.Value]) > 0 {
			moves[gone[s.Value][0]], gone[s.Value] = s.Key, gone[s.Value][1:]
		}
	}
	return tx.followRenames(p, moves)
}

// applyRetractions retracts and restores a run's results to match its current tombstones.
func (tx *DropTx) applyRetractions(run RunID) error {
	parts, err := tx.partsOf(run)
	if err != nil {
		return err
	}
	for _, part := range parts {
		h, err := tx.partResults(part)
		if err != nil {
			return err
		}
		if err := tx.amend(part, h, h.all()); err != nil {
			return err
		}
	}
	return nil
}
