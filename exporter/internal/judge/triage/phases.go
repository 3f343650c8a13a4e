package triage

import (
	"context"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// phasePoints is how many points on either side of a step give a phase's levels.
const phasePoints = 5

// explain names the phases behind each step whose range or state is new.
func (r *round) explain(ctx context.Context) error {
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
	phases := slices.DeleteFunc(slices.Clone(r.ledger.Tracks()), func(t *ledger.Track) bool { return t.ParentPhase == "" || wanted[treeOf(t)] == nil })

	shares := map[*finding][]change.Phase{}
	err := r.ledger.Points(ctx, phases, ledger.Always(), func(t *ledger.Track, points []ledger.Point) error {
		h := newHistory(r.order, points)
		for _, f := range wanted[treeOf(t)] {
			if before, after, ok := h.levelsAround(r.order.Rank(f.BaseRun), r.order.Rank(f.Run), phasePoints); ok {
				shares[f] = append(shares[f], change.Phase{Name: t.Phase, Parent: t.ParentPhase, Before: before, After: after})
			}
		}
		return nil
	})
	for f, tree := range shares {
		f.Phases = [len(f.Phases)]ledger.PhaseShare{}
		for i, p := range change.Explain(r.ledger.Track(f.Track).Phase, f.After-f.Before, tree) {
			f.Phases[i] = ledger.PhaseShare{Phase: p.Name, Share: p.Share}
		}
	}
	return err
}
