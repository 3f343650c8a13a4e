package steps

import "math"

const (
	// window is the most points on either side that a step is judged on.
	window = 120
	// winsorSigmas is the distance past which an outlier pulls no harder on a mean.
	winsorSigmas = 2.5
	// borrowed is the most points' worth that the noise of the whole series
	// counts for beside that of the points at hand.
	priorPoints = 5
	// A second mode of noise is seldom further off than modeSigmas, or than
	// modeChange of the level.
	modeSigmas = 2
	modeChange = 0.05
	// countable is the number of points from which flukes can be told by counting.
	countablePoints = 30
	// Noise is not taken to wander more than jumpCorrelation across a boundary
	// as sharp as jumpSigmas.
	jumpSigmas      = 4
	jumpCorrelation = 0.6
)

// A side sums up the points on one side of a boundary, with outliers pulled in.
type side struct {
	x            []float64
	median, mean float64
	// squares and lagged sum the products of each residual with itself and the last.
	sumSquares, sumLagged float64
}

func (s *series) side(x []float64) side {
	d := side{x: x, median: s.median(x)}
	// This stretch may be noisier than the rest of the series.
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
	short, long side
	// size is the distance between their means, and scatter the noise about them.
	size, stddev float64
	// boldness is the logarithm of how far size is beyond a likely second mode.
	separation float64
	// correlation is that of neighbouring residuals.
	correlation      float64
	degreesOfFreedom float64
}

// contrast compares the pieces that meet at cut, start at from and end at to.
func (s *series) contrast(from, cut, to int) contrast {
	c := contrast{long: s.side(s.x[max(from, cut-window):cut]), short: s.side(s.x[cut:min(to, cut+window)])}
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
	// Wandering does not jump. Where the series does, the residuals look
	// correlated because they hold smaller steps.
	if c.correlation > jumpCorrelation && s.sharpness(from, cut, to) >= jumpSigmas {
		c.correlation = jumpCorrelation
	}

	mode := max(modeSigmas*max(c.stddev, math.Sqrt(c.short.sumSquares/m)), s.scaled(modeChange, c.long.mean))
	c.separation = math.Log(min(max(c.size/mode, 1), 10))
	return c
}

// looks is the evidence that it costs to have tried every place for the boundary.
func (c contrast) searchPenalty() float64 {
	return math.Log(float64(len(c.short.x) + len(c.long.x)))
}

// againstNoise is the evidence that bell-shaped noise, with a lag-one
// correlation of r, did not make the contrast.
func (c contrast) againstNoise(r float64) float64 {
	m, n, variance := float64(len(c.short.x)), float64(len(c.long.x)), c.stddev*c.stddev
	t := c.size / math.Sqrt(max(variance, c.short.sumSquares/m)*varianceInflation(r, m)/m+variance*varianceInflation(r, n)/n)
	return studentNegLogP(t, c.degreesOfFreedom) - c.searchPenalty()
}

// evidence is the lesser of that against noise and that against flukes.
func (s *series) evidence(c contrast) float64 {
	r := worstCorrelation(c.correlation, float64(len(c.short.x)+len(c.long.x)))
	return min(c.againstNoise(r), s.againstOutliers(c))
}

// againstOutliers is the evidence that the short side is not a run of outliers,
// or of the rarer of two values. It goes by how often the long side strays as far.
func (s *series) againstOutliers(c contrast) float64 {
	direction := math.Copysign(1, c.short.mean-c.long.mean)
	m, n := len(c.short.x), len(c.long.x)
	for i, v := range c.short.x {
		s.scratch[i] = v * direction
	}
	// Far means as far as most of the short side, or else half the way there.
	edge := min(nth(s.scratch[:m], m/4)-minSigma, c.long.mean*direction+c.size/2)
	hits, longHits := countBeyond(c.short.x, direction, edge), countBeyond(c.long.x, direction, edge)
	if hits*n <= longHits*m {
		return 0
	}
	evidence := betaBinomialNegLogP(float64(hits), float64(m), float64(longHits), float64(n)) - c.searchPenalty()

	// Counting cannot get far in a short history, but few flukes are both far
	// off and close together.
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
