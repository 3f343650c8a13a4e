package triage

import (
	"context"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// Judging a track takes time in proportion to its history. So where that is long
// and a change is only at its end, a look at the end picks the tracks to judge.
// The others take turns, a bucket at a time, for what builds up too slowly to show there.
const (
	longHistory = 500
	// screenCommits is how much of the end is looked at. A change, or a step, within the last
	// half of it is recent.
	screenCommits = 150
)

// screen parts tracks into those to judge, and the new standings of the rest.
// The runs are those that have changed.
func (t *Triage) screen(ctx context.Context, o *history.View, tracks []*ledger.Track, runs []ledger.RunID) (judge []*ledger.Track, rest map[ledger.TrackID]ledger.TrackState, err error) {
	s := screening{Triage: t, order: o, loud: map[kin]bool{}, quiet: map[ledger.TrackID]ledger.TrackState{}}
	byLine := map[history.Line][]*ledger.Track{}
	for _, track := range tracks {
		key := kinOf(track).Line
		byLine[key] = append(byLine[key], track)
	}
	for key, ofLine := range byLine {
		if err := s.line(ctx, key, ofLine, runs); err != nil {
			return nil, nil, err
		}
	}
	for _, track := range tracks {
		if s.loud[kinOf(track)] {
			judge = append(judge, track)
			delete(s.quiet, track.ID)
		}
	}
	return judge, s.quiet, nil
}

type screening struct {
	*Triage
	order *history.View
	loud  map[kin]bool
	quiet map[ledger.TrackID]ledger.TrackState
}

func (s *screening) line(ctx context.Context, key history.Line, tracks []*ledger.Track, changed []ledger.RunID) error {
	commits, end := 0, ledger.Span{From: math.MaxInt64, To: math.MaxInt64}
	for _, run := range slices.Backward(s.order.Lines[key]) {
		rank := s.order.Rank(run.ID)
		if commits = max(commits, rank+1); rank != history.LeftOut && rank >= commits-screenCommits {
			end.From = min(end.From, run.Time)
		}
	}
	inLine := func(id ledger.RunID) bool {
		run := s.ledger.Run(id)
		return history.Line{Suite: run.Suite, Branch: run.Branch} == key
	}
	recent := func(id ledger.RunID) bool { return s.order.Rank(id) >= commits-screenCommits/2 }
	if commits < longHistory || slices.ContainsFunc(changed, func(id ledger.RunID) bool { return inLine(id) && !recent(id) }) {
		for _, track := range tracks {
			s.loud[kinOf(track)] = true
		}
		return nil
	}

	turns := int64(commits / screenCommits)
	err := s.eachHistory(ctx, s.order, tracks, end, func(d detection) {
		standing, judged := s.ledger.State(d.track.ID)
		n := len(d.points)
		if !recent(d.at[n-1].run) && (!judged || !recent(standing.LastRun)) {
			return // It has ended.
		}
		s.screenings[d.track.ID]++
		if !judged || n < screenCommits/2 || (d.track.ID.Bucket()+s.screenings[d.track.ID])%turns == 0 ||
			slices.ContainsFunc(d.steps, func(step steps.Step) bool { return recent(d.at[min(step.Index+step.Span, n-1)].run) }) {
			s.loud[kinOf(d.track)] = true
			return
		}
		standing.Newest, standing.LastRun, standing.StreakRun = d.points[n-1].Value, d.at[n-1].run, d.at[n-ledger.Streak].run
		s.quiet[d.track.ID] = standing
	})
	for _, track := range tracks {
		_, quiet := s.quiet[track.ID]
		if standing, _ := s.ledger.State(track.ID); !quiet && standing.LastRun != 0 && recent(standing.LastRun) {
			s.loud[kinOf(track)] = true // All its recent results may have been withdrawn.
		}
	}
	for _, step := range s.ledger.Steps() {
		if step.State != ledger.StateRetired && inLine(step.Run) && recent(step.Run) {
			s.loud[kinOf(s.ledger.Track(step.Track))] = true
		}
	}
	return err
}
