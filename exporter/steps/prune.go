package steps

import (
	"math"
	"slices"
)

const (
	// leastT is the t statistic that a step needs. It is high because every
	// index of every series is a candidate, again after each new point.
	leastT = 6
	// window is the most points on either side that a step is judged on.
	window = 80
	// clipSigmas bounds the pull of an outlier on the test.
	clipSigmas = 3
)

// prune drops the weakest boundary until all that are left are steps.
func (s *series) prune(cuts []int) []int {
	bounds := slices.Concat([]int{0}, cuts, []int{len(s.x)})
	strengths := make([]float64, len(cuts))
	judge := func(i int) {
		if i >= 0 && i < len(strengths) {
			strengths[i] = s.strength(bounds[i], bounds[i+1], bounds[i+2])
		}
	}
	for i := range strengths {
		judge(i)
	}
	for len(strengths) > 0 {
		weakest := slices.Index(strengths, slices.Min(strengths))
		if strengths[weakest] >= 1 {
			break
		}
		strengths = slices.Delete(strengths, weakest, weakest+1)
		bounds = slices.Delete(bounds, weakest+1, weakest+2)
		judge(weakest - 1)
		judge(weakest)
	}
	return bounds[1 : len(bounds)-1]
}

// strength rates the boundary at cut between the pieces that start at from and
// end at to. It is 1 or more for a step.
func (s *series) strength(from, cut, to int) float64 {
	left, right := s.x[max(from, cut-window):cut], s.x[cut:min(to, cut+window)]
	if len(left) < minLevel || len(right) < minLevel {
		return 0
	}
	leftMean, leftResiduals := s.clippedMean(left)
	rightMean, rightResiduals := s.clippedMean(right)
	residuals := slices.Concat(leftResiduals, rightResiduals)

	var squares, lagged float64
	for i, r := range residuals {
		squares += r * r
		if i > 0 {
			lagged += r * residuals[i-1]
		}
	}
	local := max(math.Sqrt(squares/float64(len(residuals)-2)), s.sigma/2)
	// Noise that wanders holds less evidence than its number of points suggests.
	correlation := 0.0
	if squares > 0 {
		correlation = min(max(lagged/squares, 0), 0.9)
	}
	standardError := local * math.Sqrt((1/float64(len(left))+1/float64(len(right)))*(1+correlation)/(1-correlation))

	size := math.Abs(rightMean - leftMean)
	return size / max(leastT*standardError, local, s.leastChange(leftMean))
}

// clippedMean returns the mean of x and what is left of each point beside it,
// after pulling outliers in towards the median.
func (s *series) clippedMean(x []float64) (mean float64, residuals []float64) {
	centre, reach := median(x), clipSigmas*s.sigma
	residuals = make([]float64, len(x))
	for i, v := range x {
		residuals[i] = min(max(v-centre, -reach), reach)
		mean += residuals[i] / float64(len(x))
	}
	for i := range residuals {
		residuals[i] -= mean
	}
	return centre + mean, residuals
}

// place moves each boundary past points that are nearer to the level on its
// other side. The fit cannot tell: to it, an outlier is as far from both.
func (s *series) place(cuts []int) {
	bounds := slices.Concat([]int{0}, cuts, []int{len(s.x)})
	for i := range cuts {
		from, cut, to := bounds[i], cuts[i], bounds[i+2]
		left, right := median(s.x[from:cut]), median(s.x[cut:to])
		nearerLeft := func(x float64) bool { return math.Abs(x-left) < math.Abs(x-right) }
		for cut < to-minLevel && nearerLeft(s.x[cut]) {
			cut++
		}
		for cut > from+minLevel && !nearerLeft(s.x[cut-1]) {
			cut--
		}
		cuts[i], bounds[i+1] = cut, cut
	}
}
