package triage

import (
	"cmp"
	"context"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// phasePoints is how many points on either side of a step give a phase's levels.
	phasePoints = 5
	// leastShare is the part of a step that a phase must account for to be named.
	leastShare = 0.15
	// deeperShare is the part of a phase's change that makes its child the one to name.
	deeperShare = 0.7
)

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

	shares := map[*finding][]phaseShare{}
	err := r.ledger.Points(ctx, phases, ledger.Always(), func(t *ledger.Track, points []ledger.Point) error {
		h := newHistory(r.order, points)
		for _, f := range wanted[treeOf(t)] {
			if before, after, ok := h.levelsAround(r.order.rank(f.BaseRun), r.order.rank(f.Run), phasePoints); ok {
				shares[f] = append(shares[f], phaseShare{t.ParentPhase, ledger.PhaseShare{Phase: t.Phase, Share: (after - before) / (f.After - f.Before)}})
			}
		}
		return nil
	})
	for f, all := range shares {
		slices.SortStableFunc(all, func(a, b phaseShare) int { return cmp.Compare(b.Share, a.Share) })
		f.Phases = [len(f.Phases)]ledger.PhaseShare{}
		copy(f.Phases[:], largestBelow(r.ledger.Track(f.Track).Phase, all))
	}
	return err
}

type phaseShare struct {
	parent string
	ledger.PhaseShare
}

// largestBelow returns the children of a phase that account for much of a step,
// each narrowed to the descendant that accounts for most of it. All is largest first.
func largestBelow(parent string, all []phaseShare) (largest []ledger.PhaseShare) {
	for _, child := range all {
		if child.parent != parent || child.Share < leastShare {
			continue
		}
		if deeper := largestBelow(child.Phase, all); len(deeper) > 0 && deeper[0].Share >= deeperShare*child.Share {
			child.PhaseShare = deeper[0]
		}
		largest = append(largest, child.PhaseShare)
	}
	return largest
}
