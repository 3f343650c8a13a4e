package steps

import "math"

const (
	// window is the most points on either side that a step is judged on.
	window = 120
	// pullSigmas is the distance past which an outlier pulls no harder on a mean.
	pullSigmas = 2.5
	// borrowed is the most points' worth that the noise of the whole series
	// counts for beside that of the points at hand.
	borrowed = 5
	// A second mode of noise is seldom further off than modeSigmas, or than
	// modeChange of the level.
	modeSigmas = 2
	modeChange = 0.05
	// countable is the number of points from which flukes can be told by counting.
	countable = 30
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
	squares, lagged float64
}

func (s *series) side(x []float64) side {
	d := side{x: x, median: s.median(x)}
	// This stretch may be noisier than the rest of the series.
	reach := pullSigmas * s.sigma
	var sum float64
	for _, v := range x {
		sum += math.Abs(clip(v-d.median, reach))
	}
	if sum > s.sigma*float64(len(x)) {
		for i, v := range x {
			s.scratch[i] = math.Abs(v - d.median)
		}
		reach = max(reach, pullSigmas*median(s.scratch[:len(x)])/0.6745)
	}

	var offset, last float64
	for _, v := range x {
		offset += clip(v-d.median, reach)
	}
	offset /= float64(len(x))
	for _, v := range x {
		r := clip(v-d.median, reach) - offset
		d.squares, d.lagged, last = d.squares+r*r, d.lagged+r*last, r
	}
	d.mean = d.median + offset
	return d
}

// A contrast compares the two sides of a boundary.
type contrast struct {
	short, long side
	// size is the distance between their means, and scatter the noise about them.
	size, scatter float64
	// boldness is the logarithm of how far size is beyond a likely second mode.
	boldness float64
	// correlation is that of neighbouring residuals.
	correlation float64
	freedom     float64
}

// contrast compares the pieces that meet at cut, start at from and end at to.
func (s *series) contrast(from, cut, to int) contrast {
	c := contrast{long: s.side(s.x[max(from, cut-window):cut]), short: s.side(s.x[cut:min(to, cut+window)])}
	if len(c.short.x) > len(c.long.x) {
		c.short, c.long = c.long, c.short
	}
	m, n := float64(len(c.short.x)), float64(len(c.long.x))
	squares := c.short.squares + c.long.squares
	extra := min(borrowed, (float64(len(s.x))-m-n)/2)
	c.size = math.Abs(c.short.mean - c.long.mean)
	c.freedom = max(m+n-2+extra, 1)
	c.scatter = max(math.Sqrt((squares+extra*s.sigma*s.sigma)/c.freedom), s.floor)
	c.correlation = correlation(c.short.lagged+c.long.lagged, squares, m+n)
	// Wandering does not jump. Where the series does, the residuals look
	// correlated because they hold smaller steps.
	if c.correlation > jumpCorrelation && s.sharpness(from, cut, to) >= jumpSigmas {
		c.correlation = jumpCorrelation
	}

	mode := max(modeSigmas*max(c.scatter, math.Sqrt(c.short.squares/m)), s.share(modeChange, c.long.mean))
	c.boldness = math.Log(min(max(c.size/mode, 1), 10))
	return c
}

// looks is the evidence that it costs to have tried every place for the boundary.
func (c contrast) looks() float64 {
	return math.Log(float64(len(c.short.x) + len(c.long.x)))
}

// againstNoise is the evidence that bell-shaped noise, with a lag-one
// correlation of r, did not make the contrast.
func (c contrast) againstNoise(r float64) float64 {
	m, n, variance := float64(len(c.short.x)), float64(len(c.long.x)), c.scatter*c.scatter
	t := c.size / math.Sqrt(max(variance, c.short.squares/m)*inflation(r, m)/m+variance*inflation(r, n)/n)
	return studentSurprise(t, c.freedom) - c.looks()
}

// evidence is the lesser of that against noise and that against flukes.
func (s *series) evidence(c contrast) float64 {
	r := atWorst(c.correlation, float64(len(c.short.x)+len(c.long.x)))
	return min(c.againstNoise(r), s.againstFlukes(c))
}

// againstFlukes is the evidence that the short side is not a run of outliers,
// or of the rarer of two values. It goes by how often the long side strays as far.
func (s *series) againstFlukes(c contrast) float64 {
	direction := math.Copysign(1, c.short.mean-c.long.mean)
	m, n := len(c.short.x), len(c.long.x)
	for i, v := range c.short.x {
		s.scratch[i] = v * direction
	}
	// Far means as far as most of the short side, or else half the way there.
	edge := min(nth(s.scratch[:m], m/4)-leastSigma, c.long.mean*direction+c.size/2)
	hits, strays := countBeyond(c.short.x, direction, edge), countBeyond(c.long.x, direction, edge)
	if hits*n <= strays*m {
		return 0
	}
	evidence := runSurprise(float64(hits), float64(m), float64(strays), float64(n)) - c.looks()

	// Counting cannot get far in a short history, but few flukes are both far
	// off and close together.
	if strays == 0 {
		weight := 1.0
		if m >= minLevel {
			weight = minLevel
		}
		evidence += weight * c.boldness * min(countable/float64(n), 1)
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
