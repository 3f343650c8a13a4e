package steps

import (
	"math"
	"slices"
)

const (
	// flatPoints is the number of equal points after which a count is taken to be exact.
	flatPoints = 8
	// exactEvidence is the evidence for a change in an exact count. No noise explains
	// one, so it stands out among any likely number of tracks.
	exactEvidence = 20
)

// leavesFlat reports whether the point at i is the first to differ in a count that
// has been exactly flat. Such a change needs no more points to confirm it.
func (s *series) leavesFlat(i int) bool {
	if i < flatPoints || s.quantized || slices.ContainsFunc(s.x[i-flatPoints:i], func(x float64) bool { return x != s.x[i-1] }) {
		return false
	}
	// A count that has bounced may be a rounded average, and one that often moves is
	// flat only by chance.
	from := max(i-window, 0)
	for k := from; k < i; k++ {
		if s.x[k+1] != s.x[k] && s.returnsTo(k) {
			return false
		}
	}
	return !s.oftenMoves(from, i)
}

// countChanges returns the steps that a count shows by a single move, without the
// tests that noise calls for: it leaves an exactly flat level, or it jumps far
// beyond its usual moves.
func (s *series) countChanges() []change {
	if !s.count {
		return nil
	}
	var changes []change
	for i := 1; i < len(s.x); i++ {
		move := math.Abs(s.x[i] - s.x[i-1])
		if move <= max(s.scaled(minRelativeChange, s.x[i-1]), epsilon) {
			continue
		}
		if s.leavesFlat(i) {
			changes = append(changes, change{start: i, end: i, move: true, evidence: exactEvidence})
		} else if evidence, ok := s.leavesWalk(i); ok {
			changes = append(changes, change{start: i, end: i, move: true, evidence: evidence, suspected: len(s.x)-i < minLevel})
		}
	}
	return changes
}
