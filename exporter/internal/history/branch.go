package history

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/parsers/result"
)

// jobLength is how far apart runs with no commit may be, and still be of one job.
const jobLength = time.Hour

// A Branch is the measured commits of one branch of a suite, in order. A commit's
// rank is its index. Those that the branch inherits come first.
type Branch struct {
	Suite, Name string
	// Runs are its own that have results, in order of commit and then of time.
	Runs []*ledger.Run
	// ForkGuessed reports that only times tell where it left the branch that it inherits from.
	ForkGuessed bool

	view *View
	git  *gitBranch
	// It inherits the first fork commits of parent, which may be nil.
	parent *Branch
	fork   int
	// repeatsParent reports that its first commit has been measured on parent too.
	repeatsParent bool
	commits       []*commit // its own
	removed       []*ledger.Run
	removedAfter  func() map[int]int // countRemoved, once
	end           int64              // when it was abandoned, or Never
}

// A commit is the runs of one commit or, where they name none, of one job.
type commit struct {
	// all are its runs, and runs those of them that have results.
	all, runs []*ledger.Run
	hash      string
	// time is that of its first run, so that a late rerun does not move it.
	time  int64
	place gitlog.Place
	// measured counts the branch's commits with results, up to and with this one.
	measured int
}

// newBranch takes runs in order of id.
func newBranch(v *View, key branchKey, runs []*ledger.Run, git *gitBranch) *Branch {
	b := &Branch{view: v, Suite: key.suite, Name: key.name, git: git, end: Never}
	b.removedAfter = sync.OnceValue(b.countRemoved)
	for _, c := range groupByCommit(runs, git.log) {
		if c.place = git.log.Place(c.hash, c.time); ledger.IsPullRequest(b.Name) {
			// A push may bring an older commit, or bring one back.
			c.place = gitlog.Place{Time: int64(slices.MaxFunc(c.all, func(a, b *ledger.Run) int { return cmp.Compare(a.ID, b.ID) }).ID)}
		}
		if git.removed(c.hash, c.place) {
			b.removed = append(b.removed, c.runs...)
		} else {
			b.commits = append(b.commits, c)
		}
	}
	slices.SortFunc(b.commits, func(a, b *commit) int { return a.place.Compare(b.place) })
	if b.Name == result.ReleaseBranch {
		b.commits = orderReleases(b.commits, git.ancestors)
	}
	measured := 0
	for _, c := range b.commits {
		measured += min(len(c.runs), 1)
		b.Runs, c.measured = append(b.Runs, c.runs...), measured
	}
	return b
}

func groupByCommit(runs []*ledger.Run, log *gitlog.Log) (commits []*commit) {
	type key struct{ hash, tag, job string }
	known := map[key]*commit{}
	slices.SortFunc(runs, func(a, b *ledger.Run) int { return cmp.Compare(a.Time, b.Time) })
	for _, run := range runs {
		k := key{hash: log.Full(run.Commit)}
		if k.hash == "" && run.Branch == result.ReleaseBranch {
			k.tag = run.Tag
		}
		c := known[k]
		if k == (key{}) {
			// A key that is the same every night names no job.
			if k.job = run.RunKey; k.job != "" && known[k] != nil && run.Time-known[k].time < jobLength.Milliseconds() {
				c = known[k]
			} else {
				c = nil
			}
		}
		if c == nil {
			c = &commit{hash: k.hash, time: run.Time}
			known[k], commits = c, append(commits, c)
		}
		if c.all = append(c.all, run); run.Results > 0 {
			c.runs = append(c.runs, run)
			c.time = c.runs[0].Time
		}
	}
	return commits
}

func (b *Branch) placeRuns() {
	places := b.view.places
	for i, c := range b.commits {
		for _, run := range c.all {
			places[run.ID-1] = place{branch: b, rank: b.fork + i}
		}
	}
	earliest := map[result.Track]int64{} // by runner, among later commits
	for _, run := range slices.Backward(b.Runs) {
		runner := run.Runner()
		if t, ok := earliest[runner]; ok && t < run.Time {
			places[run.ID-1].late = true
		} else {
			earliest[runner] = run.Time
		}
	}
}

// Parent returns the branch that it inherits from, or nil.
func (b *Branch) Parent() *Branch { return b.parent }

// Len returns the number of commits.
func (b *Branch) Len() int { return b.fork + len(b.commits) }

func (b *Branch) at(rank int) *commit {
	if rank < b.fork {
		return b.parent.at(rank)
	}
	return b.commits[rank-b.fork]
}

// RunsAt returns the runs with results of the commit with a rank, oldest first.
func (b *Branch) RunsAt(rank int) []*ledger.Run { return b.at(rank).runs }

// Rank returns the rank of a run's commit, or [LeftOut].
func (b *Branch) Rank(run ledger.RunID) int {
	p := b.view.placeOf(run)
	for owner := b; owner != p.branch; owner = owner.parent {
		if owner.parent == nil || p.rank >= owner.fork {
			return LeftOut
		}
	}
	return p.rank
}

// Inherits reports whether a commit is one of the branch that this one was cut from.
func (b *Branch) Inherits(rank int) bool { return rank < b.fork || rank == b.fork && b.repeatsParent }

// Find returns the rank of a commit that has results, or [LeftOut]. Its hash may be cut short.
func (b *Branch) Find(hash string) int {
	for rank := b.Len() - 1; rank >= 0 && hash != ""; rank-- {
		if c := b.at(rank); len(c.runs) > 0 && selector.Commit(hash).Matches(c.hash) {
			return rank
		}
	}
	return LeftOut
}

// before returns the rank of the last commit at or before another, which need not
// have been measured, or [LeftOut]. If git does not know it, its time places it.
func (b *Branch) before(hash string, ms int64) int {
	limit := b.git.log.Place(hash, ms)
	for rank := b.Len() - 1; rank >= 0; rank-- {
		if c := b.at(rank); rank >= b.fork && c.place.Compare(limit) <= 0 || rank < b.fork && b.git.log.Place(c.hash, c.time).Compare(limit) <= 0 {
			return rank
		}
	}
	return LeftOut
}
