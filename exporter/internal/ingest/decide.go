package ingest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// A decision is what a readable version of a file turned out to be.
type decision struct {
	outcome  Outcome
	accepted ledger.Accepted
	// labelsKept reports that changed sidecars were not applied.
	labelsKept bool
}

// identity is equal for drops with equal bytes and equal labels. The folder is
// no part of it, so that a file that moves is not counted again.
func identity(content ledger.Hash, runs []result.Run) (ledger.Hash, error) {
	h := sha256.New()
	h.Write(content[:])
	for i := range runs {
		if err := json.NewEncoder(h).Encode(runs[i].Labels); err != nil {
			return ledger.Hash{}, err
		}
	}
	return ledger.Hash(h.Sum(nil)), nil
}

// decide stores a version according to how it relates to the one before it.
//
// A runner that reuses its file names cannot replace results and sidecars at the
// same instant, so either may be seen beside the other's previous version. The
// order in which they came before tells which belongs to which.
func decide(tx *ledger.Tx, v *Version, now time.Time) (decision, error) {
	before := v.before.Accepted
	current, err := tx.StandingDrop(before.Drop)
	if err != nil {
		return decision{}, err
	}
	d := decision{accepted: ledger.Accepted{
		Content:  v.drop.Content.Hash[:],
		Modified: v.file.Stamp.Modified,
		Sidecars: v.file.Sidecars,
		Claims:   v.parsed.claims,
	}}
	sidecarsWritten := before.Drop == 0 || !maps.EqualFunc(before.Sidecars, v.file.Sidecars,
		func(a, b ledger.Stamp) bool { return a.Size == b.Size && a.Modified == b.Modified })

	if bytes.Equal(before.Content, d.accepted.Content) && before.Modified == d.accepted.Modified {
		if !sidecarsWritten {
			return decision{outcome: Unchanged, accepted: before}, nil
		}
		return relabel(tx, v, current, d, now)
	}

	if sidecarsWritten {
		d.accepted.SidecarsFollow = v.newestSidecar() > v.file.Stamp.Modified
	} else {
		d.accepted.SidecarsFollow, d.accepted.AwaitsSidecars = before.SidecarsFollow, before.SidecarsFollow
	}
	if current != nil && !before.Duplicate && v.extends(current) {
		d.outcome = Extended
		err := extend(tx, v, current, now)
		d.accepted.Drop = v.drop.ID
		return d, err
	}
	return store(tx, v, current, d, now)
}

// relabel deals with a file that is as it was, beside sidecars that are not.
func relabel(tx *ledger.Tx, v *Version, current *ledger.Drop, d decision, now time.Time) (decision, error) {
	before := v.before.Accepted
	if current != nil && current.Identity == v.drop.Identity {
		before.AwaitsSidecars = false
		return decision{outcome: Unchanged, accepted: before}, nil
	}
	if !before.AwaitsSidecars && v.contradicts(true) {
		// These are the labels of results still to come.
		return decision{outcome: Unchanged, accepted: before, labelsKept: true}, nil
	}

	var earlier *ledger.Drop
	if current != nil && !before.Duplicate {
		err := tx.Undo(current)
		if err != nil {
			return d, err
		}
		if earlier, err = tx.StandingDrop(current.Previous); err != nil {
			return d, err
		}
	}
	d.accepted.SidecarsFollow = true
	d, err := store(tx, v, earlier, d, now)
	d.outcome = Relabelled
	return d, err
}

// store adds a version as a drop of its own, unless it is a duplicate.
func store(tx *ledger.Tx, v *Version, earlier *ledger.Drop, d decision, now time.Time) (_ decision, err error) {
	if d.accepted.Drop, err = tx.FindDrop(v.drop.Identity); err != nil || d.accepted.Drop != 0 {
		d.outcome, d.accepted.Duplicate = Duplicate, true
		return d, err
	}
	d.outcome, err = add(tx, v, earlier, now)
	d.accepted.Drop = v.drop.ID
	return d, err
}

// extends reports whether v is a drop with more bytes at its end.
func (v *Version) extends(shorter *ledger.Drop) bool {
	size := shorter.Content.Size
	// The file's own labels may change as its first lines are completed.
	return size < len(v.data) && !v.contradicts(false) && sha256.Sum256(v.data[:size]) == shorter.Content.Hash
}

// contradicts reports whether a sidecar, or optionally the file itself, now
// says otherwise than it did when the file was last accepted.
func (v *Version) contradicts(fileToo bool) bool {
	for source, claim := range v.before.Accepted.Claims {
		if (fileToo || source != "") && labeling.Contradicts(claim, v.parsed.claims[source]) {
			return true
		}
	}
	return false
}

func (v *Version) newestSidecar() (modified int64) {
	for _, stamp := range v.file.Sidecars {
		modified = max(modified, stamp.Modified)
	}
	return modified
}
