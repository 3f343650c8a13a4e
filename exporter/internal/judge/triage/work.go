package triage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// work is the tracks of a branch whose steps may have changed.
type work struct {
	branch *history.Branch
	tracks []*ledger.Track
	// from is the rank of the first commit at which anything has changed.
	from int
}

// workSince returns the work that journal entries up to head, a new view and decisions make.
func (t *Triage) workSince(ctx context.Context, head int64, view *history.View, now time.Time, decisions decisions) ([]work, error) {
	type key struct{ suite, branch string }
	all := map[key]*work{}
	add := func(track *ledger.Track, from int) {
		// The pushes of a pull request are drafts of one change, not a history.
		if k := (key{track.Suite, track.Branch}); !ledger.IsPullRequest(k.branch) {
			if all[k] == nil {
				all[k] = &work{branch: view.Branch(k.suite, k.branch), from: from}
			}
			all[k].tracks, all[k].from = append(all[k].tracks, track), min(all[k].from, from)
		}
	}

	whole := map[key]bool{}
	if t.view != nil {
		tracks, err := t.ledger.TouchedTracks(ctx, t.head, head)
		runs, runsErr := t.ledger.TouchedRuns(ctx, t.head, head)
		if err := cmp.Or(err, runsErr); err != nil {
			return nil, err
		}
		from := map[key]int{}
		for _, id := range runs {
			run := t.ledger.Run(id)
			k, rank := key{run.Suite, run.Branch}, view.BranchOf(run).Rank(id)
			if earliest, ok := from[k]; !ok || rank < earliest {
				from[k] = rank
			}
		}
		for _, track := range tracks {
			add(track, from[key{track.Suite, track.Branch}])
		}
		for _, s := range t.ledger.Steps() {
			// A step that outlasts its commit depends on the branch's tip.
			if _, decided := decisions.byStep[s.ID]; decided || view != t.view && s.State != ledger.StateRetired && view.Removed(s.Run) {
				add(t.ledger.Track(s.Track), 0)
			}
		}
		for _, b := range view.Branches() {
			// What a failed round was to judge is not known any more.
			if f, failed := t.failures()[b.Suite]; failed && (now.Sub(f.at) >= retryFailedAfter || slices.ContainsFunc(tracks, func(t *ledger.Track) bool { return t.Suite == b.Suite })) {
				whole[key{b.Suite, b.Name}] = true
			}
			inherits := func(run ledger.RunID) bool {
				return b.Rank(run) != history.LeftOut && t.ledger.Run(run).Branch != b.Name
			}
			if view != t.view && (b.Rearranged(t.view) || slices.ContainsFunc(runs, inherits)) {
				whole[key{b.Suite, b.Name}] = true
			}
		}
	}
	if t.view == nil || len(whole) > 0 {
		hasSteps := map[ledger.TrackID]bool{}
		for _, s := range t.ledger.Steps() {
			hasSteps[s.Track] = true
		}
		for _, track := range t.ledger.Tracks() {
			// There may be hundreds of abandoned branches. One judging of a quiet track there is enough.
			settled := view.Branch(track.Suite, track.Branch).Abandoned() && !hasSteps[track.ID] && t.ledger.State(track.ID) != ledger.TrackState{}
			if (t.view == nil || whole[key{track.Suite, track.Branch}]) && !settled {
				add(track, 0)
			}
		}
	}

	var list []work
	for _, k := range slices.SortedFunc(maps.Keys(all), func(a, b key) int { return cmp.Or(cmp.Compare(a.suite, b.suite), cmp.Compare(a.branch, b.branch)) }) {
		list = append(list, *all[k])
	}
	return list, nil
}
