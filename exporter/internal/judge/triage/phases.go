package triage

import (
	"context"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// phasePoints is how many points on either side of a step give a phase's levels.
const phasePoints = 5

// namePhases finds the phases behind each step whose range or state is new.
func (r *round) namePhases(ctx context.Context) error {
	// The tracks of a tree differ only in their phases.
	treeOf := func(t *ledger.Track) result.Track {
		tree := t.Track
		tree.Phase, tree.ParentPhase = "", ""
		return tree
	}
	stored, wanted := r.ledger.Steps(), map[result.Track][]*finding{}
	for _, f := range r.found {
		if f.State != ledger.StateRetired && f.Verdict != series.VerdictEnvironment && (f.moved || f.State != stored[f.ID-1].State) {
			tree := treeOf(r.ledger.Track(f.Track))
			wanted[tree] = append(wanted[tree], f)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	phases := map[*history.Branch][]*ledger.Track{}
	for _, t := range r.ledger.Tracks() {
		if t.ParentPhase != "" && wanted[treeOf(t)] != nil {
			b := r.view.Branch(t.Suite, t.Branch)
			phases[b] = append(phases[b], t)
		}
	}

	shares := map[*finding][]change.Phase{}
	for b, tracks := range phases {
		if err := b.Read(ctx, tracks, b.All(), func(s *history.Series) error {
			line := newTimeline(s, r.peers)
			for _, t := range s.Tracks {
				for _, f := range wanted[treeOf(t)] {
					if before, after, ok := line.levelsAround(b.Rank(f.BaseRun), b.Rank(f.Run), phasePoints); ok {
						shares[f] = append(shares[f], change.Phase{Name: t.Phase, Parent: t.ParentPhase, Before: line.measured(before, t.ID), After: line.measured(after, t.ID)})
					}
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	for f, tree := range shares {
		f.Phases = [len(f.Phases)]ledger.PhaseShare{}
		for i, p := range change.Explain(r.ledger.Track(f.Track).Phase, f.After-f.Before, tree) {
			f.Phases[i] = ledger.PhaseShare{Phase: p.Name, Share: p.Share}
		}
	}
	return r.peers.err
}
