package steps

import (
	"math"
	"slices"
)

const (
	// minSpan is the length of the shortest drift, in points.
	minSpan = 8
	// A jump of sharpSigmas between neighbouring points is always a sudden step, and
	// never part of a drift. So is a smaller one that the points around it bear out,
	// with a jumpScore of sharpScore.
	sharpSigmas = 6
	sharpScore  = 4
	// A ramp must fit better than a single step by rampCost, in units of the variance.
	// That requirement drops by stepCredit for each further step that the ramp
	// replaces, or by a part of that if the ramp is shorter than creditSpan: a change
	// over a few points is more likely a few steps. It drops by up to recentStepCredit
	// more if the last of several steps is recent, because that one may be the drift
	// still going on.
	rampCost         = 20
	stepCredit       = 32
	creditSpan       = 60
	recentStepCredit = 45
	// driftSigmas is the smallest drift, in standard deviations of the noise around
	// it.
	driftSigmas = 1.8
)

// classify decides whether the steps at cuts, between from and to, are sudden
// steps or drifts. If one drift fits the whole range, it returns that. Otherwise
// it keeps the sharpest step and recurses on both sides of it.
func (s *series) classify(from, to int, cuts []int) []change {
	bounds := slices.Concat([]int{from}, cuts, []int{to})
	sharpest, jump := 0, 0.0
	// The more steps there are, the higher the best of them scores by chance. This is
	// a Bonferroni correction.
	needed := math.Sqrt(sharpScore*sharpScore + 2*math.Log(float64(max(len(cuts), 1))))
	for i, cut := range cuts {
		before, after := bounds[i], bounds[i+2]
		if d := max(s.sharpness(before, cut, after)/sharpSigmas, s.jumpScore(before, cut, after)/needed); d > jump {
			sharpest, jump = i, d
		}
	}
	if jump < 1 {
		if drift, ok := s.drift(bounds); ok {
			return []change{drift}
		}
	}
	if len(cuts) == 0 {
		return nil
	}
	cut := cuts[sharpest]
	return slices.Concat(s.classify(from, cut, cuts[:sharpest]), []change{{start: cut, end: cut}}, s.classify(cut, to, cuts[sharpest+1:]))
}

// drift fits one ramp to all the segments between bounds, and reports whether the
// ramp is significant and fits them better than their steps do.
func (s *series) drift(bounds []int) (change, bool) {
	from, to := bounds[0], bounds[len(bounds)-1]
	if to-from < minSpan+minLevel {
		return change{}, false
	}
	y := s.despiked(from, to)
	sums := newPrefixSums(y)
	r := sums.bestRamp()

	var sumSquares, sumLagged, last float64
	for i, v := range y {
		d := v - r.at(i)
		sumSquares, sumLagged, last = sumSquares+d*d, sumLagged+d*last, d
	}
	n := float64(len(y))
	stddev := max(math.Sqrt(sumSquares/(n-4)), s.floor)
	autocorrelation := correlation(sumLagged, sumSquares, n)
	variance := stddev * stddev * varianceInflation(autocorrelation, n)
	againstNoise := func(autocorrelation float64) float64 {
		return studentNegLogP(math.Sqrt(r.gain/varianceInflation(autocorrelation, n))/stddev, n-4) - driftSearchPenalty(n)
	}
	smallest := s.scaled(minRelativeChange, s.x[from])
	if againstNoise(autocorrelation) < minAgainstNoise || math.Abs(r.rise) < max(driftSigmas*stddev, smallest) {
		return change{}, false
	}

	// The noise is what the better fit leaves. A ramp that misses real steps would
	// otherwise be excused by its own residuals.
	if !s.beatsSteps(r, sums, bounds, min(variance, s.stairsVariance(y, sums, bounds))) {
		return change{}, false
	}
	// Noise hides the start of a ramp, so date the drift from where it rises above the
	// noise and is large enough to report.
	hidden := int(float64(r.end-r.start) * min(max(math.Sqrt(variance), smallest)/math.Abs(r.rise), 0.25))
	return change{start: from + r.start + hidden, end: from + r.end, evidence: againstNoise(worstCorrelation(autocorrelation, n))}, true
}

// driftSearchPenalty is the search penalty for a drift among n points. It is higher
// than for a step, because both the start and the end of the ramp were searched for.
func driftSearchPenalty(n float64) float64 {
	return 1.5 * math.Log(n)
}

// stairsVariance returns the variance of y around flat segments between bounds,
// inflated for its autocorrelation. The first bound is that of y[0].
func (s *series) stairsVariance(y []float64, sums prefixSums, bounds []int) float64 {
	var sumSquares, sumLagged, last float64
	for i, end := range bounds[1:] {
		from, to := bounds[i]-bounds[0], end-bounds[0]
		level := sums.mean + sums.level(from, to)
		for _, v := range y[from:to] {
			d := v - level
			sumSquares, sumLagged, last = sumSquares+d*d, sumLagged+d*last, d
		}
	}
	// Each step takes two degrees of freedom: its index and its size.
	n, steps := float64(len(y)), float64(len(bounds)-2)
	return max(sumSquares/max(n-1-2*steps, 1), s.floor*s.floor) * varianceInflation(correlation(sumLagged, sumSquares, n), n)
}

// beatsSteps reports whether r fits better than flat segments between bounds.
func (s *series) beatsSteps(r ramp, sums prefixSums, bounds []int, variance float64) bool {
	from, steps := bounds[0], len(bounds)-2
	if steps == 0 {
		return r.gain-sums.bestStepGain() > rampCost*variance
	}
	// A step far before or after the ramp cannot be part of it.
	if margin := minTolerance + (r.end-r.start)/2; bounds[1]-from < r.start-margin || bounds[steps]-from > r.end+margin {
		return false
	}
	var gain, previous float64
	for i, end := range bounds[1:] {
		level := sums.level(bounds[i]-from, end-from)
		if i > 0 && (level-previous)*r.rise < 0 {
			return false
		}
		gain, previous = gain+sums.flatGain(bounds[i]-from, end-from), level
	}
	cost := rampCost - stepCredit*float64(steps-1)*min(float64(r.end-r.start)/creditSpan, 1)
	if steps > 1 {
		cost -= recentStepCredit * s.recency(bounds[steps])
	}
	return r.gain-gain > cost*variance
}

// despiked returns the points between from and to, with each spike clipped to near
// the median of its neighbours, so that it cannot skew a least-squares fit.
func (s *series) despiked(from, to int) []float64 {
	x, limit := s.x[from:to], clipSigmas*s.sigma
	y := slices.Clone(x)
	for i, v := range x {
		if i > 1 && math.Abs(v-y[i-1]) <= limit {
			continue
		}
		start := max(min(i-2, len(x)-5), 0)
		centre := s.median(x[start:min(start+5, len(x))])
		y[i] = centre + clip(v-centre, limit)
	}
	return y
}
