package triage

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// slack is how many commits off a step that is not sharp may have been placed.
	slack = 3
	// An incident of weak steps alerts if leastCrowd workloads have one, and one
	// more for every crowdTracks tracks of the suite. Noise does not move in step.
	leastCrowd  = 5
	crowdTracks = 100
)

// A class holds the steps that may share an incident.
type class struct {
	line
	drift bool
	// toolchain and machine are those that took over, for an environment step.
	environment        bool
	toolchain, machine string
}

func (r *round) classOf(s *ledger.Step) class {
	t := r.ledger.Track(s.Track)
	c := class{line: line{t.Suite, t.Branch}, drift: s.Drift}
	if s.Verdict == series.VerdictEnvironment {
		c.environment, c.toolchain, c.machine = true, t.Toolchain, t.Machine
	}
	return c
}

// A span is the ranks after base, up to and with last.
type span struct{ base, last int }

func (r *round) spanOf(s *ledger.Step) span {
	return span{r.order.rank(s.BaseRun), r.order.rank(s.Run)}
}

func (s span) overlaps(t span, slack int) bool { return s.base < t.last+slack && t.base < s.last+slack }

// A home is an incident that steps may join.
type home struct {
	id ledger.IncidentID
	span
	size int
	// decision is one about all of it.
	decision ledger.Decision
}

// assignIncidents puts each new step into the incident whose range it shares, or
// into a new one. A step that has not alerted follows its range into a larger one.
func (r *round) assignIncidents() {
	var last ledger.IncidentID
	homes := map[class][]*home{}
	for _, in := range r.ledger.Incidents() {
		h := &home{id: in.ID, span: r.spanOf(in.Typical)}
		for _, s := range in.Steps {
			if s.State != ledger.StateRetired {
				h.size++
			}
			if s.Decision.All && s.Decision.At.After(h.decision.At) {
				h.decision = s.Decision
			}
		}
		if last = in.ID; h.base != leftOut && h.last != leftOut {
			homes[r.classOf(in.Typical)] = append(homes[r.classOf(in.Typical)], h)
		}
	}

	stored := r.ledger.Steps()
	movers := slices.DeleteFunc(slices.Clone(r.found), func(f *finding) bool {
		return !f.moved || f.ID != 0 && (stored[f.ID-1].News != ledger.Unproven || f.Decision.State != "")
	})
	type vote struct {
		class
		span
	}
	votes := map[vote]int{}
	for _, f := range movers {
		votes[vote{r.classOf(&f.Step), r.spanOf(&f.Step)}]++
	}
	// The common ranges first, and the short: strays and rare tracks then join those.
	slices.SortStableFunc(movers, func(a, b *finding) int {
		s, t := r.spanOf(&a.Step), r.spanOf(&b.Step)
		return cmp.Or(cmp.Compare(s.last-s.base, t.last-t.base),
			cmp.Compare(votes[vote{r.classOf(&b.Step), t}], votes[vote{r.classOf(&a.Step), s}]), cmp.Compare(s.last, t.last))
	})
	for _, f := range movers {
		key := r.classOf(&f.Step)
		h := r.findHome(f, homes[key], key.environment)
		switch {
		case h == nil && f.ID != 0:
			continue
		case h == nil:
			last++
			h = &home{id: last, span: r.spanOf(&f.Step)}
			homes[key] = append(homes[key], h)
		}
		if f.Incident != h.id {
			f.Incident, f.Decision = h.id, h.decision
			if h.size++; f.State == series.StateOpen || f.State == series.StateSuspected {
				f.State = cmp.Or(f.Decision.State, f.State)
			}
		}
	}
}

// findHome returns the largest incident that a step fits, or nil.
func (r *round) findHome(f *finding, homes []*home, anyRange bool) (best *home) {
	own, reach := r.spanOf(&f.Step), slack
	if f.sharp {
		reach = 0
	}
	least := 0
	if i := slices.IndexFunc(homes, func(h *home) bool { return h.id == f.Incident }); i >= 0 {
		least = homes[i].size + 1
	}
	for _, h := range homes {
		fits := h.overlaps(own, 0) || anyRange || h.overlaps(own, reach) && h.size > 0
		if fits && h.size >= least && (best == nil || h.size > best.size) {
			best = h
		}
	}
	return best
}

// weighIncidents has an incident alert where many workloads took a step together,
// though none of the steps is proof alone.
func (r *round) weighIncidents() {
	type crowd struct {
		incident ledger.IncidentID
		verdict  string
	}
	members := map[crowd][]*finding{}
	for _, f := range r.found {
		if key := (crowd{f.Incident, f.Verdict}); f.State == series.StateOpen && f.recent {
			members[key] = append(members[key], f)
		}
	}
	for _, findings := range members {
		workloads := map[[2]string]bool{}
		for _, f := range findings {
			t := r.ledger.Track(f.Track)
			workloads[[2]string{t.Group, t.Workload}] = true
		}
		if len(workloads) >= leastCrowd+r.watched[r.ledger.Track(findings[0].Track).Suite]/crowdTracks {
			for _, f := range findings {
				f.News = max(f.News, ledger.Alerting)
			}
		}
	}
}
