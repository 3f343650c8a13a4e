package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
)

// identify gives each of judged, which stand for found, the ids of the known
// step that goes the same way nearest to it, if one is near.
func identify(l *ledger.Ledger, h history, found []steps.Step, judged []ledger.Step, known []*ledger.Step) {
	type pair struct {
		distance, judged int
		known            *ledger.Step
	}
	indexOf := func(run ledger.RunID) int {
		i, _ := slices.BinarySearchFunc(h.first, l.Run(run).Time, func(p ledger.Point, t int64) int { return cmp.Compare(p.Time, t) })
		return i
	}
	var pairs []pair
	for _, k := range known {
		// Late runs may have filled its range, and it may be at any of them.
		from, to := indexOf(k.BaseRun)+1, indexOf(k.Run)
		for i, s := range found {
			was := steps.Step{Index: min(max(s.Index, from), to), Before: k.Before, After: k.After}
			if s.Same(was) {
				pairs = append(pairs, pair{max(s.Index-was.Index, was.Index-s.Index), i, k})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.distance, b.distance) })
	taken := map[ledger.StepID]bool{}
	for _, p := range pairs {
		if s := &judged[p.judged]; s.ID == 0 && !taken[p.known.ID] {
			s.ID, s.Incident, s.ClosedAt = p.known.ID, p.known.Incident, p.known.ClosedAt
			taken[s.ID] = true
		}
	}
}

// settle returns the steps of a track that need storing: those of judged that
// are new or have changed, and those of known that are no longer found.
func settle(judged []ledger.Step, known []*ledger.Step, now time.Time) []ledger.Step {
	var changed []ledger.Step
	for _, k := range known {
		s := *k
		s.State = ledger.StateRetired
		if i := slices.IndexFunc(judged, func(j ledger.Step) bool { return j.ID == k.ID }); i >= 0 {
			s = judged[i]
		}
		if k.State == series.StateOpen && s.State != series.StateOpen {
			s.ClosedAt = now
		}
		if s != *k {
			changed = append(changed, s)
		}
	}
	for _, s := range judged {
		if s.ID == 0 {
			changed = append(changed, s)
		}
	}
	return changed
}

// assignIncidents puts each step that has no incident into the one of its suite
// and branch whose range it shares, or into a new one.
func assignIncidents(l *ledger.Ledger, changed []ledger.Step) {
	type line struct{ suite, branch string }
	var last ledger.IncidentID
	incidents := map[line][]ledger.Incident{}
	for _, incident := range l.Incidents() {
		key := line{incident.Run.Suite, incident.Run.Branch}
		incidents[key], last = append(incidents[key], incident), incident.ID
	}

	var homeless []*ledger.Step
	for i := range changed {
		if changed[i].Incident == 0 {
			homeless = append(homeless, &changed[i])
		}
	}
	// Short ranges first: a track that rarely runs must not draw others together.
	length := func(s *ledger.Step) int64 { return l.Run(s.Run).Time - l.Run(s.BaseRun).Time }
	slices.SortStableFunc(homeless, func(a, b *ledger.Step) int { return cmp.Compare(length(a), length(b)) })
	for _, s := range homeless {
		base, run := l.Run(s.BaseRun), l.Run(s.Run)
		key := line{run.Suite, run.Branch}
		i := slices.IndexFunc(incidents[key], func(in ledger.Incident) bool { return before(in.BaseRun, run) && before(base, in.Run) })
		if i < 0 {
			last++
			i, incidents[key] = len(incidents[key]), append(incidents[key], ledger.Incident{ID: last, BaseRun: base, Run: run})
		}
		s.Incident = incidents[key][i].ID
	}
}

// before reports whether a is of an earlier commit than b. Runs of one commit
// on several machines differ in time, but neither is before the other.
func before(a, b *ledger.Run) bool {
	return a.Time < b.Time && (a.Commit == "" || a.Commit != b.Commit)
}
