package steps

import "math"

const (
	// window is the most points on each side of a boundary that are used to test it.
	window = 120
	// winsorSigmas limits the effect of outliers on a mean: a point further than this
	// from the median is treated as if it were at this distance.
	winsorSigmas = 2.5
	// priorPoints is the most weight, in points, that the noise of the whole series
	// gets when it is pooled with the noise around a boundary.
	priorPoints = 5
	// Some noise is bimodal. Its second mode is seldom further from the first than
	// modeSigmas standard deviations, or than modeChange of the level.
	modeSigmas = 2
	modeChange = 0.05
	// countablePoints is the number of points needed to estimate the rate of outliers
	// by counting them.
	countablePoints = 30
	// Where the series jumps by jumpSigmas or more between neighbouring points, the
	// autocorrelation of the noise is capped at jumpCorrelation.
	jumpSigmas      = 4
	jumpCorrelation = 0.6
)

// A side holds statistics of the points on one side of a boundary. The mean and
// the sums are winsorized, which means that outliers are clipped first.
type side struct {
	x            []float64
	median, mean float64
	// sumSquares is the sum of the squared residuals, and sumLagged the sum of each
	// residual times the one before it.
	sumSquares, sumLagged float64
}

func (s *series) side(x []float64) side {
	d := side{x: x, median: s.median(x)}
	// This segment may be noisier than the rest of the series. If so, widen the limit
	// using the segment's own median absolute deviation.
	limit := winsorSigmas * s.sigma
	var sum float64
	for _, v := range x {
		sum += math.Abs(clip(v-d.median, limit))
	}
	if sum > s.sigma*float64(len(x)) {
		for i, v := range x {
			s.scratch[i] = math.Abs(v - d.median)
		}
		limit = max(limit, winsorSigmas*median(s.scratch[:len(x)])/0.6745)
	}

	var offset, last float64
	for _, v := range x {
		offset += clip(v-d.median, limit)
	}
	offset /= float64(len(x))
	for _, v := range x {
		r := clip(v-d.median, limit) - offset
		d.sumSquares, d.sumLagged, last = d.sumSquares+r*r, d.sumLagged+r*last, r
	}
	d.mean = d.median + offset
	return d
}

// A contrast compares the two sides of a boundary.
type contrast struct {
	// from and to are the range of the points that are compared.
	from, to int
	// near reports that the range is narrower than the two levels allow.
	near        bool
	short, long side
	// size is the distance between the two means, and stddev the pooled standard
	// deviation around them.
	size, stddev float64
	// separation is the logarithm of size over the likely distance of a second mode of
	// the noise, from 0 to ln 10. If it is high, the step is too large and too clean
	// to be such a mode.
	separation float64
	// correlation is the lag-one autocorrelation of the residuals.
	correlation      float64
	degreesOfFreedom float64
}

// contrast compares the segment [from, cut) with the segment [cut, to).
func (s *series) contrast(from, cut, to int) contrast {
	from, to = max(from, cut-window), min(to, cut+window)
	c := contrast{from: from, to: to, long: s.side(s.x[from:cut]), short: s.side(s.x[cut:to])}
	if len(c.short.x) > len(c.long.x) {
		c.short, c.long = c.long, c.short
	}
	m, n := float64(len(c.short.x)), float64(len(c.long.x))
	sumSquares := c.short.sumSquares + c.long.sumSquares
	extra := min(priorPoints, (float64(len(s.x))-m-n)/2)
	c.size = math.Abs(c.short.mean - c.long.mean)
	c.degreesOfFreedom = max(m+n-2+extra, 1)
	c.stddev = max(math.Sqrt((sumSquares+extra*s.sigma*s.sigma)/c.degreesOfFreedom), s.floor)
	c.correlation = correlation(c.short.sumLagged+c.long.sumLagged, sumSquares, m+n)
	// Of all the boundaries that are tried in autocorrelated noise, some leave residuals
	// that look independent. The series as a whole sets a lower limit.
	c.correlation = max(c.correlation, s.correlation-correlationMargin(float64(len(s.x))))
	// Autocorrelated noise moves gradually. If the series jumps here, the residuals
	// probably look correlated only because they contain smaller steps.
	if c.correlation > jumpCorrelation && s.sharpness(from, cut, to) >= jumpSigmas {
		c.correlation = jumpCorrelation
	}

	mode := max(modeSigmas*max(c.stddev, math.Sqrt(c.short.sumSquares/m)), s.scaled(modeChange, c.long.mean))
	c.separation = math.Log(min(max(c.size/mode, 1), 10))
	return c
}

// nearContrast is like contrast, for only the points near the boundary. So few
// points may look quiet and independent by chance, so it takes their noise to be no
// better than that of the whole series.
func (s *series) nearContrast(from, cut, to int) contrast {
	c := s.contrast(from, cut, to)
	c.near = true
	c.correlation = max(c.correlation, min(s.correlation+correlationError(float64(len(s.x))), maxCorrelation))
	c.stddev = max(c.stddev, s.totalSigma())
	return c
}

// searchPenalty is subtracted from the evidence to correct for multiple
// comparisons: every point was tried as the boundary.
func (c contrast) searchPenalty() float64 {
	return math.Log(float64(len(c.short.x) + len(c.long.x)))
}

// againstNoise returns the evidence (-ln p, from a t-test) that the difference of
// the means is not due to Gaussian noise with a lag-one autocorrelation of r.
func (c contrast) againstNoise(r float64) float64 {
	m, n, variance := float64(len(c.short.x)), float64(len(c.long.x)), c.stddev*c.stddev
	t := c.size / math.Sqrt(max(variance, c.short.sumSquares/m)*varianceInflation(r, m)/m+variance*varianceInflation(r, n)/n)
	return studentNegLogP(t, c.degreesOfFreedom) - c.searchPenalty()
}

// evidence returns the weaker result of the two tests, against noise and against
// outliers. It assumes a pessimistic autocorrelation, because alerts depend on it.
func (s *series) evidence(c contrast) float64 {
	r := worstCorrelation(c.correlation, float64(len(c.short.x)+len(c.long.x)))
	return min(c.againstNoise(r), s.againstOutliers(c))
}

// againstOutliers returns the evidence (-ln p) that the short side is not just a
// run of outliers, or of the rarer value of bimodal noise. It compares how often
// each side has points far out in the direction of the step.
func (s *series) againstOutliers(c contrast) float64 {
	direction := math.Copysign(1, c.short.mean-c.long.mean)
	m, n := len(c.short.x), len(c.long.x)
	for i, v := range c.short.x {
		s.scratch[i] = v * direction
	}
	// A point counts as far out if it passes either of two marks: the value that three
	// quarters of the short side pass, or the midpoint of the two means.
	edge := min(nth(s.scratch[:m], m/4)-minSigma, c.long.mean*direction+c.size/2)
	hits, longHits := countBeyond(c.short.x, direction, edge), countBeyond(c.long.x, direction, edge)
	if hits*n <= longHits*m {
		return 0
	}
	evidence := betaBinomialNegLogP(float64(hits), float64(m), float64(longHits), float64(n)) - c.searchPenalty()

	// In a short history, counts alone give little evidence. So add some for a well
	// separated step: outliers are seldom both far from the level and close to each
	// other.
	if longHits == 0 {
		weight := 1.0
		if m >= minLevel {
			weight = minLevel
		}
		evidence += weight * c.separation * min(countablePoints/float64(n), 1)
	}
	return evidence
}

func countBeyond(x []float64, direction, edge float64) int {
	n := 0
	for _, v := range x {
		if v*direction >= edge {
			n++
		}
	}
	return n
}
