package ledger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/series"
)

// An IncidentID identifies an incident.
type IncidentID int64

func (id IncidentID) String() string { return "i" + strconv.FormatInt(int64(id), 10) }

// An Incident is the steps of one suite and branch over one commit range. All its
// fields but ID are derived from the steps.
type Incident struct {
	ID    IncidentID
	Steps []*Step
	// State is the most urgent of its steps' states.
	State string
	// Typical is the step that [TypicalStep] picks, as [Findings.StandIn] has it for Steps.
	// BaseRun and Run are that step's.
	Typical      *Step
	BaseRun, Run *Run
}

// LastIncident returns the highest incident id that has been assigned.
func (l Findings) LastIncident() IncidentID {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.lastIncident
}

// ResolveIncident follows an incident id such as i3. If all of that incident's
// steps have moved to another, it returns the other's id, so that old links keep
// working. Otherwise, or if text is not an incident id, it returns text.
func (l Findings) ResolveIncident(text string) string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	n, _ := strconv.ParseInt(strings.TrimPrefix(text, "i"), 10, 64)
	id := IncidentID(n)
	if id.String() != text {
		return text
	}
	for range len(l.movedTo) { // Bounded, since the moves may form a cycle.
		if l.movedTo[id] == 0 || slices.ContainsFunc(l.steps, func(s *Step) bool { return s.Incident == id && s.State != StateRetired }) {
			break
		}
		id = l.movedTo[id]
	}
	return id.String()
}

func (ch *changes) loadIncidents(ctx context.Context, db queryer) error {
	type row struct{ id, movedTo IncidentID }
	rows, err := collect(ctx, db, func(r *row) []any { return []any{&r.id, &r.movedTo} }, `SELECT id, moved_to FROM incidents`)
	for _, r := range rows {
		ch.lastIncident, ch.movedTo[r.id] = max(ch.lastIncident, r.id), r.movedTo
	}
	return err
}

// recordIncident adds a step's incident if it is new. If the step was in another
// incident before, it records the move.
func (tx *StepTx) recordIncident(s Step) error {
	if s.Incident > max(tx.catalog.lastIncident, tx.changes.lastIncident) {
		tx.changes.lastIncident = s.Incident
		if err := tx.exec(`INSERT INTO incidents VALUES (?, 0)`, s.Incident); err != nil {
			return err
		}
	}
	if s.ID == 0 || tx.catalog.steps[s.ID-1].Incident == s.Incident {
		return nil
	}
	from := tx.catalog.steps[s.ID-1].Incident
	tx.changes.movedTo[from] = s.Incident
	return tx.exec(`INSERT OR REPLACE INTO incidents VALUES (?, ?)`, from, s.Incident)
}

// Incidents returns all incidents, retired ones too, in order of id.
func (l Findings) Incidents() []Incident {
	byID := map[IncidentID][]*Step{}
	for _, s := range l.Steps() {
		byID[s.Incident] = append(byID[s.Incident], s)
	}
	incidents := make([]Incident, 0, len(byID))
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		typical := l.StandIn(TypicalStep(byID[id]), byID[id])
		incidents = append(incidents, Incident{
			ID: id, Steps: byID[id], State: typical.State, Typical: typical, BaseRun: l.Run(typical.BaseRun), Run: l.Run(typical.Run),
		})
	}
	return incidents
}

// StandIn returns a step as it may speak for others. It keeps its bisection only if all of
// its verdict have that range, since a commit must not be blamed for what it was not shown to have made.
func (l Findings) StandIn(s *Step, others []*Step) *Step {
	base, commit := l.Commits(s)
	if l.Bisected(s) && slices.ContainsFunc(others, func(other *Step) bool {
		from, to := l.Commits(other)
		return other.State != StateRetired && other.Verdict == s.Verdict && (from != base || to != commit)
	}) {
		return s.Unbisected()
	}
	return s
}

// TypicalStep returns the step that best represents steps: of those in the most
// urgent state, one with the most common range of runs, and bisected if any of those is.
func TypicalStep(steps []*Step) *Step {
	type vote struct {
		state     string
		base, run RunID
	}
	votes := map[vote]int{}
	for _, s := range steps {
		votes[vote{s.State, s.BaseRun, s.Run}]++
	}
	leastUrgentFirst := []string{StateRetired, series.StateRecovered, series.StateDismissed, series.StateAcknowledged, series.StateSuspected, series.StateOpen}
	return slices.MaxFunc(steps, func(a, b *Step) int {
		return cmp.Or(
			cmp.Compare(slices.Index(leastUrgentFirst, a.State), slices.Index(leastUrgentFirst, b.State)),
			cmp.Compare(votes[vote{a.State, a.BaseRun, a.Run}], votes[vote{b.State, b.BaseRun, b.Run}]),
			cmp.Compare(len(a.Bisection.Commit), len(b.Bisection.Commit)),
		)
	})
}
