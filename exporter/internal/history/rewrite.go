package history

import "github.com/benchtail/benchtail/exporter/internal/ledger"

// maxAdded is how many more commits than it removed a force push is taken to have added, at most.
const maxAdded = 10

// A Rewrite is what force pushes have done to a branch around and after some run.
type Rewrite struct {
	// Kept is the rank of that run or, if it has been removed too, of the last commit before it.
	Kept int
	// Removed counts the measured commits that are gone.
	Removed int
	// Fresh reports that the commits in their place may still be unmeasured.
	Fresh bool
}

// RewriteAfter returns what has been removed after a run, or replaced by commits that the run is among.
func (b *Branch) RewriteAfter(id ledger.RunID) Rewrite {
	r := Rewrite{Kept: b.Rank(id)}
	if len(b.removed) == 0 {
		return r
	}
	if r.Kept == LeftOut {
		r.Kept = b.before("", b.view.ledger.Run(id).Time)
	}
	// What a rebase has brought in from the parent replaces none of the branch's own commits.
	r.Kept = max(r.Kept, b.fork-1)
	for kept, removed := range b.removedAfter() {
		if r.Kept < kept+removed+maxAdded {
			r.Removed += removed
		}
	}
	r.Fresh = r.Removed > 0 && b.Len()-1-r.Kept < r.Removed+maxAdded
	return r
}

// countRemoved returns, by the rank of a commit, how many removed ones followed it in time.
func (b *Branch) countRemoved() map[int]int {
	counts := map[int]int{}
	for i, run := range b.removed {
		if i == 0 || run.Commit != b.removed[i-1].Commit {
			counts[max(b.before("", run.Time), b.fork-1)]++
		}
	}
	return counts
}

// IsTip reports whether git knows no commit on the branch after the one with a rank.
func (b *Branch) IsTip(rank int) bool {
	log := b.git.log
	return log == nil || rank != LeftOut && log.Place(b.at(rank).hash, b.at(rank).time).Index == len(log.Commits)-1
}
