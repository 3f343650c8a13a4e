package gather

import (
	"context"
	"fmt"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
)

// lookBack is how many commits a base may go back for whole results from the head's machine.
const lookBack = 10

// A choice is the revision that a side stands for in one suite, and why.
type choice struct {
	revision revision
	note     string
	warning  string
}

func (q *search) revisionsOf(s *selection, suite string) ([]revision, *gitlog.Log) {
	runs := filter(s.runs, func(r *ledger.Run) bool { return r.Suite == suite })
	if len(runs) == 0 {
		return nil, nil
	}
	if s.pinned() {
		return []revision{runs}, nil
	}
	log := q.Log(suite, runs[0].Branch)
	return revisions(runs, log), log
}

// chooseHead takes the newest revision. Toolchains and machines are best compared
// on one commit, so for those it is the newest that all sides have, if any.
func (q *search) chooseHead(suite string, s *selection, all []*selection) choice {
	candidates, _ := q.revisionsOf(s, suite)
	newest := choice{revision: candidates[len(candidates)-1]}
	if len(candidates) == 1 {
		return newest
	}
	if len(all) > 1 && !slices.ContainsFunc(all, func(other *selection) bool { return other.runs[0].Branch != s.runs[0].Branch || other.pinned() }) {
		for _, candidate := range slices.Backward(candidates) {
			if !slices.ContainsFunc(all, func(other *selection) bool {
				return !slices.ContainsFunc(other.runs, func(r *ledger.Run) bool { return r.Suite == suite && r.Commit != "" && r.Commit == candidate[0].Commit })
			}) {
				return choice{revision: candidate, note: "the newest that all sides have"}
			}
		}
	}
	newest.note = "the newest with results"
	return newest
}

// chooseBase takes, for a pull request, the revision that it was made on.
func (q *search) chooseBase(ctx context.Context, suite string, all []*selection, head revision) (choice, error) {
	base := all[0]
	if head == nil || !ledger.IsPullRequest(head[0].Branch) || base.pinned() || ledger.IsPullRequest(base.runs[0].Branch) {
		return q.chooseHead(suite, base, all), nil
	}
	candidates, log := q.revisionsOf(base, suite)
	run := head[len(head)-1]
	mergeBase, ms := run.MergeBase, run.Time
	if !run.MergeBaseTime.IsZero() {
		// Runs of one commit are moved a millisecond apart, and git has only seconds.
		ms = run.MergeBaseTime.UnixMilli() + 999
	}
	if clone := gitlog.Clone(q.Config.RepositoryOf(suite).Path); mergeBase == "" && log != nil {
		mergeBase = clone.MergeBase(ctx, log.Commits[len(log.Commits)-1].Hash, run.Commit)
	}

	at := slices.IndexFunc(candidates, func(r revision) bool { return r.has(mergeBase) })
	exact := at >= 0
	if !exact {
		limit := log.Place(mergeBase, ms)
		for at+1 < len(candidates) && candidates[at+1].place(log).Compare(limit) <= 0 {
			at++
		}
	}
	if at < 0 {
		return choice{}, Error{fmt.Errorf("%s has no results from as early as %s in the suite %q: name a commit as the base", base.text, run.Branch, suite), true}
	}
	chosen := at
	for i := at; i >= max(at-lookBack, 0); i-- {
		if q.lacks(candidates[i]) == "" && candidates[i].sharesMachine(head) {
			chosen = i
			break
		}
	}

	if exact && chosen == at {
		return choice{revision: candidates[at], note: "the merge base of " + run.Branch}, nil
	}
	results := "results"
	if chosen < at {
		results = "whole results from the same machine"
	}
	c, why := choice{revision: candidates[chosen]}, fmt.Sprintf("%s, the merge base of %s, has none", display.Commit(mergeBase), run.Branch)
	switch {
	case mergeBase == "":
		why = fmt.Sprintf("the merge base of %s is not known", run.Branch)
	case exact || !run.MergeBaseTime.IsZero() || log.Has(mergeBase):
		c.note = fmt.Sprintf("the nearest earlier commit with %s, since %s", results, why)
		return c, nil
	default:
		why += " and could not be placed"
	}
	c.note = fmt.Sprintf("the last commit with %s before the head's time, since %s", results, why)
	c.warning = fmt.Sprintf("it may be later than the merge base of %s: push with --merge-base and --merge-base-time, or give the daemon a clone", run.Branch)
	return c, nil
}

func (r revision) sharesMachine(other revision) bool {
	return slices.ContainsFunc(r, func(a *ledger.Run) bool {
		return slices.ContainsFunc(other, func(b *ledger.Run) bool { return a.Machine == b.Machine })
	})
}

// TargetOf guesses the branch that a pull request is for, which no label names: of
// those with results for its merge base, or else of all, the default one or else the
// one with the most runs. It returns nothing if the suite has only pull requests.
func TargetOf(pr *ledger.Run, runs []*ledger.Run, defaultBranch string) string {
	var (
		counts            = map[string]int{}
		all, hasMergeBase []string
	)
	for _, r := range runs {
		if r.Suite == pr.Suite && r.Results > 0 && !ledger.IsPullRequest(r.Branch) {
			counts[r.Branch]++
			if all = with(all, r.Branch); selector.Commit(pr.MergeBase).Matches(r.Commit) {
				hasMergeBase = with(hasMergeBase, r.Branch)
			}
		}
	}
	for _, branches := range [][]string{hasMergeBase, all} {
		if slices.Contains(branches, defaultBranch) {
			return defaultBranch
		} else if len(branches) > 0 {
			return slices.MaxFunc(branches, func(a, b string) int { return counts[a] - counts[b] })
		}
	}
	return ""
}
