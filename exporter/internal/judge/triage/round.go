package triage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// A round is one judging of some tracks.
type round struct {
	*Triage
	order *history.View
	now   time.Time
	// known are the stored steps, with any new decisions, by track.
	known map[ledger.TrackID][]ledger.Step
	// watched counts the tracks of each suite.
	watched map[string]int

	found     []*finding
	standings map[ledger.TrackID]ledger.TrackState
}

// A finding is a step as this round leaves it. It has no ID if it is new.
type finding struct {
	ledger.Step
	// sharp reports that it is so large beside the noise that its place is certain.
	sharp bool
	// recent reports that it was not yet confirmed by data from before the maximum age.
	recent bool
	// moved reports that it is new, or that its range is.
	moved bool
	// outgrown reports that it takes the place of a smaller one that was decided on.
	outgrown bool
}

func (t *Triage) newRound(o *history.View, now time.Time, decisions map[ledger.StepID]ledger.Decision) *round {
	r := &round{
		Triage: t, order: o, now: now,
		known: map[ledger.TrackID][]ledger.Step{}, watched: map[string]int{}, standings: map[ledger.TrackID]ledger.TrackState{},
	}
	for _, stored := range t.ledger.Steps() {
		s := *stored
		s.Decision = cmp.Or(decisions[s.ID], s.Decision)
		r.known[s.Track] = append(r.known[s.Track], s)
	}
	for _, track := range t.ledger.Tracks() {
		if !ledger.IsPullRequest(track.Branch) {
			r.watched[track.Suite]++
		}
	}
	return r
}

func (r *round) judgeAll(ctx context.Context, tracks []*ledger.Track) error {
	succession := newSuccession(tracks)
	if err := r.eachHistory(ctx, r.order, tracks, ledger.Always(), func(d detection) {
		succession.note(d.track, d.timeline, d.steps, r.judge(d))
	}); err != nil {
		return err
	}
	r.judgeSuccession(succession)
	r.retireTheRest(tracks)
	r.assignIncidents()
	r.weighIncidents()
	r.spareSpentIncidents()
	return r.explain(ctx)
}

// retireTheRest retires the known steps of tracks that have not been found again.
func (r *round) retireTheRest(tracks []*ledger.Track) {
	found := make(map[ledger.StepID]bool, len(r.found))
	for _, f := range r.found {
		found[f.ID] = true
	}
	for _, track := range tracks {
		for _, s := range r.known[track.ID] {
			if !found[s.ID] {
				s.State = ledger.StateRetired
				r.found = append(r.found, &finding{Step: s})
			}
		}
	}
}

func (r *round) store(tx *ledger.StepTx, tracks []*ledger.Track, rest map[ledger.TrackID]ledger.TrackState) error {
	stored := r.ledger.Steps()
	// New steps are numbered in order of time.
	slices.SortStableFunc(r.found, func(a, b *finding) int { return cmp.Compare(r.ledger.Run(a.Run).Time, r.ledger.Run(b.Run).Time) })
	for _, f := range r.found {
		if f.State != series.StateOpen && f.News == ledger.Alerting {
			f.News = ledger.Stale
		}
		if f.ID == 0 || f.Step != *stored[f.ID-1] {
			if err := tx.PutStep(f.Step); err != nil {
				return err
			}
		}
	}
	for _, track := range tracks {
		if err := tx.PutState(track.ID, r.standings[track.ID]); err != nil {
			return err
		}
	}
	for _, track := range slices.Sorted(maps.Keys(rest)) {
		if err := tx.PutState(track, rest[track]); err != nil {
			return err
		}
	}
	return nil
}
