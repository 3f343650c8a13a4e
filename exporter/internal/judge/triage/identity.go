package triage

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
)

// identify returns, for each detected step, the known step that it is, or nil.
//
// It adds to detected those that alert and that the data still bears out: a step
// near the detector's threshold would otherwise come and go.
func (r *round) identify(h timeline, detected []steps.Step, known []ledger.Step, judging config.Judging) ([]steps.Step, []*ledger.Step) {
	type pair struct {
		distance, detected int
		known              *ledger.Step
	}
	var pairs []pair
	for k := range known {
		for i, s := range detected {
			if was, ok := r.locate(h, &known[k], s.Index); ok && s.Same(was) && !outgrows(s, &known[k]) {
				pairs = append(pairs, pair{max(s.Index-was.Index, was.Index-s.Index), i, &known[k]})
			}
		}
	}
	// Where several have merged into one, it goes on as the one that has alerted.
	slices.SortStableFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(seniority(b.known), seniority(a.known)), cmp.Compare(a.distance, b.distance))
	})
	matches, same := make([]*ledger.Step, len(detected)), map[ledger.StepID]bool{}
	for _, p := range pairs {
		if matches[p.detected] == nil && !slices.Contains(matches, p.known) {
			matches[p.detected] = p.known
		}
		same[p.known.ID] = true
	}

	for i, k := range known {
		was, ok := r.locate(h, &k, 0)
		if !ok || same[k.ID] || k.News != ledger.Alerting || !matters(was, judging) {
			continue
		}
		before, after, ok := h.levelsAround(r.order.Rank(k.BaseRun), r.order.Rank(k.Run), standingPoints)
		if ok && len(h.points)-was.Index >= leastLevel && (after-before)/(k.After-k.Before) >= standingShare {
			detected, matches = append(detected, was), append(matches, &known[i])
		}
	}
	return detected, matches
}

// outgrows reports whether s goes much further than k did when it was decided on.
// Nobody has accepted that.
func outgrows(s steps.Step, k *ledger.Step) bool {
	return k.Decision.State != "" && (s.After-k.Before)/(k.Decision.Level-k.Before) > 1+standingShare
}

// leastLevel is the fewest points that make a level.
const leastLevel = 3

func seniority(s *ledger.Step) int {
	switch {
	case s.News == ledger.Alerting:
		return 3
	case s.Decision.State != "" || s.News == ledger.Stale:
		return 2
	case s.State != ledger.StateRetired && s.State != series.StateSuspected:
		return 1
	}
	return 0
}

// locate returns a known step as the detector would give it for h. Late runs may
// have filled its range; it is then taken to be as near as it can to an index.
func (r *round) locate(h timeline, k *ledger.Step, near int) (steps.Step, bool) {
	base, rank := r.order.Rank(k.BaseRun), r.order.Rank(k.Run)
	from, to := h.index(base+1), h.index(rank)
	// A decision outlasts a rebase of the step's commit.
	rebased := rank == history.LeftOut && base != history.LeftOut && k.Decision.State != ""
	if base == history.LeftOut {
		from = to
	} else if rebased {
		to = from
	}
	s := steps.Step{Index: min(max(near, from), to), Before: k.Before, After: k.After, Confirmed: true, Confidence: k.Confidence}
	if k.Drift {
		s.Index, s.Span = from, min(to+1, len(h.points))-from
	}
	return s, (rank != history.LeftOut || rebased) && s.Index > 0
}
