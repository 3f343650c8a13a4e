package steps

import (
	"math"
	"slices"
)

const (
	// minSpan is the length of the shortest drift, in points.
	minSpan = 8
	// A jump of sharpSigmas between neighbouring points is always a sudden step, and
	// never part of a drift.
	sharpSigmas = 6
	// A ramp must fit better than a single step by rampCost, in units of the variance.
	// That requirement drops by stepCredit for each further step that the ramp
	// replaces. It drops by up to recentStepCredit more if the last of several steps
	// is recent, because that one may be the drift still going on.
	rampCost         = 20
	stepCredit       = 24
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
	for i, cut := range cuts {
		if d := s.sharpness(bounds[i], cut, bounds[i+2]); d > jump {
			sharpest, jump = i, d
		}
	}
	if jump < sharpSigmas {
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
		// The search penalty is higher than for a step, because both the start and the end
		// of the ramp were searched for.
		return studentNegLogP(math.Sqrt(r.gain/varianceInflation(autocorrelation, n))/stddev, n-4) - 1.5*math.Log(n)
	}
	if againstNoise(autocorrelation) < minAgainstNoise || math.Abs(r.rise) < max(driftSigmas*stddev, s.scaled(minRelativeChange, s.x[from])) {
		return change{}, false
	}

	if !s.beatsSteps(r, sums, bounds, variance) {
		return change{}, false
	}
	// Noise hides the start of a ramp, so date the drift from where it rises above the
	// noise.
	hidden := int(float64(r.end-r.start) * min(math.Sqrt(variance)/math.Abs(r.rise), 0.25))
	return change{start: from + r.start + hidden, end: from + r.end, evidence: againstNoise(worstCorrelation(autocorrelation, n))}, true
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
	cost := float64(rampCost - stepCredit*(steps-1))
	if steps > 1 {
		cost -= recentStepCredit * s.recency(bounds[steps])
	}
	return r.gain-gain > cost*variance
}

// sharpness returns the size of the jump at cut, relative to the usual movement
// between the points around it.
func (s *series) sharpness(from, cut, to int) float64 {
	jump := s.median(s.x[cut:min(to, cut+minLevel)]) - s.median(s.x[max(from, cut-minLevel):cut])
	// In a drift with little noise, every point is many sigmas from the one before. So
	// also compare the jump with the local slope.
	around := s.x[max(cut-minLevel, 0):min(cut+minLevel, len(s.x))]
	gaps := s.scratch[:len(around)-1]
	for i := range gaps {
		gaps[i] = (around[i+1] - around[i]) * math.Copysign(1, jump)
	}
	return math.Abs(jump) / max(s.sigma, median(gaps))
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
		start := min(max(i-2, 0), len(x)-5)
		centre := s.median(x[start : start+5])
		y[i] = centre + clip(v-centre, limit)
	}
	return y
}
