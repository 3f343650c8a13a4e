package history

import (
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// findForks gives each branch the history before it began. It can inherit only
// from one that began earlier, so there are no cycles.
func (s *suite) findForks() {
	type origin struct {
		branch *Branch
		index  int // among its own commits
	}
	measured, trunkBegan := map[string]origin{}, false
	for i, b := range s.branches {
		if b.Name == result.ReleaseBranch {
			continue
		}
		first := b.commits[0]
		_, b.repeatsParent = measured[first.hash]
		if log := b.git.log; log != nil && len(measured) > 0 {
			for _, c := range slices.Backward(log.Commits[:first.place.Index+1]) {
				if o, ok := measured[c.Hash]; ok && c.Hash != first.hash {
					b.parent, b.fork = o.branch, o.branch.fork+o.index+1
					break
				}
			}
		} else if trunkBegan {
			b.forkWithoutGit(s.trunk)
		}

		trunkBegan = trunkBegan || b == s.trunk
		for index, c := range b.commits {
			if _, known := measured[c.hash]; i < len(s.branches)-1 && c.hash != "" && len(c.runs) > 0 && (!known || b == s.trunk) {
				measured[c.hash] = origin{b, index}
			}
		}
	}
}

// forkWithoutGit takes the branch to have been cut from the trunk: at a commit
// that both have, at the merge base that a run names, or else at the time of its first commit.
func (b *Branch) forkWithoutGit(trunk *Branch) {
	first := b.commits[0]
	i := slices.IndexFunc(first.all, func(run *ledger.Run) bool { return run.MergeBase != "" })
	switch shared := trunk.Find(first.hash); {
	case shared != LeftOut:
		b.fork = shared
	case i >= 0 && trunk.canPlace(first.all[i]):
		b.fork = trunk.BaseOf(first.all[i].MergeBase, first.all[i]) + 1
	default:
		b.fork, b.ForkGuessed = trunk.before("", first.time)+1, true
	}
	if b.fork > 0 {
		b.parent = trunk
	}
}

// canPlace reports whether the merge base that a run names has a known place on the branch.
func (b *Branch) canPlace(run *ledger.Run) bool {
	return b.Find(run.MergeBase) != LeftOut || b.git.log.Has(run.MergeBase) || !run.MergeBaseTime.IsZero()
}

// BaseOf returns the rank of the commit that a run of another branch was made on,
// or [LeftOut]: its merge base, or else the last before that, or before the run if
// the merge base has no known place. It is never the run's own commit, which a
// fast-forward may since have put on this branch.
func (b *Branch) BaseOf(mergeBase string, run *ledger.Run) int {
	rank := b.Find(mergeBase)
	if ms := run.Time; rank == LeftOut {
		if !run.MergeBaseTime.IsZero() {
			// Runs of one commit are moved a millisecond apart, and git has only seconds.
			ms = run.MergeBaseTime.UnixMilli() + 999
		}
		rank = b.before(mergeBase, ms)
	}
	if own := b.Find(run.Commit); own != LeftOut {
		return min(rank, own-1)
	}
	return rank
}
