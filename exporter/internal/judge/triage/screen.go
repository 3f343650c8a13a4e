package triage

import (
	"context"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// Judging a series takes time in proportion to its history. So where that is long
// and a change is only at its end, a look at the end picks the series to judge.
// The others take turns, a bucket at a time, for what builds up too slowly to show there.
const (
	longHistory = 500
	// screenCommits is how much of the end is looked at. A change, or a step, within the last
	// half of it is recent.
	screenCommits = 150
)

// screen returns the tracks to judge, with their siblings, and updates the states of the rest.
func (r *round) screen(ctx context.Context, w work) ([]*ledger.Track, error) {
	b := w.branch
	tracks, err := r.offBaseline(ctx, w)
	recent := func(rank int) bool { return rank >= b.Len()-screenCommits/2 }
	if err != nil || b.Len() < longHistory || !recent(w.from) {
		return tracks, err
	}

	var (
		judge []*ledger.Track
		turns = int64(b.Len() / screenCommits)
	)
	err = r.eachSeries(ctx, b, tracks, b.Last(screenCommits), func(d detection) {
		id, n := d.Track.ID, len(d.points)
		stored, state := r.ledger.State(id), d.States()[id]
		if !recent(d.at[n-1].Rank) {
			return // It has ended.
		}
		r.screenings[id]++
		if stored.Replaced != state.Replaced || !stored.Judged() && !d.ignored || n < screenCommits/2 || (id.Bucket()+r.screenings[id])%turns == 0 ||
			slices.ContainsFunc(d.steps, func(s steps.Step) bool { return recent(d.at[min(s.Index+s.Span, n-1)].Rank) }) ||
			slices.ContainsFunc(d.boundaries, func(b *boundary) bool { return recent(b.first.Rank) }) {
			judge = append(judge, d.Track)
			return
		}
		if state.Level = stored.Level; !d.ignored {
			state.Newest = d.at[n-1].Value
		}
		r.states[id] = state
	})
	for _, track := range tracks {
		_, quiet := r.states[track.ID]
		hasRecentStep := slices.ContainsFunc(r.known[track.ID], func(s ledger.Step) bool { return s.State != ledger.StateRetired && recent(b.Rank(s.Run)) })
		// All its recent results may have been withdrawn.
		if hasRecentStep || !quiet && recent(b.Rank(r.ledger.State(track.ID).LastRun)) {
			judge = append(judge, track)
		}
	}
	return b.WithSiblings(judge), err
}
