// Package history orders the runs of each branch by their commits.
package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A Line is the runs that are compared with each other.
type Line struct{ Suite, Branch string }

// LeftOut is the rank of a run whose commit is not on its branch.
const LeftOut = -1

// A View ranks the runs of each line by their commits. Runs of one commit share
// a rank, and a run with no commit has one of its own.
type View struct {
	runs  []*ledger.Run
	ranks []int // by run id, less 1
	Lines map[Line][]*ledger.Run
	logs  map[Line]*gitlog.Log
}

// Rank is LeftOut, too, for a run that has arrived since.
func (o *View) Rank(id ledger.RunID) int {
	if int(id) > len(o.ranks) {
		return LeftOut
	}
	return o.ranks[id-1]
}

// A branchReader returns a line's history in git, if it has one, and which of
// the commits that are not in it the clone has all the same.
type branchReader func(l Line, commits []string) (*gitlog.Log, map[string]bool)

func newOrder(runs []*ledger.Run, read branchReader) *View {
	o := &View{runs: runs, ranks: make([]int, len(runs)), Lines: map[Line][]*ledger.Run{}, logs: map[Line]*gitlog.Log{}}
	for _, run := range runs {
		if key := (Line{run.Suite, run.Branch}); !ledger.IsPullRequest(run.Branch) {
			o.Lines[key] = append(o.Lines[key], run)
		}
	}
	for key, runs := range o.Lines {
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
func (o *View) rankLine(runs []*ledger.Run, log *gitlog.Log, elsewhere map[string]bool) {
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
			o.ranks[run.ID-1] = LeftOut
		}
	}
	slices.SortFunc(runs, func(a, b *ledger.Run) int {
		return cmp.Or(places[a.ID].Compare(places[b.ID]), cmp.Compare(a.Time, b.Time))
	})
	rank, last := LeftOut, gitlog.Place{}
	for _, run := range runs {
		if o.ranks[run.ID-1] != LeftOut {
			if rank == LeftOut || places[run.ID] != last {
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

// ChangedSince returns the lines in which the runs that old knew are now in
// another order, or left out otherwise.
func (o *View) ChangedSince(old *View) map[Line]bool {
	changed := map[Line]bool{}
	for key, runs := range old.Lines {
		var before *ledger.Run
		for _, run := range runs {
			was, is := old.Rank(run.ID), o.Rank(run.ID)
			switch {
			case (was == LeftOut) != (is == LeftOut):
				changed[key] = true
			case was != LeftOut:
				if before != nil && cmp.Compare(old.Rank(before.ID), was) != cmp.Compare(o.Rank(before.ID), is) {
					changed[key] = true
				}
				before = run
			}
		}
	}
	return changed
}

// A History reads a ledger and the repositories of its suites.
type History struct {
	ledger ledger.Findings
	config *config.Config
	logs   gitLogs
	view   atomic.Pointer[View]
}

// New returns the History of l.
func New(l ledger.Findings, c *config.Config, log *slog.Logger) *History {
	h := &History{ledger: l, config: c, logs: gitLogs{log: log}}
	h.view.Store(&View{})
	return h
}

// Refresh reads the ledger and the repositories. Calls must take turns.
func (h *History) Refresh(ctx context.Context) *View {
	h.view.Store(newOrder(h.ledger.Runs(), h.logs.reader(ctx, h.config)))
	return h.View()
}

// View returns what [History.Refresh] last read.
func (h *History) View() *View { return h.view.Load() }

// gitLogs keeps the history of each line until its branch moves.
type gitLogs struct {
	log      *slog.Logger
	branches map[Line]*branch
	// complaints holds the last fault logged for a Line, so as not to repeat it.
	complaints map[Line]string
}

type branch struct {
	tip       string
	log       *gitlog.Log
	runs      int
	elsewhere map[string]bool
}

func (g *gitLogs) reader(ctx context.Context, c *config.Config) branchReader {
	if g.branches == nil {
		g.branches, g.complaints = map[Line]*branch{}, map[Line]string{}
	}
	tips := map[gitlog.Clone]map[string]string{}
	return func(l Line, commits []string) (*gitlog.Log, map[string]bool) {
		clone := gitlog.Clone(c.RepositoryOf(l.Suite).Path)
		if clone == "" {
			return nil, nil
		}
		var err error
		if tips[clone] == nil {
			tips[clone], err = clone.Tips(ctx)
		}
		if tip := tips[clone][l.Branch]; err == nil && tip != "" {
			err = g.refresh(ctx, clone, l, tip, commits)
		}
		if err != nil && ctx.Err() == nil && g.complaints[l] != err.Error() {
			g.complaints[l] = err.Error()
			g.log.Warn("Cannot read a repository; commits are in the order last read from it since the start, or else of time", "suite", l.Suite, "branch", l.Branch, "err", err)
		}
		if b := g.branches[l]; b != nil {
			return b.log, b.elsewhere
		}
		return nil, nil
	}
}

func (g *gitLogs) refresh(ctx context.Context, clone gitlog.Clone, l Line, tip string, commits []string) (err error) {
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
