package compare

import (
	"cmp"
	"path"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/parsers/result"
)

// minPhaseShare is the smallest fraction of its total that a phase must be to be tested.
const minPhaseShare = 0.05

type phase struct {
	parent string
	// outside marks a timer that may overlap the other phases, and so gets no share of a change.
	outside bool
	*Row
}

// worthJudging reports whether a phase is a large enough part of its total to be
// tested. A self phase never is tested: it is only what the other phases leave
// over, and has no noise estimate of its own.
func (l *line) worthJudging(row *Row, base int) bool {
	if path.Base(l.Phase) == result.SelfPhase {
		return false
	}
	return l.total == nil || l.total.series[base] == nil ||
		max(row.Base.Value, row.Head.Value) >= minPhaseShare*l.total.series[base].Runs[0].Value
}

// explain returns the phases that account for much of a row's change.
func explain(row *Row, tree []phase) (shares []PhaseShare) {
	var phases []change.Phase
	for _, p := range tree {
		if !p.outside {
			// A phase that a side lacks counts as 0 there.
			phases = append(phases, change.Phase{Name: p.Phase, Parent: p.parent, Before: cmp.Or(p.Base, &Summary{}).Value, After: cmp.Or(p.Head, &Summary{}).Value})
		}
	}
	for _, p := range change.Explain(row.Phase, row.Head.Value-row.Base.Value, phases) {
		shares = append(shares, PhaseShare{Phase: p.Name, Base: p.Before, Head: p.After, Share: p.Share})
	}
	return shares
}

// movedBelow returns the rows of the topmost phases below parent that have changed.
func movedBelow(parent string, tree []phase) (rows []Row) {
	for _, p := range tree {
		switch {
		case p.parent != parent:
		case p.moved():
			row := *p.Row
			row.Phases = explain(&row, tree)
			rows = append(rows, row)
		default:
			rows = append(rows, movedBelow(p.Phase, withoutChildren(parent, tree))...)
		}
	}
	return rows
}

// withoutChildren returns tree without the children of parent, so that a walk ends
// even if a file's phases form a cycle.
func withoutChildren(parent string, tree []phase) []phase {
	return slices.DeleteFunc(slices.Clone(tree), func(p phase) bool { return p.parent == parent })
}
