package triage

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A line is the runs that are compared with each other.
type line struct{ suite, branch string }

// leftOut is the rank of a run whose commit is not on its branch.
const leftOut = -1

// An order ranks the runs of each line by their commits. Runs of one commit share
// a rank, and a run with no commit has one of its own.
type order struct {
	runs  []*ledger.Run
	ranks []int // by run id, less 1
	lines map[line][]*ledger.Run
	logs  map[line]*gitlog.Log
	// head is the last journal entry that has been judged in this order.
	head int64
}

// rank is leftOut, too, for a run that has arrived since.
func (o *order) rank(id ledger.RunID) int {
	if int(id) > len(o.ranks) {
		return leftOut
	}
	return o.ranks[id-1]
}

// A branchReader returns a line's history in git, if it has one, and which of
// the commits that are not in it the clone has all the same.
type branchReader func(l line, commits []string) (*gitlog.Log, map[string]bool)

func newOrder(runs []*ledger.Run, read branchReader) *order {
	o := &order{runs: runs, ranks: make([]int, len(runs)), lines: map[line][]*ledger.Run{}, logs: map[line]*gitlog.Log{}}
	for _, run := range runs {
		if key := (line{run.Suite, run.Branch}); !ledger.IsPullRequest(run.Branch) {
			o.lines[key] = append(o.lines[key], run)
		}
	}
	for key, runs := range o.lines {
		commits := make([]string, len(runs))
		for i, run := range runs {
			commits[i] = run.Commit
		}
		log, elsewhere := read(key, commits)
		o.logs[key] = log
		o.rankLine(runs, log, elsewhere)
	}
	return o
}

// rankLine also sorts runs by rank.
func (o *order) rankLine(runs []*ledger.Run, log *gitlog.Log, elsewhere map[string]bool) {
	// A commit is where its first standing run is.
	first := map[string]*ledger.Run{}
	for _, run := range runs {
		if f := first[run.Commit]; f == nil || run.Results > 0 && (f.Results == 0 || run.Time < f.Time) {
			first[run.Commit] = run
		}
	}
	places := make(map[ledger.RunID]gitlog.Place, len(runs))
	for _, run := range runs {
		ms := run.Time
		if run.Commit != "" {
			ms = first[run.Commit].Time
		}
		p := log.Place(run.Commit, ms)
		if places[run.ID] = p; offBranch(log, run.Commit, p, elsewhere) {
			o.ranks[run.ID-1] = leftOut
		}
	}
	slices.SortFunc(runs, func(a, b *ledger.Run) int {
		return cmp.Or(places[a.ID].Compare(places[b.ID]), cmp.Compare(a.Time, b.Time))
	})
	rank, last := leftOut, gitlog.Place{}
	for _, run := range runs {
		if o.ranks[run.ID-1] != leftOut {
			if rank == leftOut || places[run.ID] != last {
				rank, last = rank+1, places[run.ID]
			}
			o.ranks[run.ID-1] = rank
		}
	}
}

// offBranch reports whether a force push has removed a commit. One that the clone
// lacks may instead be newer than its last fetch, or older than its depth.
func offBranch(log *gitlog.Log, commit string, p gitlog.Place, elsewhere map[string]bool) bool {
	if log == nil || commit == "" || log.Has(commit) {
		return false
	}
	return elsewhere[commit] || 0 <= p.Index && p.Index < len(log.Commits)-1
}

// changedSince returns the lines in which the runs that old knew are now in
// another order, or left out otherwise.
func (o *order) changedSince(old *order) map[line]bool {
	changed := map[line]bool{}
	for key, runs := range old.lines {
		var before *ledger.Run
		for _, run := range runs {
			was, is := old.rank(run.ID), o.rank(run.ID)
			switch {
			case (was == leftOut) != (is == leftOut):
				changed[key] = true
			case was != leftOut:
				if before != nil && cmp.Compare(old.rank(before.ID), was) != cmp.Compare(o.rank(before.ID), is) {
					changed[key] = true
				}
				before = run
			}
		}
	}
	return changed
}

// gitLogs keeps the history of each line until its branch moves.
type gitLogs struct {
	log      *slog.Logger
	branches map[line]*branch
	// complaints holds the last fault logged for a line, so as not to repeat it.
	complaints map[line]string
}

type branch struct {
	tip       string
	log       *gitlog.Log
	runs      int
	elsewhere map[string]bool
}

func (g *gitLogs) reader(ctx context.Context, c *config.Config) branchReader {
	if g.branches == nil {
		g.branches, g.complaints = map[line]*branch{}, map[line]string{}
	}
	tips := map[gitlog.Clone]map[string]string{}
	return func(l line, commits []string) (*gitlog.Log, map[string]bool) {
		clone := gitlog.Clone(c.RepositoryOf(l.suite).Path)
		if clone == "" {
			return nil, nil
		}
		var err error
		if tips[clone] == nil {
			tips[clone], err = clone.Tips(ctx)
		}
		if tip := tips[clone][l.branch]; err == nil && tip != "" {
			err = g.refresh(ctx, clone, l, tip, commits)
		}
		if err != nil && ctx.Err() == nil && g.complaints[l] != err.Error() {
			g.complaints[l] = err.Error()
			g.log.Warn("Cannot read a repository; commits are in the order last read from it since the start, or else of time", "suite", l.suite, "branch", l.branch, "err", err)
		}
		if b := g.branches[l]; b != nil {
			return b.log, b.elsewhere
		}
		return nil, nil
	}
}

func (g *gitLogs) refresh(ctx context.Context, clone gitlog.Clone, l line, tip string, commits []string) (err error) {
	old, b := g.branches[l], &branch{tip: tip, runs: len(commits)}
	switch {
	case old != nil && old.tip == tip && old.runs == b.runs:
		return nil
	case old != nil && old.tip == tip:
		b.log = old.log
	default:
		if b.log, err = clone.Log(ctx, tip); err != nil {
			return err
		}
	}
	missing := slices.DeleteFunc(commits, b.log.Has)
	if len(missing) == b.runs {
		// To leave all of them out would end detection unnoticed.
		return errors.New("none of the suite's commits is on this branch")
	}
	if b.elsewhere, err = clone.Has(ctx, missing); err == nil {
		g.branches[l] = b
	}
	return err
}
