package history

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

const fetchInterval = time.Minute

// A gitBranch is what a clone says of one branch of a suite.
type gitBranch struct {
	// tip and runs are what it was read for. It is read again when either changes.
	tip  string
	runs int

	log *gitlog.Log
	// elsewhere has the commits that the clone has, though not on this branch.
	elsewhere map[string]string
	// ancestors is set in place of those for releases, which are no branch in git.
	ancestors map[string][]string
	// problem says why the last reading failed. The rest is then from the one before.
	problem string
}

// removed reports whether a force push has removed a commit. One that the clone
// lacks may instead be newer than its last fetch, or older than its depth.
func (g *gitBranch) removed(commit string, p gitlog.Place) bool {
	if g.log == nil || commit == "" || g.log.Has(commit) {
		return false
	}
	return g.elsewhere[commit] != "" || 0 <= p.Index && p.Index < len(g.log.Commits)-1
}

// Refresh reads what has changed in the clones, and returns the view with that.
func (h *History) Refresh(ctx context.Context) *View {
	h.refreshing.Lock()
	defer h.refreshing.Unlock()
	commits := map[branchKey][]string{}
	for _, run := range h.ledger.Runs() {
		if key := keyOf(run); !ledger.IsPullRequest(run.Branch) && h.cloneOf(run.Suite) != "" {
			commits[key] = append(commits[key], run.Commit)
		}
	}

	old, read := h.git, map[branchKey]*gitBranch{}
	tips := map[gitlog.Clone]func() (map[string]string, error){}
	for key := range commits {
		clone := h.cloneOf(key.suite)
		if tips[clone] == nil {
			tips[clone] = sync.OnceValues(func() (map[string]string, error) { return clone.Tips(ctx) })
		}
		all, err := tips[clone]()
		if read[key] = old[key]; err == nil {
			read[key], err = h.readBranch(ctx, key, all, commits[key], old[key])
		}
		if err != nil && ctx.Err() == nil {
			read[key] = h.withProblem(key, old[key], err)
		}
	}
	if ctx.Err() == nil && !maps.Equal(read, old) {
		h.mu.Lock()
		h.git, h.view = read, nil
		h.mu.Unlock()
	}
	return h.View()
}

func (h *History) cloneOf(suite string) gitlog.Clone {
	return gitlog.Clone(h.config.RepositoryOf(suite).Path)
}

// readBranch returns old itself if nothing has changed.
func (h *History) readBranch(ctx context.Context, key branchKey, tips map[string]string, commits []string, old *gitBranch) (_ *gitBranch, err error) {
	clone, b := h.cloneOf(key.suite), &gitBranch{tip: tips[key.name], runs: len(commits)}
	if key.name == result.ReleaseBranch {
		// The commit of a release may come with any fetch.
		b.tip = strings.Join(slices.Sorted(maps.Values(tips)), "")
	}
	switch {
	case b.tip == "" || old != nil && old.tip == b.tip && old.runs == b.runs && old.problem == "":
		return old, nil
	case key.name == result.ReleaseBranch:
		b.ancestors, err = clone.Ancestors(ctx, commits)
		return b, err
	case old != nil && old.tip == b.tip:
		b.log = old.log
	default:
		if b.log, err = clone.Log(ctx, b.tip); err != nil {
			return nil, err
		}
	}
	missing := slices.DeleteFunc(commits, b.log.Has)
	if len(missing) == b.runs {
		// To leave all of them out would end detection unnoticed.
		return nil, errors.New("none of the suite's commits is on this branch")
	}
	b.elsewhere, err = clone.Resolve(ctx, missing)
	return b, err
}

// withProblem logs an error unless it was the last one too.
func (h *History) withProblem(key branchKey, old *gitBranch, err error) *gitBranch {
	b := *cmp.Or(old, &gitBranch{})
	if b.problem == err.Error() {
		return old
	}
	b.problem = err.Error()
	h.log.Warn("Cannot read a repository; commits are in the order last read from it since the start, or else of time", "suite", key.suite, "branch", key.name, "err", err)
	return &b
}

// KeepFetching keeps the clones current that are configured so, until ctx ends.
func (h *History) KeepFetching(ctx context.Context) {
	var fetching sync.WaitGroup
	defer fetching.Wait()
	for _, r := range h.config.Repositories {
		fetching.Go(func() {
			for r.Fetch && ctx.Err() == nil {
				if err := gitlog.Clone(r.Path).Fetch(ctx); err != nil && ctx.Err() == nil {
					h.log.Warn("Cannot fetch a repository", "err", err)
				}
				select {
				case <-ctx.Done():
				case <-time.After(fetchInterval):
				}
			}
		})
	}
}

// Commits returns the commits in a step's range, oldest first: all of them where a
// repository is configured, and else its last.
func (v *View) Commits(s *ledger.Step) []gitlog.Commit {
	base, commit := v.ledger.Commits(s)
	if commit == "" {
		return nil
	}
	run := v.ledger.Run(s.Run)
	if log := v.BranchOf(run).git.log; log != nil {
		from, hasBase := log.Find(base)
		if to, hasCommit := log.Find(commit); hasBase && hasCommit && from < to {
			return log.Commits[from+1 : to+1]
		}
	}
	if v.ledger.Bisected(s) {
		return []gitlog.Commit{{Hash: commit, Subject: s.Bisection.Subject, Author: s.Bisection.Author}}
	}
	return []gitlog.Commit{{Hash: commit, Subject: run.Subject}}
}

// MergeBase returns the last commit that the branch shares with another commit, or
// nothing if there is no clone that can tell.
func (b *Branch) MergeBase(ctx context.Context, commit string) string {
	if b.git.log == nil {
		return ""
	}
	return b.view.history.cloneOf(b.Suite).MergeBase(ctx, b.git.tip, commit)
}

// InGit reports whether a clone has a commit on this branch, measured or not.
func (b *Branch) InGit(commit string) bool { return b.git.log.Has(commit) }
