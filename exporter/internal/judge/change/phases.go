package change

import (
	"cmp"
	"math"
	"path"
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// minShare is the part of a change that a phase must account for to be named.
	minShare = 0.15
	// deeperShare is the part of a phase's change that makes its child the one to name.
	deeperShare = 0.7
	maxPhases   = 3
)

// A Phase is a part of a workload, with its values on both sides of a change.
type Phase struct {
	Name, Parent  string
	Before, After float64
	// Share is the part of the change that it accounts for. [Explain] sets it.
	Share float64
}

// Explain returns up to three phases that account for much of a change in their
// ancestor, the largest first. Each is a child, or the descendant that accounts
// for most of that child's change.
func Explain(ancestor string, change float64, tree []Phase) []Phase {
	// The children are left out further down, so that a cycle of parents ends.
	rest := slices.DeleteFunc(slices.Clone(tree), func(p Phase) bool { return p.Parent == ancestor })
	var largest []Phase
	for _, p := range tree {
		if p.Share = (p.After - p.Before) / change; p.Parent != ancestor || !(p.Share >= minShare) || math.IsInf(p.Share, 0) || Clamped(p.Name, p.Before) || Clamped(p.Name, p.After) {
			continue
		}
		if deeper := Explain(p.Name, change, rest); len(deeper) > 0 && deeper[0].Share >= deeperShare*p.Share {
			p = deeper[0]
		}
		largest = append(largest, p)
	}
	slices.SortStableFunc(largest, func(a, b Phase) int { return cmp.Compare(b.Share, a.Share) })
	return largest[:min(len(largest), maxPhases)]
}

// Clamped reports whether a value is self time of 0. That is what is stored where timers overlap, so
// it measures nothing, and no change from it or to it is judged. A real cost shows in the parent.
func Clamped(phase string, value float64) bool {
	return value == 0 && path.Base(phase) == result.SelfPhase
}
