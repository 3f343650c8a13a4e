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
	// If the environment changed among the removed commits, its offset may have taken the step in.
	reaches := func(i int) bool {
		return max(remaining(t.points[i].Value, s.Before, s.After), remaining(t.at[i].Value, k.Before, k.After)) > keptShare
	}
	for first := max(t.index(rewrite.Kept+1), 1); s.Index > first && reaches(s.Index-1); {
		s.Index--
	}
	if s.Index == len(t.points) {
		return s, false
	}
	// It keeps the levels that it had.
	environment := t.at[s.Index].Environment
	if environment != t.EnvironmentOf(k.Track) && remaining(t.points[s.Index].Value, s.Before, s.After) <= keptShare {
		s.Before, s.After = t.adjusted(k.Before, environment), t.adjusted(k.After, environment)
	}
	return s, true
}

// awaitsResults reports whether an open step that is no longer found was on commits
// that a force push has removed, and the branch's new tip has yet to be measured.
func (r *round) awaitsResults(s *ledger.Step) bool {
	b := r.branchOf(s)
	last, measured := r.lastRanks[s.ID]
	if !measured {
		last = history.LeftOut
	}
	track := r.ledger.Track(s.Track)
	return stillOpen(s) && r.view.Removed(s.Run) && b.RewriteAfter(s.BaseRun).Fresh && !b.IsTip(last) && !r.judgingOf(track).Ignore
}
