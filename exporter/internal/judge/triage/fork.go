package triage

import (
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// leaveToParents keeps a branch from alerting on a step that it has from the branch it
// was cut from: one whose range takes in commits of that branch, which has a like step there.
func (r *round) leaveToParents() {
	type key struct {
		suite, branch string
		result.Key
	}
	var all map[key][]*ledger.Step
	index := func(s *ledger.Step) {
		if t := r.ledger.Track(s.Track); s.State != ledger.StateRetired && s.Verdict != series.VerdictEnvironment {
			all[key{t.Suite, t.Branch, t.Key}] = append(all[key{t.Suite, t.Branch, t.Key}], s)
		}
	}
	for _, f := range r.found {
		b := r.branchOf(&f.Step)
		if f.State != series.StateOpen || f.Alert != ledger.Unproven || b.Parent() == nil ||
			!b.Inherits(b.Rank(f.BaseRun)) && !slices.ContainsFunc(r.view.Commits(&f.Step), func(c gitlog.Commit) bool { return c.Merge }) {
			continue
		}
		if all == nil {
			all = map[key][]*ledger.Step{}
			for _, s := range r.ledger.Steps() {
				index(s)
			}
			for _, other := range r.found {
				index(&other.Step)
			}
		}
		if slices.ContainsFunc(all[key{b.Suite, b.Parent().Name, r.ledger.Track(f.Track).Key}], func(s *ledger.Step) bool {
			share := (f.After/f.Before - 1) / (s.After/s.Before - 1)
			return b.Rank(s.Run) == history.LeftOut && r.ledger.Run(s.BaseRun).Time < r.ledger.Run(f.Run).Time && 1-keptShare < share && share < 1+keptShare
		}) {
			f.Alert, f.evidence, f.recent = ledger.Stale, 0, false
		}
	}
}
