package triage

import (
	"context"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// In a large suite, nearly all new results lie at their track's stored baseline, and reading
// their histories would be most of the work. Those tracks take turns to be judged.
const (
	// A branch is large if it has largeCommits, and largePoints in the tracks that have changed.
	largeCommits, largePoints = 100, 200_000
	// tailCommits is how many are read: enough to know how often a track is measured.
	tailCommits = 24
	// The mean of the last 1 to baselineCommits results must lie within baselineSigmas of the baseline.
	// No step alerts that is as close, and noise seldom strays further.
	baselineCommits, baselineSigmas = 12, 4
	// baselineTurns is the most results after which a track is judged all the same.
	baselineTurns = 12
)

// offBaseline returns the tracks to look at further, with their siblings, and updates the states of the rest.
func (r *round) offBaseline(ctx context.Context, w work) ([]*ledger.Track, error) {
	b, tracks := w.branch, w.branch.WithSiblings(w.tracks)
	if b.Len() < largeCommits || b.Len()*len(tracks) < largePoints || w.from < b.Len()-minLevel {
		return tracks, nil
	}
	settled := map[ledger.TrackID]bool{}
	err := b.Read(ctx, tracks, b.Last(tailCommits), func(s *history.Series) error {
		id, points := s.Track.ID, s.Pooled()
		stored := r.ledger.State(id)
		r.arrivals[id]++
		// Noise that is shared can hide a step, and a recent step may yet move or go.
		if (id.Bucket()+r.arrivals[id])%baselineTurns == 0 || !stored.Judged() || stored.SharedNoise > 0 || len(points) < baselineCommits ||
			slices.ContainsFunc(points, func(p history.Point) bool { return p.Track != id }) || !atBaseline(points, stored.Level) ||
			slices.ContainsFunc(r.known[id], func(k ledger.Step) bool { return k.State != ledger.StateRetired && b.Rank(k.Run) >= points[0].Rank }) {
			return nil
		}
		state := s.States()[id]
		state.Level, state.Newest = stored.Level, points[len(points)-1].Value
		r.states[id] = state
		for _, t := range s.Tracks {
			settled[t.ID] = true
		}
		return nil
	})
	return b.WithSiblings(slices.DeleteFunc(slices.Clone(w.tracks), func(t *ledger.Track) bool { return settled[t.ID] })), err
}

func atBaseline(points []history.Point, l ledger.Level) bool {
	var sum, n float64
	for _, p := range slices.Backward(points[len(points)-baselineCommits:]) {
		if n++; p.Value == l.Baseline {
			continue
		}
		sigmas := (p.Value - l.Baseline) / math.Abs(l.Baseline) / l.Noise
		if n > 1 && l.Noise > 0 {
			sigmas = min(max(sigmas, -baselineSigmas), baselineSigmas) // An earlier spike has had its look.
		}
		if sum += sigmas; !(math.Abs(sum) <= baselineSigmas*math.Sqrt(n)) {
			return false
		}
	}
	return true
}
