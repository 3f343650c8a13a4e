package compare

import (
	"cmp"
	"path"
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// leastShare is the part of a change that a phase must account for to be named.
	leastShare = 0.15
	// deeperShare is the part of a phase's change that makes its child the one to name.
	deeperShare = 0.7
	// leastPhase is the part of its total from which a phase is judged.
	leastPhase = 0.05
	mostPhases = 3
)

type phase struct {
	parent string
	// outside marks a timer that may overlap the others, and so has no share.
	outside bool
	*Row
}

// worthJudging reports whether the row of a phase is enough of its total to matter.
// What is left over has no noise of its own to judge it by.
func (l *line) worthJudging(row *Row, base int) bool {
	if path.Base(l.Phase) == result.SelfPhase {
		return false
	}
	return l.total == nil || l.total.series[base] == nil ||
		max(row.Base.Value, row.Head.Value) >= leastPhase*l.total.series[base].Runs[0].Value
}

// explain returns the phases that account for much of a row's change.
func explain(row *Row, tree []phase) []PhaseShare {
	shares := largestBelow(row.Phase, row.Head.Value-row.Base.Value, tree)
	return shares[:min(len(shares), mostPhases)]
}

func largestBelow(parent string, change float64, tree []phase) (largest []PhaseShare) {
	for _, p := range tree {
		if p.parent != parent || p.outside {
			continue
		}
		// A phase that a side lacks took nothing there.
		s := PhaseShare{Phase: p.Phase, Base: cmp.Or(p.Base, &Figure{}).Value, Head: cmp.Or(p.Head, &Figure{}).Value}
		if s.Share = (s.Head - s.Base) / change; !finite(s.Share) || s.Share < leastShare {
			continue
		}
		if deeper := largestBelow(p.Phase, change, beyond(parent, tree)); len(deeper) > 0 && deeper[0].Share >= deeperShare*s.Share {
			s = deeper[0]
		}
		largest = append(largest, s)
	}
	slices.SortStableFunc(largest, func(a, b PhaseShare) int { return cmp.Compare(b.Share, a.Share) })
	return largest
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
			rows = append(rows, movedBelow(p.Phase, beyond(parent, tree))...)
		}
	}
	return rows
}

// beyond leaves out the children of a phase, so that no file can make a walk go in circles.
func beyond(parent string, tree []phase) []phase {
	return slices.DeleteFunc(slices.Clone(tree), func(p phase) bool { return p.parent == parent })
}
