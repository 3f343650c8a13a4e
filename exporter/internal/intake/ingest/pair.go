package ingest

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// pair finds, for each run of the file, the part that an earlier parse of the same
// bytes gave. Labels may have changed since, so it compares all of them, then commit
// and time, then only the order. Runs that used to be read as one share a part.
func (p *placer) pair(drop ledger.DropID, parts []ledger.Part) (map[*result.Run]ledger.Part, error) {
	var held, empty []ledger.Part
	for _, part := range parts {
		isEmpty, err := p.tx.IsEmpty(part)
		owner, ownerErr := p.tx.Owner(part)
		if err := cmp.Or(err, ownerErr); err != nil {
			return nil, err
		}
		// A part that a rewrite took over is paired even if empty, so its run stays replaced.
		if isEmpty && owner == drop {
			empty = append(empty, part)
		} else {
			held = append(held, part)
		}
	}
	pairs, runs := map[*result.Run]ledger.Part{}, p.v.parsed.Runs
	// by pairs runs and parts with equal keys, in order, and returns the parts left over.
	by := func(parts []ledger.Part, key func(runIdentity) runIdentity) []ledger.Part {
		waiting := map[runIdentity][]*result.Run{}
		for i := range runs {
			if _, paired := pairs[&runs[i]]; !paired {
				k := key(identify(runs[i].Labels, runs[i].RunTime))
				waiting[k] = append(waiting[k], &runs[i])
			}
		}
		return slices.DeleteFunc(parts, func(part ledger.Part) bool {
			k := key(p.identifyPart(part))
			if len(waiting[k]) == 0 {
				return false
			}
			pairs[waiting[k][0]], waiting[k] = part, waiting[k][1:]
			return true
		})
	}
	siblings := map[runIdentity]ledger.Part{}
	commitAndTime := func(id runIdentity) runIdentity { return runIdentity{commit: id.commit, runTime: id.runTime} }
	for _, part := range held {
		siblings[commitAndTime(p.identifyPart(part))] = part
	}
	whole := func(id runIdentity) runIdentity { return id }
	held = by(held, whole)
	held = by(held, commitAndTime)
	if len(held) == len(runs)-len(pairs) {
		by(held, func(runIdentity) runIdentity { return runIdentity{} })
	}
	slices.Reverse(empty) // Prefer the part that held the run last.
	by(empty, whole)
	for i := range runs {
		part, split := siblings[commitAndTime(identify(runs[i].Labels, runs[i].RunTime))]
		if _, paired := pairs[&runs[i]]; !paired && split {
			pairs[&runs[i]] = part
		}
	}
	return pairs, nil
}
