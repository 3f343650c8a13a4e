package compare

import (
	"cmp"
	"slices"
)

const (
	// leastShare is the part of a change that a phase must account for to be named.
	leastShare = 0.15
	// deeperShare is the part of a phase's change that makes its child the one to name.
	deeperShare = 0.7
	mostPhases  = 3
)

type phase struct {
	parent string
	// outside marks a timer that may overlap the others, and so has no share.
	outside bool
	*Row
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
		if deeper := largestBelow(p.Phase, change, tree); len(deeper) > 0 && deeper[0].Share >= deeperShare*s.Share {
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
			rows = append(rows, movedBelow(p.Phase, tree)...)
		}
	}
	return rows
}
