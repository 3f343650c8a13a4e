package steps

import (
	"math"
	"slices"
)

const (
	// A step needs this much evidence against noise, and against flukes. The
	// first is high because real noise wanders more than any model of it.
	minAgainstNoise    = 8
	minAgainstOutliers = 4
	// A step of up to recentSigmas needs recentCost more, which wears off over
	// recentPoints: it is tried anew at every point, and its place is not yet sure.
	recentSigmas = 3
	recentCost   = 18
	recentPoints = 60
	// A level of up to briefPoints between two others needs briefCost more against
	// flukes: its end was searched for as well as its start.
	briefPoints = 12
	briefCost   = 1.5
	// separationDiscount is the evidence that a step is let off per unit of boldness,
	// down to minDiscounted.
	separationDiscount = 6
	minDiscounted      = 3
	// minStepSigmas is the smallest step, against the noise around it.
	minStepSigmas = 0.9
	// promising is the strength at which a boundary is worth a closer look.
	candidateStrength = 0.4
	// longHistory is the number of points that show how a series behaves.
	longHistory = 40
)

// settle returns those of cuts that are steps, each in its best place.
func (s *series) refine(cuts []int) []int {
	bounds := slices.Concat([]int{0}, cuts, []int{len(s.x)})
	// A boundary may be weak only because it is misplaced.
	bounds = s.prune(bounds, candidateStrength)
	s.locate(bounds)
	for {
		n := len(bounds)
		if bounds = s.prune(bounds, 1); len(bounds) == n {
			return bounds[1 : n-1]
		}
		s.locate(bounds)
	}
}

// prune drops the weakest of the inner bounds until all have the least strength.
func (s *series) prune(bounds []int, threshold float64) []int {
	strengths := make([]float64, len(bounds)-2)
	rate := func(i int) {
		if i >= 0 && i < len(strengths) {
			strengths[i] = s.strength(bounds[i], bounds[i+1], bounds[i+2])
		}
	}
	for i := range strengths {
		rate(i)
	}
	for len(strengths) > 0 {
		weakest := slices.Index(strengths, slices.Min(strengths))
		if strengths[weakest] >= threshold {
			break
		}
		strengths = slices.Delete(strengths, weakest, weakest+1)
		bounds = slices.Delete(bounds, weakest+1, weakest+2)
		rate(weakest - 1)
		rate(weakest)
	}
	return bounds
}

// strength rates the boundary at cut between the pieces that start at from and
// end at to. It is 1 or more for a step.
func (s *series) strength(from, cut, to int) float64 {
	c := s.contrast(from, cut, to)
	if !s.isLevel(from, cut) || !s.isLevel(cut, to) {
		// Of a spike's two edges, the lesser goes first.
		return -1 / (1 + c.size)
	}
	small := min(recentSigmas*c.stddev/c.size, 1)
	history := min(float64(cut)/longHistory, 1)
	need := minAgainstNoise + recentCost*s.recency(cut)*history*small*small - separationDiscount*c.separation
	// With the looks added back, the ratios keep their order below 0 evidence.
	strength := min(
		(c.againstNoise(c.correlation)+c.searchPenalty())/(max(need, minDiscounted)+c.searchPenalty()),
		c.size/max(minStepSigmas*c.stddev, s.scaled(minRelativeChange, c.long.mean)),
	)
	exact := s.integers && !s.quantized && c.short.sumSquares+c.long.sumSquares == 0
	if strength < candidateStrength || exact {
		return strength
	}
	need = minAgainstOutliers
	// Two points have passed a stricter test in isLevel.
	brief := func(points int) bool { return minLevel <= points && points <= briefPoints }
	if from > 0 && brief(cut-from) || to < len(s.x) && brief(to-cut) {
		need += briefCost
	}
	return min(strength, (s.againstOutliers(c)+c.searchPenalty())/(need+c.searchPenalty()))
}

// youth falls from 1 to 0 as points come after cut.
func (s *series) recency(cut int) float64 {
	return max(1-float64(len(s.x)-cut)/recentPoints, 0)
}

// isLevel reports whether a piece is long enough to be a level. Two points are
// if the series has moved on, and has no other outliers to compare them with.
func (s *series) isLevel(from, to int) bool {
	if to-from != 2 {
		return to-from >= minLevel
	}
	if from < longHistory || to+minLevel > len(s.x) {
		return false
	}
	jump := min(math.Abs(s.x[from]-s.x[from-1]), math.Abs(s.x[to]-s.x[to-1]))
	around := s.x[max(from-window, 0):min(to+window, len(s.x))]
	jumps := 0
	for i, v := range around[1:] {
		if math.Abs(v-around[i]) >= 0.7*jump {
			jumps++
		}
	}
	return jumps == 2
}
