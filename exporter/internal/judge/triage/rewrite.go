package triage

import (
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// A force push takes away the results that proved a step, though the commits that
// replace them mostly have the same code. So the step is kept until they show otherwise.

// afterRewrite returns an open step at the place where the newest results reach its
// level, if a force push has left too few of them for the detector.
func (t *timeline) afterRewrite(k *ledger.Step) (steps.Step, bool) {
	rewrite := t.Branch.RewriteAfter(k.BaseRun)
	if !stillOpen(k) || !rewrite.Fresh {
		return steps.Step{}, false
	}
	s := t.asDetected(k, len(t.points))
	reaches := func(i int) bool {
		// If its environment began among the removed commits, the offset may have taken the step in.
		if t.at[i].Environment == t.EnvironmentOf(k.Track) {
			return remaining(t.measured(t.points[i].Value, k.Track), k.Before, k.After) > keptShare
		}
		return t.at[i].Environment > t.EnvironmentOf(k.Track) && remaining(t.points[i].Value, s.Before, s.After) > keptShare
	}
	for first := max(t.index(rewrite.Kept+1), 1); s.Index > first && reaches(s.Index-1); {
		s.Index--
	}
	return s, s.Index < len(t.points)
}

// awaitsResults reports whether an open step that is no longer found lies among commits
// that a force push has replaced, and the branch's new tip has yet to be measured in its
// environment. In another, a change of level may be hidden by that of the environment.
func (r *round) awaitsResults(s *ledger.Step) bool {
	b := r.branchOf(s)
	last, measured := r.lastRanks[s.ID]
	if !measured {
		last = history.LeftOut
	}
	track := r.ledger.Track(s.Track)
	return stillOpen(s) && b.RewriteAfter(s.BaseRun).Fresh && !b.IsTip(last) && !r.judgingOf(track).Ignore
}
