package steps

import (
	"math"
	"slices"
)

const (
	// A step needs this much evidence against noise, and against outliers. The first
	// threshold is high because real noise has more slow variation than the model
	// allows for.
	minAgainstNoise    = 8
	minAgainstOutliers = 4
	// A recent step of up to recentSigmas needs recentCost more evidence, and a larger
	// one a part of that. The extra falls to 0 over recentPoints. It is needed because
	// the test is repeated after every new point, and because the index of a recent
	// step is still uncertain.
	recentSigmas = 3
	recentCost   = 18
	recentPoints = 60
	// The index is less uncertain where the series visibly jumps. So once there are
	// settledPoints on each side, the extra also falls as the jumpScore rises above
	// settledScore.
	settledPoints = 10
	settledScore  = 2.3
	// A level of up to briefPoints between two others needs briefCost more evidence
	// against outliers, because its end was searched for as well as its start.
	briefPoints = 12
	briefCost   = 1.5
	// The evidence needed against noise falls by separationDiscount for each unit of a
	// contrast's separation, but not below minDiscounted.
	separationDiscount = 6
	minDiscounted      = 3
	// minStepSigmas is the smallest step, in standard deviations of the noise around
	// it.
	minStepSigmas = 0.9
	// minNearSigmas is the same for a step that shows only in the points near it. A
	// smaller one is as likely to be a part of a slow wave.
	minNearSigmas = 2
	// minNearPoints is the shortest level of such a step. A shorter one may be a run of
	// outliers, and a few points do not show how common those are.
	minNearPoints = 2 * minLevel
	// screenSigmas is what such a step must show in plain means. It is less, because
	// outliers may hide a part of it.
	screenSigmas = 1.5
	// candidateStrength is the strength that a boundary needs to survive the first
	// round of pruning, after which it is moved to its best index and tested again.
	candidateStrength = 0.4
	// longHistory is the number of points needed to know how a series usually behaves.
	longHistory = 40
)

// nearWidths are the numbers of points a side on which a boundary is tested again,
// if it fails on the whole window.
var nearWidths = [...]int{30, 12}

// refine returns the cuts between from and to that pass the tests for a step, each
// moved to its most likely index.
func (s *series) refine(from, to int, cuts []int) []int {
	bounds := slices.Concat([]int{from}, cuts, []int{to})
	// Prune leniently at first: a boundary may be weak only because its index is off.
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

// prune removes the weakest inner boundary until all that remain have a strength
// of at least threshold. Each removal merges two segments, so the boundaries next
// to it are rated again.
func (s *series) prune(bounds []int, threshold float64) []int {
	strengths := make([]float64, len(bounds)-2)
	rate := func(i int) {
		if i >= 0 && i < len(strengths) {
			strengths[i], _ = s.rate(bounds[i], bounds[i+1], bounds[i+2])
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

// rate returns the strength of the boundary between the segments [from, cut) and
// [cut, to), and the contrast that gives it that strength.
//
// A level may sag or wander after a step. Its mean then hides the step, and its
// residuals pass for autocorrelated noise. So a boundary that fails is tested again
// on the points near it, where what happens later makes no difference.
func (s *series) rate(from, cut, to int) (float64, contrast) {
	c := s.contrast(from, cut, to)
	if !s.isLevel(from, cut) || !s.isLevel(cut, to) {
		// This is an edge of a spike. Rank it below all other boundaries, and so that the
		// smaller edge is removed first.
		return -1 / (1 + c.size), c
	}
	recent := s.recentExtra(from, cut, to)
	best := s.strength(c, from, cut, to, recent)
	if min(cut-from, to-cut) < minNearPoints {
		return best, c
	}
	for _, width := range nearWidths {
		if best >= 1 || max(cut-from, to-cut) <= width {
			continue
		}
		// Most boundaries in a quiet series are far too small, which plain means show for
		// much less than a contrast costs.
		start, end := max(from, cut-width), min(to, cut+width)
		if math.Abs(mean(s.x[cut:end])-mean(s.x[start:cut])) < screenSigmas*s.totalSigma() {
			continue
		}
		near := s.nearContrast(start, cut, end)
		if strength := min(s.strength(near, from, cut, to, recent), near.size/(minNearSigmas*near.stddev)); strength > best {
			best, c = strength, near
		}
	}
	return best, c
}

// strength returns the ratio of what a contrast at cut has to what a step needs. So
// it is 1 or more for a step. Recent is the result of recentExtra.
func (s *series) strength(c contrast, from, cut, to int, recent float64) float64 {
	small := min(recentSigmas*c.stddev/c.size, 1)
	need := minAgainstNoise + recent*small*small - separationDiscount*c.separation
	// The evidence can be negative. Adding the search penalty back to both terms keeps
	// the ratio positive, so that weak boundaries are still ranked correctly.
	strength := min(
		(c.againstNoise(c.correlation)+c.searchPenalty())/(max(need, minDiscounted)+c.searchPenalty()),
		c.size/max(minStepSigmas*c.stddev, s.scaled(minRelativeChange, c.long.mean)),
	)
	exact := s.integers && !s.quantized && c.short.sumSquares+c.long.sumSquares == 0
	if strength < candidateStrength || exact {
		return strength
	}
	need = minAgainstOutliers
	// A level of two points needs no extra evidence: it has passed a stricter test in
	// isLevel.
	brief := func(points int) bool { return minLevel <= points && points <= briefPoints }
	if from > 0 && brief(cut-from) || to < len(s.x) && brief(to-cut) {
		need += briefCost
	}
	return min(strength, (s.againstOutliers(c)+c.searchPenalty())/(need+c.searchPenalty()))
}

// recentExtra returns how much more evidence a small step at cut needs for being
// recent.
func (s *series) recentExtra(from, cut, to int) float64 {
	extra := recentCost * s.recency(cut) * min(float64(cut)/longHistory, 1)
	if extra > 0 && min(cut-from, to-cut) >= settledPoints {
		extra *= math.Pow(settledScore/max(s.jumpScore(from, cut, to), settledScore), 4)
	}
	return extra
}

// recency is 1 for a cut at the end of the series, and falls to 0 once
// recentPoints follow it.
func (s *series) recency(cut int) float64 {
	return max(1-float64(len(s.x)-cut)/recentPoints, 0)
}

// isLevel reports whether a segment is long enough to be a level. That takes
// minLevel points, with one exception. Two points are enough if a long history
// precedes them, another level follows, and no other jump nearby is nearly as
// large, since they are then unlikely to be outliers.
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
