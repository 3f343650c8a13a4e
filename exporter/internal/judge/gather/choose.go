package gather

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
)

// lookBack is how many commits a base may go back for whole results from the head's machine.
const lookBack = 10

// A choice is the revision that a side means in one suite, and why.
type choice struct {
	revision revision
	note     string
	warning  string
}

// A revision is the runs of one commit in one suite or, with no commit, those of one job.
type revision []*ledger.Run

func (r revision) has(commit string) bool { return selector.Commit(commit).Matches(r[0].Commit) }

// revisionsOf returns those of a selection in one suite, oldest first, and their branch.
// If it has several branches, that is the one of its newest run.
func (q *search) revisionsOf(s *selection, suite string) (revisions []revision, b *history.Branch) {
	runs := filter(s.runs, func(r *ledger.Run) bool { return r.Suite == suite })
	newest := slices.MaxFunc(runs, func(x, y *ledger.Run) int { return cmp.Compare(x.Time, y.Time) })
	if b = q.view.BranchOf(newest); s.pinned() {
		return []revision{runs}, b
	}
	runs = filter(runs, func(r *ledger.Run) bool { return r.Branch == b.Name })
	slices.SortStableFunc(runs, func(x, y *ledger.Run) int { return cmp.Compare(b.Rank(x.ID), b.Rank(y.ID)) })
	for i, run := range runs {
		if i == 0 || b.Rank(runs[i-1].ID) != b.Rank(run.ID) {
			revisions = append(revisions, nil)
		}
		revisions[len(revisions)-1] = append(revisions[len(revisions)-1], run)
	}
	return revisions, b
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
	candidates, b := q.revisionsOf(base, suite)
	run := head[len(head)-1]
	mergeBase := run.MergeBase
	if mergeBase == "" {
		mergeBase = b.MergeBase(ctx, run.Commit)
	}
	limit := b.BaseOf(mergeBase, run)
	at := sort.Search(len(candidates), func(i int) bool { return b.Rank(candidates[i][0].ID) > limit }) - 1
	if at < 0 {
		return choice{}, Error{fmt.Errorf("%s has no results from as early as %s in the suite %q: name a commit as the base", base.text, run.Branch, suite), true}
	}
	chosen := at
	for i := at; i >= max(at-lookBack, 0); i-- {
		if q.lacks(candidates[i]) == "" && q.shareMachine(candidates[i], head) {
			chosen = i
			break
		}
	}

	exact, merged := candidates[at].has(mergeBase), b.Find(run.Commit) != history.LeftOut
	if exact && chosen == at {
		return choice{revision: candidates[at], note: "the merge base of " + run.Branch}, nil
	}
	results := "results"
	if chosen < at {
		results = "whole results from the same machine"
	}
	c, why := choice{revision: candidates[chosen]}, fmt.Sprintf("%s, the merge base of %s, has none", display.Commit(mergeBase), run.Branch)
	switch {
	case merged && (mergeBase == "" || revision{run}.has(mergeBase)):
		c.note = fmt.Sprintf("the last commit with %s before that of %s, which has been merged", results, run.Branch)
		return c, nil
	case mergeBase == "":
		why = fmt.Sprintf("the merge base of %s is not known", run.Branch)
	case exact || !run.MergeBaseTime.IsZero() || b.InGit(mergeBase):
		c.note = fmt.Sprintf("the nearest earlier commit with %s, since %s", results, why)
		return c, nil
	default:
		why += " and could not be placed"
	}
	c.note = fmt.Sprintf("the last commit with %s before the head's time, since %s", results, why)
	c.warning = fmt.Sprintf("it may be later than the merge base of %s: push with --merge-base and --merge-base-time, or give the daemon a clone", run.Branch)
	return c, nil
}

// shareMachine reports whether two revisions have runs on one machine, or in one pool.
func (q *search) shareMachine(r, other revision) bool {
	return slices.ContainsFunc(r, func(a *ledger.Run) bool {
		return slices.ContainsFunc(other, func(b *ledger.Run) bool {
			return q.view.Environment(&a.Labels).SameMachine(q.view.Environment(&b.Labels))
		})
	})
}
