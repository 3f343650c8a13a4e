package triage

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
)

// A match is a step of a timeline, and the known step that it is, or nil.
type match struct {
	steps.Step
	known *ledger.Step
	// outgrown reports that it takes the place of a smaller one that was decided on.
	outgrown bool
}

// identify matches each detected step. It adds the known ones that the detector
// has let go of but that still show in the data.
func (t *timeline) identify(detected []steps.Step, known []ledger.Step, judging config.Judging) []match {
	type pair struct {
		distance, detected int
		known              *ledger.Step
	}
	matches, pairs := make([]match, len(detected)), []pair(nil)
	for i, s := range detected {
		matches[i].Step = s
		for k := range known {
			was, ok := t.locate(&known[k], s)
			switch {
			case !ok || !s.Same(was):
			case t.outgrows(s, &known[k]):
				matches[i].outgrown = true
			default:
				pairs = append(pairs, pair{distance(s.Index, was.Index), i, &known[k]})
			}
		}
	}
	// Where several have merged into one, it goes on as the one that has alerted.
	slices.SortStableFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(seniority(b.known), seniority(a.known)), cmp.Compare(a.distance, b.distance))
	})
	paired, taken := map[ledger.StepID]bool{}, map[ledger.StepID]bool{}
	for _, p := range pairs {
		if m := &matches[p.detected]; m.known == nil && !taken[p.known.ID] {
			m.known, m.outgrown, taken[p.known.ID] = p.known, false, true
			// It was confirmed on the commits that a force push has removed.
			m.Confirmed = m.Confirmed || stillOpen(p.known) && t.Branch.RewriteAfter(p.known.BaseRun).Fresh
		}
		paired[p.known.ID] = true
	}

	for i := range known {
		k := &known[i]
		if paired[k.ID] || k.Verdict == series.VerdictEnvironment || !change.Matters(k.Before, k.After, judging.MinChange, judging.MinAbsoluteChange) {
			continue
		}
		if s, ok := t.stillShows(k); ok {
			matches = append(matches, match{Step: s, known: k})
		} else if s, ok := t.afterRewrite(k); ok {
			matches = append(matches, match{Step: s, known: k})
		}
	}
	return matches
}

// stillOpen reports whether a step has been confirmed, and has not gone away.
func stillOpen(s *ledger.Step) bool {
	return s.State == series.StateOpen || s.State == series.StateAcknowledged || s.State == series.StateDismissed
}

// stillShows returns a step that alerts, if its levels still differ: a step near the
// detector's threshold would otherwise come and go.
func (t *timeline) stillShows(k *ledger.Step) (steps.Step, bool) {
	rank := t.Branch.Rank(k.Run)
	if k.Alert != ledger.Alerting || rank == history.LeftOut {
		return steps.Step{}, false
	}
	was, located := t.locate(k, steps.Step{})
	before, after, ok := t.levelsAround(t.Branch.Rank(k.BaseRun), rank, keptPoints)
	return was, located && ok && len(t.points)-was.Index >= minLevel && (after-before)/(was.After-was.Before) >= keptShare
}

// outgrows reports whether s goes much further than k did when it was decided on.
// Nobody has accepted that.
func (t *timeline) outgrows(s steps.Step, k *ledger.Step) bool {
	return k.Decision.State != "" && remaining(t.measured(s.After, k.Track), k.Before, k.Decision.Level) > 1+keptShare
}

func seniority(s *ledger.Step) int {
	switch {
	case s.Alert == ledger.Alerting:
		return 3
	case s.Decision.State != "" || s.Alert == ledger.Stale:
		return 2
	case s.State != ledger.StateRetired && s.State != series.StateSuspected:
		return 1
	}
	return 0
}

// asDetected returns a known step as the detector would give it at an index.
func (t *timeline) asDetected(k *ledger.Step, index int) steps.Step {
	return steps.Step{Index: index, Before: t.adjusted(k.Before, k.Track), After: t.adjusted(k.After, k.Track), Confirmed: true, Confidence: k.Confidence}
}

// locate returns a known step as the detector would give it. Late runs may have filled its
// range, or a force push replaced its commit; it is then taken to be as near as it can to another.
func (t *timeline) locate(k *ledger.Step, near steps.Step) (steps.Step, bool) {
	base, rank := t.Branch.Rank(k.BaseRun), t.Branch.Rank(k.Run)
	from, to := t.index(base+1), t.index(rank)
	s := t.asDetected(k, 0)
	switch {
	case rank == history.LeftOut:
		// Its place is lost, so it is known by its levels. One that had gone away
		// is forgotten, unless someone decided on it.
		rewrite := t.Branch.RewriteAfter(k.BaseRun)
		from = t.index(rewrite.Kept + 1)
		to = from + rewrite.Removed
		sameLevels := k.Drift || remaining(near.Before, s.Before, s.After) < keptShare && remaining(near.After, s.Before, s.After) > keptShare
		if !sameLevels || k.State == ledger.StateRetired && k.Decision.State == "" {
			return s, false
		}
	case base == history.LeftOut:
		from = to
	}
	if s.Index = min(max(near.Index, from), to); k.Drift {
		s.Index, s.Span = from, min(to+1, len(t.points))-from
	}
	return s, s.Index > 0
}
