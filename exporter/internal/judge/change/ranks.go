package change

import (
	"cmp"
	"math"
	"slices"
)

const (
	// MinLevel is the fewest points that make a level.
	MinLevel = 3
	// The size of a shift is taken from this many points before it and after it.
	sizeBefore, sizeAfter = 40, 20
	// A shift with more than promptPoints after it needs more evidence, since
	// it has been tested after each of them.
	promptPoints = 10
	// correlatedPrior is the prior odds of each of the autocorrelations but 0.
	correlatedPrior = 0.04
	// placeReach is how many points a shift may be moved from where ranks put it.
	placeReach = 12
)

// autocorrelations are those that the noise of a series is allowed to have.
var autocorrelations = []float64{0, 0.25, 0.5, 0.7, 0.9}

// A Shift is a change of level that a rank test has found. Ranks assume nothing about
// the shape of the noise, which on shared machines has spikes and several modes.
type Shift struct {
	// Index is that of the first point at the new level.
	Index int
	// Size is the difference between the levels, in logarithms.
	Size float64
	// Evidence is -ln p.
	Evidence float64
}

// ranksOf returns the rank of each value, less the mean rank. Equal values share one.
func ranksOf(x []float64) []float64 {
	order, ranks := make([]int, len(x)), make([]float64, len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	for from, to := 0, 0; from < len(x); from = to {
		to++ // A NaN does not equal itself.
		for to < len(x) && x[order[to]] == x[order[from]] {
			to++
		}
		for _, i := range order[from:to] {
			ranks[i] = float64(from+to-len(x)) / 2
		}
	}
	return ranks
}

// rankSigmas returns how many standard deviations a sum of m centred ranks out of n is from 0.
func rankSigmas(sum float64, m, n int) float64 {
	return math.Abs(sum) / math.Sqrt(float64(m*(n-m)*(n+1))/12)
}

// strongestShift returns the shift in x with the highest rank sum, of those that have
// minBefore points before them. It has no evidence if that is less than wanted.
func strongestShift(x []float64, minBefore int, wanted float64) Shift {
	var (
		n, ranks  = len(x), ranksOf(x)
		sum, best float64
		index     int
	)
	for i := n - 1; i >= minBefore; i-- {
		if sum += ranks[i]; n-i >= MinLevel {
			// A short level cannot reach a high score, though its exact p-value is small.
			if score := rankSigmas(sum, n-i, n) * (1 + 0.5/float64(min(i, n-i))); score > best {
				best, index = score, i
			}
		}
	}
	// Most series are settled by the score alone, whose square is about the most evidence that it can have.
	lateCost := 2 * math.Log(max(float64(n-index)/promptPoints, 1))
	if index == 0 || best*best*1.1 < wanted+lateCost {
		return Shift{}
	}
	s := Shift{Index: index, Evidence: rankEvidence(ranks, index)}
	if s.Evidence < wanted+lateCost {
		return Shift{}
	}
	s.Size = SizeAt(x, index)
	if s.Evidence = allowForCorrelation(s.Evidence, residualCorrelation(x, s), min(index, n-index), n) - lateCost; s.Evidence < wanted {
		return Shift{}
	}
	return s
}

// rankEvidence returns -ln p of a one-sided Mann-Whitney test at an index, for independent noise.
func rankEvidence(ranks []float64, index int) float64 {
	var sum float64
	for _, r := range ranks[index:] {
		sum += r
	}
	m, n := min(index, len(ranks)-index), max(index, len(ranks)-index)
	tail := mannWhitneyTail(m, n, int(math.Ceil(float64(m*n)/2-math.Abs(sum))))
	return -math.Log(tail[len(tail)-1])
}

// mannWhitneyTail returns, for each u up to a limit, the chance that at most u of the
// pairs between m and n values are out of order. It expands the Gaussian binomial
// coefficient, in m·u steps where the usual recurrence takes n times as many.
func mannWhitneyTail(m, n, limit int) []float64 {
	p := make([]float64, limit+1)
	p[0] = 1
	scale := 1.0
	for i := 1; i <= m; i++ {
		for u := limit; u >= n+i; u-- {
			p[u] -= p[u-n-i]
		}
		for u := i; u <= limit; u++ {
			p[u] += p[u-i]
		}
		scale *= float64(i) / float64(n+i)
	}
	var sum float64
	for u := range p {
		sum += p[u]
		p[u] = sum * scale
	}
	return p
}

// allowForCorrelation lowers evidence that assumes independent noise. It averages p over
// the autocorrelations that the noise may have, given the one that n points show.
// Of those points, m are in the shorter level.
func allowForCorrelation(evidence, observed float64, m, n int) float64 {
	var p, total float64
	for _, r := range autocorrelations {
		weight := math.Exp(-float64(n) / 2 * math.Log(1-2*r*observed+r*r))
		if r > 0 {
			weight *= correlatedPrior
		}
		p, total = p+weight*math.Exp(-evidence/inflation(r, m)), total+weight
	}
	return -math.Log(p / total)
}

// inflation returns the factor by which an autocorrelation of r raises the variance of a mean of m points.
func inflation(r float64, m int) float64 {
	return (1+r)/(1-r) - 2*r*(1-math.Pow(r, float64(m)))/(float64(m)*(1-r)*(1-r))
}

// residualCorrelation returns the lag-one rank correlation of x without a shift.
func residualCorrelation(x []float64, s Shift) float64 {
	var lagged, squares, last float64
	for _, r := range ranksOf(without(x, s)) {
		lagged, squares, last = lagged+r*last, squares+r*r, r
	}
	if squares == 0 {
		return 0
	}
	// Fitting two levels lowers the estimate by about this much.
	return min(lagged/squares+2/float64(len(x)), 0.99)
}

func without(x []float64, s Shift) []float64 {
	y := slices.Clone(x)
	for i := s.Index; i < len(y); i++ {
		y[i] -= s.Size
	}
	return y
}

// SizeAt returns the median of the differences between points after an index and
// points before it: the Hodges-Lehmann estimate.
func SizeAt(x []float64, index int) float64 {
	differences := make([]float64, 0, sizeBefore*sizeAfter)
	for _, after := range x[index:min(index+sizeAfter, len(x))] {
		for _, before := range x[max(index-sizeBefore, 0):index] {
			differences = append(differences, after-before)
		}
	}
	return Median(differences)
}

// place returns the likeliest index of a shift. The density of the noise is taken
// from the series itself, so that a point in a second mode is not mistaken for a shifted one.
func place(x []float64, s Shift) int {
	noise := without(x, s)
	width := max(MedianDeviation(noise)/2, Least)
	logDensity := func(value float64, skip int) float64 {
		sum := 0.05 // No value is impossible.
		for i, v := range noise {
			if z := (value - v) / width; i != skip {
				sum += 1 / ((1 + z*z/3) * (1 + z*z/3))
			}
		}
		return math.Log(sum)
	}
	from, to := max(s.Index-placeReach, MinLevel), min(s.Index+placeReach, len(x)-MinLevel)
	odds, sum := make([]float64, to-from+1), 0.0
	for i := to; i >= from; i-- {
		sum += logDensity(x[i]-s.Size, i) - logDensity(x[i], i)
		odds[i-from] = sum
	}
	// Of two peaks, the broader is less often far wrong.
	peak, best, index := slices.Max(odds), 0.0, s.Index
	for i := range odds {
		mass := math.Exp(odds[i]-peak) / 3
		for _, o := range odds[max(i-2, 0):min(i+3, len(odds))] {
			mass += math.Exp(o - peak)
		}
		if mass > best {
			best, index = mass, from+i
		}
	}
	return index
}
