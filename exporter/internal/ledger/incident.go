package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/benchtail/benchtail/exporter/series"
)

// An IncidentID numbers an incident.
type IncidentID int64

func (id IncidentID) String() string { return "i" + strconv.FormatInt(int64(id), 10) }

// An Incident is the steps of one suite and branch over one commit range.
// All but its id follows from them.
type Incident struct {
	ID    IncidentID
	Steps []*Step
	// State is the most pressing among its steps.
	State string
	// Typical is a step with the range that most of those in that state have.
	Typical      *Step
	BaseRun, Run *Run
}

// LastIncident returns the highest id that has been given out.
func (l Findings) LastIncident() IncidentID {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.lastIncident
}

// Incidents returns all incidents, retired ones too, in order of id.
func (l Findings) Incidents() []Incident {
	byID := map[IncidentID][]*Step{}
	for _, s := range l.Steps() {
		byID[s.Incident] = append(byID[s.Incident], s)
	}
	incidents := make([]Incident, 0, len(byID))
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		typical := TypicalStep(byID[id])
		incidents = append(incidents, Incident{
			ID: id, Steps: byID[id], State: typical.State, Typical: typical, BaseRun: l.Run(typical.BaseRun), Run: l.Run(typical.Run),
		})
	}
	return incidents
}

// TypicalStep returns one of steps in their most pressing state, with the range
// that most of those have.
func TypicalStep(steps []*Step) *Step {
	type vote struct {
		state     string
		base, run RunID
	}
	votes := map[vote]int{}
	for _, s := range steps {
		votes[vote{s.State, s.BaseRun, s.Run}]++
	}
	leastPressingFirst := []string{StateRetired, series.StateRecovered, series.StateDismissed, series.StateAcknowledged, series.StateSuspected, series.StateOpen}
	return slices.MaxFunc(steps, func(a, b *Step) int {
		return cmp.Or(
			cmp.Compare(slices.Index(leastPressingFirst, a.State), slices.Index(leastPressingFirst, b.State)),
			cmp.Compare(votes[vote{a.State, a.BaseRun, a.Run}], votes[vote{b.State, b.BaseRun, b.Run}]),
		)
	})
}
