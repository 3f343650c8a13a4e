package triage

import (
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
)

const (
	// An incident of weak steps alerts if minTogether workloads have one, and one
	// more for every seriesPerExtra tracks of the suite. Noise does not move them all at one commit.
	minTogether    = 5
	seriesPerExtra = 100
)

// countWatched counts the series of each suite that could alert, given states that are not yet stored.
func countWatched(l ledger.Findings, view *history.View, states map[ledger.TrackID]ledger.TrackState) map[string]int {
	watched := map[string]int{}
	for _, track := range l.Tracks() {
		state, judged := states[track.ID]
		if !judged {
			state = l.State(track.ID)
		}
		if state.Judged() && !view.Branch(track.Suite, track.Branch).Abandoned() {
			watched[track.Suite]++
		}
	}
	return watched
}

// proveSteps lets a step alert if its own evidence is enough for the size of its suite,
// unless the data from before the maximum age had proven it already.
func (r *round) proveSteps() {
	if len(r.found) == 0 {
		return
	}
	r.watched = countWatched(r.ledger.Findings, r.view, r.states)
	for _, f := range r.found {
		proves := func(evidence float64) bool {
			return steps.Step{Evidence: evidence}.StandsOut(r.watched[r.ledger.Run(f.Run).Suite])
		}
		if proves(f.evidence) {
			if f.Alert = ledger.Alerting; proves(f.oldEvidence) {
				f.Alert = ledger.Stale
			}
		}
	}
}

// An alertKey is equal for the steps that make one alert.
type alertKey struct {
	incident ledger.IncidentID
	verdict  string
}

// weighIncidents has an incident alert where many workloads took a step together,
// though none of the steps is proof alone. One with no evidence at all, such as a timer's tick, does not count.
func (r *round) weighIncidents() {
	members := map[alertKey][]*finding{}
	for _, f := range r.found {
		if key := (alertKey{f.Incident, f.Verdict}); f.State == series.StateOpen && f.recent && f.Confidence > 0 {
			members[key] = append(members[key], f)
		}
	}
	others := map[alertKey][]ledger.TrackID{} // from earlier rounds, as shards are
	for _, s := range r.ledger.Steps() {
		if key := (alertKey{s.Incident, s.Verdict}); s.State == series.StateOpen && members[key] != nil && s.Confidence > 0 {
			others[key] = append(others[key], s.Track)
		}
	}
	for key, findings := range members {
		workloads, tracks := map[[2]string]bool{}, others[key]
		for _, f := range findings {
			tracks = append(tracks, f.Track)
		}
		for _, id := range tracks {
			workloads[r.workloadOf(id)] = true
		}
		if len(workloads) >= minTogether+r.watched[r.ledger.Track(findings[0].Track).Suite]/seriesPerExtra {
			for _, f := range findings {
				f.Alert = max(f.Alert, ledger.Alerting)
			}
		}
	}
}

// preventSecondAlerts keeps an incident whose alert has ended from starting another, unless it was reopened.
func (r *round) preventSecondAlerts() {
	ended, firing := map[alertKey]bool{}, map[alertKey]bool{}
	for _, steps := range r.known {
		for _, s := range steps {
			key := alertKey{s.Incident, s.Verdict}
			ended[key], firing[key] = ended[key] || s.Alert == ledger.Stale, firing[key] || s.Alert == ledger.Alerting
		}
	}
	for _, f := range r.found {
		if key := (alertKey{f.Incident, f.Verdict}); f.Alert == ledger.Alerting && ended[key] && !firing[key] {
			f.Alert = ledger.Stale
		}
	}
}
