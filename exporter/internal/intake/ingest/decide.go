package ingest

import (
	"cmp"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A decision is what a readable version of a file turned out to be.
type decision struct {
	outcome  Outcome
	accepted ledger.Accepted
}

// decide stores a version according to how it relates to the one before it.
func decide(p *placer) (decision, error) {
	v := p.v
	current, err := p.tx.LiveDrop(v.previous.Drop)
	if err != nil {
		return decision{}, err
	}
	if current != nil && v.moved {
		current.Path = v.drop.Path
		if err := p.tx.MoveDrop(current.ID, current.Path); err != nil {
			return decision{}, err
		}
	}
	if v.untouched() {
		return relabel(p, current)
	}

	d := decision{accepted: v.accepted()}
	if d.accepted.AwaitsSidecar, err = recordSidecarUse(p.tx, v); err != nil {
		return d, err
	}
	if current != nil && v.appended() && !v.contradicts(false) && v.extends(current) {
		d.outcome, err = Extended, p.extend(current)
		d.accepted.Drop, d.accepted.AwaitsSidecar = v.drop.ID, v.previous.AwaitsSidecar && d.accepted.AwaitsSidecar
		return d, err
	}
	// Neither a copy of a file nor a later stretch of it replaces its drop.
	if current != nil && (current.Path != v.drop.Path || v.offset > 0) {
		current = nil
	}
	return store(p, current, d)
}

// relabel deals with a file that is as it was, in other surroundings.
func relabel(p *placer, current *ledger.Drop) (decision, error) {
	v, labels := p.v, p.v.labels()
	kept := decision{outcome: Unchanged, accepted: v.previous}
	kept.accepted.Stamp = v.file.Stamp
	otherRun := !strings.HasPrefix(labels.Commit, v.previous.Commit) || v.previous.RunKey != "" && labels.RunKey != v.previous.RunKey
	switch {
	case current != nil && current.Identity == v.drop.Identity:
		return kept, nil
	case v.moved && (v.previous.Commit != "" || labels.Commit == ""),
		v.previous.Outlived,
		v.contradicts(true) && (!v.previous.AwaitsSidecar || !otherRun):
		// What is around it now is about other results.
		kept.accepted.Outlived = true
		return kept, nil
	}

	d := decision{outcome: Relabelled, accepted: v.accepted()}
	_, err := recordSidecarUse(p.tx, v)
	if err != nil {
		return d, err
	}
	// Exact counters repeat, and then the drop is rightly that of the run before.
	if current == nil || current.Path != v.drop.Path || v.previous.Repeat && otherRun {
		return relabelled(store(p, nil, d))
	}
	if same, err := p.sameRuns(current); err != nil {
		return d, err
	} else if same {
		d.accepted.Drop = current.ID
		return d, p.extend(current)
	}
	if p.predecessors, err = p.pair(current.ID, p.previousParts); err != nil {
		return d, err
	}
	if err := p.tx.Undo(current); err != nil {
		return d, err
	}
	earlier, err := p.tx.LiveDrop(current.Previous)
	if err != nil {
		return d, err
	}
	return relabelled(store(p, earlier, d))
}

func relabelled(d decision, err error) (decision, error) {
	d.outcome = Relabelled
	return d, err
}

// store adds a version as a drop of its own, unless it is a duplicate.
func store(p *placer, earlier *ledger.Drop, d decision) (_ decision, err error) {
	if d.accepted.Drop, err = p.tx.FindDrop(p.v.drop.Identity); err != nil || d.accepted.Drop != 0 {
		d.outcome, d.accepted.Repeat = Duplicate, true
		return d, err
	}
	d.outcome, err = p.add(earlier)
	d.accepted.Drop = p.v.drop.ID
	return d, err
}

func (v *Version) accepted() ledger.Accepted {
	hash := v.drop.Content.Hash
	if v.offset > 0 {
		hash = sha256.Sum256(v.content)
	}
	return ledger.Accepted{
		Stamp: v.file.Stamp, Hash: hash[:], Size: len(v.content), Offset: v.offset, Header: v.header,
		Claims: v.parsed.sourceLabels, Commit: v.labels().Commit, RunKey: v.labels().RunKey,
	}
}

// togetherWithin is how soon after a sidecar results count as having come with it.
const togetherWithin = 500 * time.Millisecond

// recordSidecarUse records that v uses its sidecars, and reports whether its own is
// likely still to come.
//
// A runner that reuses names cannot replace results and sidecar at the same
// instant, so either may be seen beside the other's previous version. A sidecar
// that came after the results it last labelled will do so again.
func recordSidecarUse(tx *ledger.DropTx, v *Version) (awaits bool, err error) {
	if v.upload != "" {
		return false, nil
	}
	for _, name := range v.parsed.Sidecars {
		given, ours := v.parsed.sourceLabels[name]
		if !ours {
			given = v.parsed.sourceLabels[""]
		}
		if given.Commit == "" && given.RunKey == "" {
			continue // It is not written for each run.
		}
		stamp := v.file.Sidecars[name]
		lead := arrival(v.file.Stamp).Sub(arrival(stamp))
		use, err := tx.SidecarUse(name)
		switch {
		case err != nil:
			return false, err
		case use.Modified == stamp.Modified:
			awaits = awaits || use.Followed && lead > togetherWithin
		default:
			if err := tx.PutSidecarUse(name, ledger.SidecarUse{Modified: stamp.Modified, Followed: lead < 0 || v.untouched() && !v.moved}); err != nil {
				return false, err
			}
		}
	}
	return awaits, nil
}

// arrival is when a file came into the folder: a copy may keep an old modification time.
func arrival(s ledger.Stamp) time.Time { return time.Unix(0, cmp.Or(s.Changed, s.Modified)) }
