package page

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// An alertState sums up the alerts of one incident. An alert is forgotten a day after it ends.
type alertState struct {
	Fires bool
	// Since is when the first of those that fire began, and EndedAt when the last of the others ended.
	Since, EndedAt time.Time
	// To names the destinations of those that fire, and WasTo those of the others.
	To, WasTo []string
}

func (s *Site) alertsByIncident() map[string]alertState {
	states := map[string]alertState{}
	for _, a := range s.Ledger.Alerts() {
		id := a.Labels[series.IncidentID]
		if id == "" || a.Name == "" {
			continue
		}
		state := states[id]
		if a.Fires() && (!state.Fires || a.StartedAt.Before(state.Since)) {
			state.Fires, state.Since = true, a.StartedAt
		}
		if a.EndedAt.After(state.EndedAt) {
			state.EndedAt = a.EndedAt
		}
		to := &state.WasTo
		if a.Fires() {
			to = &state.To
		}
		*to = slices.Compact(slices.Sorted(slices.Values(slices.Concat(*to, a.To))))
		states[id] = state
	}
	return states
}

// unsentOf returns the destinations that have yet to accept a message about an incident.
func (s *Site) unsentOf(ctx context.Context, id ledger.IncidentID) (names []string, err error) {
	messages, err := s.Unsent(ctx)
	for _, m := range messages {
		if m.Alert.Labels[series.IncidentID] == id.String() {
			names = append(names, m.Alert.To...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// A suiteAlert is a firing alert that is about a suite and has no incident.
type suiteAlert struct {
	ledger.Alert
	Suite, Advice string
}

// adviceOn says what to do about each alert that the overview does not show in another way.
var adviceOn = map[string]string{
	series.AlertBudget:   "bring the result back within its budget, or change the budget in the configuration",
	series.AlertSilent:   "check that the benchmark job still runs, and that its results reach benchtail",
	series.AlertVanished: "check whether the workload fails, or was removed or renamed",
}

func (s *Site) suiteAlerts() (list []suiteAlert) {
	for _, a := range s.Ledger.Alerts() {
		if advice := adviceOn[a.Name]; advice != "" && a.Fires() {
			list = append(list, suiteAlert{a, a.Labels[series.Suite], advice})
		}
	}
	slices.SortFunc(list, func(a, b suiteAlert) int {
		return cmp.Or(b.StartedAt.Compare(a.StartedAt), strings.Compare(a.Summary, b.Summary))
	})
	return list
}
