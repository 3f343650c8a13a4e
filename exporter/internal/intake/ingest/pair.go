package ingest

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// pair finds, for each run of the file, the part that an earlier reading of the
// same bytes made of it. Labels may have changed since, so it goes by ever fewer.
// Runs share a part where they used to be read as one.
func (p *placer) pair(drop ledger.DropID, parts []ledger.Part) (map[*result.Run]ledger.Part, error) {
	var held, vacant []ledger.Part
	for _, part := range parts {
		isVacant, err := p.tx.Vacant(part)
		owner, ownerErr := p.tx.Owner(part)
		if err := cmp.Or(err, ownerErr); err != nil {
			return nil, err
		}
		// A run that a rewrite has replaced stays so, whatever became of its part.
		if isVacant && owner == drop {
			vacant = append(vacant, part)
		} else {
			held = append(held, part)
		}
	}
	pairs, runs := map[*result.Run]ledger.Part{}, p.v.parsed.Runs
	// by pairs in order those that have equal keys, and returns the other parts.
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
	kin := map[runIdentity]ledger.Part{}
	occasion := func(id runIdentity) runIdentity { return runIdentity{commit: id.commit, runTime: id.runTime} }
	for _, part := range held {
		kin[occasion(p.identifyPart(part))] = part
	}
	whole := func(id runIdentity) runIdentity { return id }
	held = by(held, whole)
	held = by(held, occasion)
	if len(held) == len(runs)-len(pairs) {
		by(held, func(runIdentity) runIdentity { return runIdentity{} })
	}
	slices.Reverse(vacant) // The last to have held it.
	by(vacant, whole)
	for i := range runs {
		part, split := kin[occasion(identify(runs[i].Labels, runs[i].RunTime))]
		if _, paired := pairs[&runs[i]]; !paired && split {
			pairs[&runs[i]] = part
		}
	}
	return pairs, nil
}
