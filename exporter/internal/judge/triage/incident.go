package triage

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// A step that is not sharp may have been placed a commit off. It joins a large
	// incident from further, one commit for every stepsPerCommit of it, up to maxTolerance.
	stepsPerCommit = 15
	maxTolerance   = 3
)

// A class holds the steps that may share an incident.
type class struct {
	suite, branch string
	drift         bool
	// successor is the environment that took over, for an environment step.
	environment bool
	successor   history.Environment
}

func (r *round) classOf(s *ledger.Step) class {
	t := r.ledger.Track(s.Track)
	c := class{suite: t.Suite, branch: t.Branch, drift: s.Drift}
	if s.Verdict == series.VerdictEnvironment {
		c.environment, c.successor = true, r.view.EnvironmentOf(t)
	}
	return c
}

// A span is the ranks after base, up to and with last.
type span struct{ base, last int }

func (t *Triage) spanOf(v *history.View, s *ledger.Step) span {
	b := v.BranchOf(t.ledger.Run(s.Run))
	return span{b.Rank(s.BaseRun), b.Rank(s.Run)}
}

func (s span) overlaps(t span, tolerance int) bool {
	return s.base < t.last+tolerance && t.base < s.last+tolerance
}

// A candidate is an incident that steps may join.
type candidate struct {
	id ledger.IncidentID
	span
	size int
	// fixed reports that it has alerted or been decided on, and so keeps its steps.
	fixed bool
	// closed reports that it will not alert, or not again.
	closed bool
	// rewritten reports that a force push has lately replaced the commits in its range.
	rewritten bool
	// decision is one about all of it.
	decision ledger.Decision
	// dismissed has the workloads whose steps in it someone has dismissed. It is
	// false for one with only improvements, which take on a dismissal unseen.
	dismissed map[[2]string]bool
}

func (r *round) workloadOf(track ledger.TrackID) [2]string {
	t := r.ledger.Track(track)
	return [2]string{t.Group, t.Workload}
}

// unseen reports whether a step is a regression that the dismissals in h are not about.
// That some workloads were noise says nothing of a regression in another.
func (r *round) unseen(f *finding, h *candidate) bool {
	return f.Verdict == series.VerdictRegression && len(h.dismissed) > 0 && !h.dismissed[r.workloadOf(f.Track)]
}

// outranks reports whether steps should rather be in h than in other.
func (h *candidate) outranks(other *candidate) bool {
	if other == nil || h.fixed != other.fixed {
		return other == nil || h.fixed
	}
	return h.size > other.size || h.size == other.size && h.id < other.id
}

// candidates returns the incidents with the ranges that this round leaves them with.
func (r *round) candidates() (byClass map[class][]*candidate, byID map[ledger.IncidentID]*candidate) {
	current := make(map[ledger.StepID]*ledger.Step, len(r.found))
	for _, f := range r.found {
		current[f.ID] = &f.Step
	}
	byClass, byID = map[class][]*candidate{}, map[ledger.IncidentID]*candidate{}
	for _, in := range r.ledger.Incidents() {
		h, firing := &candidate{id: in.ID, dismissed: map[[2]string]bool{}}, false
		for i, stored := range in.Steps {
			s := cmp.Or(current[stored.ID], stored)
			if in.Steps[i] = s; s.State != ledger.StateRetired {
				h.size++
			}
			h.fixed = h.fixed || s.Decision.State != "" || stored.Alert != ledger.Unproven && stored.Verdict != series.VerdictImprovement
			firing = firing || (stored.Alert == ledger.Alerting || s.Alert == ledger.Alerting) && s.Decision.State == ""
			if s.Decision.State == series.StateDismissed {
				w := r.workloadOf(s.Track)
				h.dismissed[w] = h.dismissed[w] || s.Verdict != series.VerdictImprovement
			}
			if s.Decision.All && s.Decision.At.After(h.decision.At) {
				h.decision = s.Decision
			}
		}
		h.closed = h.fixed && !firing
		typical := ledger.TypicalStep(in.Steps)
		h.rewritten = r.branchOf(typical).RewriteAfter(typical.BaseRun).Fresh
		if h.span, byID[in.ID] = r.spanOf(r.view, typical), h; h.base != history.LeftOut && h.last != history.LeftOut {
			byClass[r.classOf(typical)] = append(byClass[r.classOf(typical)], h)
		}
	}
	return byClass, byID
}

// assignIncidents puts each new step into the incident whose range it shares, or
// into a new one. Until an incident has alerted, its steps may still join another.
func (r *round) assignIncidents() {
	candidates, byID := r.candidates()
	last := r.ledger.LastIncident()
	movers := slices.DeleteFunc(slices.Clone(r.found), func(f *finding) bool {
		return f.ID != 0 && (byID[f.Incident].fixed || f.State == ledger.StateRetired)
	})
	type vote struct {
		class
		span
	}
	votes := map[vote]int{}
	for _, f := range movers {
		votes[vote{r.classOf(&f.Step), r.spanOf(r.view, &f.Step)}]++
	}
	// The common ranges first, and the short: strays and rare tracks then join those.
	slices.SortStableFunc(movers, func(a, b *finding) int {
		s, t := r.spanOf(r.view, &a.Step), r.spanOf(r.view, &b.Step)
		return cmp.Or(cmp.Compare(s.last-s.base, t.last-t.base),
			cmp.Compare(votes[vote{r.classOf(&b.Step), t}], votes[vote{r.classOf(&a.Step), s}]), cmp.Compare(s.last, t.last))
	})
	for _, f := range movers {
		key := r.classOf(&f.Step)
		h := r.findIncident(f, candidates[key], byID[f.Incident], key.environment)
		if h == nil {
			last++
			h = &candidate{id: last, span: r.spanOf(r.view, &f.Step)}
			candidates[key] = append(candidates[key], h)
		}
		if f.Incident != h.id {
			f.Incident = h.id
			if h.decision.State == series.StateAcknowledged || h.decision.State == series.StateDismissed && !r.unseen(f, h) {
				f.Decision, f.Decision.Level = h.decision, f.After
			}
			if h.size++; f.State == series.StateOpen || f.State == series.StateSuspected {
				f.State = cmp.Or(f.Decision.State, f.State)
			}
		}
	}
}

// findIncident returns the best incident for a step, which may be the one that it
// has, or nil. One whose range it shares beats one that is only near.
func (r *round) findIncident(f *finding, candidates []*candidate, present *candidate, environment bool) *candidate {
	own, reach := r.spanOf(r.view, &f.Step), 0
	if environment {
		reach = history.LongestOverlap
	}
	// What joins a closed incident is never heard of, so it must be no wider,
	// and of the commits that were decided on.
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(h *candidate) bool {
		return h.closed && (r.unseen(f, h) || f.ID != 0 || f.outgrown || h.rewritten || own.last-own.base > h.last-h.base+reach)
	})
	var best *candidate
	for _, h := range candidates {
		if h.overlaps(own, reach) && h.outranks(best) {
			best = h
		}
	}
	for _, h := range candidates {
		// It takes many more steps to draw a step from its own range.
		draws := h.size > 0 && (best == nil || h.size >= minTogether*best.size)
		if f.moved && !f.sharp && draws && h.overlaps(own, min(1+h.size/stepsPerCommit, maxTolerance)) && h.outranks(best) {
			best = h
		}
	}
	return cmp.Or(best, present)
}
