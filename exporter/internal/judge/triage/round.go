package triage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// A round is one judging of some tracks.
type round struct {
	*Triage
	view  *history.View
	peers *peers
	now   time.Time
	// known are the stored steps, with any new decisions, by track.
	known map[ledger.TrackID][]ledger.Step

	// decision is the entry that the history of decisions gets, if it has steps.
	decision ledger.DecisionRecord

	found []*finding
	// states has those of all tracks that are judged or screened.
	states map[ledger.TrackID]ledger.TrackState
	// lastRanks has, for each known step, the last commit of its series, if that was measured in its environment.
	lastRanks map[ledger.StepID]int
	// watched counts the series of each suite that could alert.
	watched map[string]int
	// watchedBefore returns the same as it was before this round.
	watchedBefore func() map[string]int
}

// A finding is a step as this round leaves it. It has no ID if it is new.
type finding struct {
	ledger.Step
	// evidence is that of an open step that has yet to alert, and oldEvidence what
	// the data from before the maximum age gave it.
	evidence, oldEvidence float64
	// sharp reports that it is so large beside the noise that its place is certain.
	sharp bool
	// recent reports that it was not yet confirmed by data from before the maximum age.
	recent bool
	// moved reports that it is new, or that its range is.
	moved bool
	// outgrown is as in [match].
	outgrown bool
}

func (t *Triage) newRound(ctx context.Context, view *history.View, now time.Time, decisions decisions) *round {
	r := &round{
		Triage: t, view: view, now: now, peers: &peers{ctx: ctx, ledger: t.ledger.Findings, view: view, known: map[peerKey]usual{}, panels: map[peerKey]func() panel{}},
		known: map[ledger.TrackID][]ledger.Step{}, states: map[ledger.TrackID]ledger.TrackState{},
		lastRanks: map[ledger.StepID]int{}, decision: decisions.record,
	}
	r.watchedBefore = sync.OnceValue(func() map[string]int { return countWatched(t.ledger.Findings, view, nil) })
	for _, stored := range t.ledger.Steps() {
		s := *stored
		if d, ok := decisions.byStep[s.ID]; ok {
			s = decided(s, d)
		}
		r.known[s.Track] = append(r.known[s.Track], s)
	}
	return r
}

func (r *round) branchOf(s *ledger.Step) *history.Branch { return r.view.BranchOf(r.ledger.Run(s.Run)) }

// run judges the work and stores what it finds.
func (r *round) run(ctx context.Context, all []work) error {
	var judged []*ledger.Track
	for _, w := range all {
		tracks, err := r.screen(ctx, w)
		if err != nil {
			return err
		}
		for _, track := range tracks {
			r.states[track.ID] = ledger.TrackState{}
		}
		if err := r.eachSeries(ctx, w.branch, tracks, w.branch.All(), r.judge); err != nil {
			return err
		}
		judged = append(judged, tracks...)
	}
	r.retireTheRest(judged)
	r.leaveToParents()
	r.proveSteps()
	r.assignIncidents()
	r.weighIncidents()
	r.preventSecondAlerts()
	if err := r.namePhases(ctx); err != nil {
		return err
	}
	return r.ledger.Update(ctx, r.now, r.store)
}

// retireTheRest retires the known steps of tracks that have not been found again.
func (r *round) retireTheRest(tracks []*ledger.Track) {
	found := make(map[ledger.StepID]bool, len(r.found))
	for _, f := range r.found {
		found[f.ID] = true
	}
	for _, track := range tracks {
		for _, s := range r.known[track.ID] {
			if found[s.ID] {
				continue
			}
			state := ledger.StateRetired
			if r.awaitsResults(&s) {
				state = cmp.Or(s.Decision.State, s.State)
			}
			s.State = state
			r.found = append(r.found, &finding{Step: s})
		}
	}
}

func (r *round) store(tx *ledger.StepTx) error {
	if len(r.decision.Steps) > 0 {
		if err := tx.AddDecision(r.decision); err != nil {
			return err
		}
	}
	stored := r.ledger.Steps()
	// New steps are numbered in order of time.
	slices.SortStableFunc(r.found, func(a, b *finding) int { return cmp.Compare(r.ledger.Run(a.Run).Time, r.ledger.Run(b.Run).Time) })
	for _, f := range r.found {
		if f.State != series.StateOpen && f.Alert == ledger.Alerting {
			// A muted step has not used up its incident's one alert.
			if f.Alert = ledger.Stale; r.ledger.MuteOf(&r.ledger.Track(f.Track).Track, r.now) != nil {
				f.Alert = ledger.Unproven
			}
		}
		if f.ID == 0 || f.Step != *stored[f.ID-1] {
			if err := tx.PutStep(f.Step); err != nil {
				return err
			}
		}
	}
	for _, track := range slices.Sorted(maps.Keys(r.states)) {
		if err := tx.PutState(track, r.states[track]); err != nil {
			return err
		}
	}
	return nil
}
