package steps

import (
	"math"
	"slices"
)

// nth returns the k-th smallest of values, counting from 0. It reorders them so
// that the smaller ones come before it.
func nth(values []float64, k int) float64 {
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[k], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
	return values[k]
}

// median reorders values.
func median(values []float64) float64 {
	middle := len(values) / 2
	high := nth(values, middle)
	if len(values)%2 == 1 {
		return high
	}
	low := slices.Max(values[:middle])
	if low == high {
		return high
	}
	return low/2 + high/2
}

// clip is faster than min and max, which must look for NaN.
func clip(x, limit float64) float64 {
	if x > limit {
		return limit
	}
	if x < -limit {
		return -limit
	}
	return x
}

// inflation is the factor by which a lag-one correlation of r widens the
// variance of a mean of n points.
func varianceInflation(r, n float64) float64 {
	return min((1+r)/(1-r), 1+r*(n-1))
}

// correlation returns the lag-one correlation of n residuals. It errs upwards,
// since fitting levels to a few points hides much of it.
func correlation(sumLagged, sumSquares, n float64) float64 {
	if sumSquares == 0 {
		return 0
	}
	r := max(sumLagged/sumSquares, 0)
	return min(r+(2+8*r)/n, 0.9)
}

// worstCorrelation raises a correlation by its error, and to that of a restless machine:
// among thousands of series, some wander and happen not to show it.
func worstCorrelation(r, n float64) float64 {
	return min(max(r+min(1.5/math.Sqrt(n), 0.2), 0.6), 0.9)
}

// studentNegLogP approximates -ln p for a two-sided t-test. It is meant for the tail.
func studentNegLogP(t, degreesOfFreedom float64) float64 {
	z2 := (degreesOfFreedom - 0.5) * math.Log1p(t*t/degreesOfFreedom)
	return z2/2 + math.Log1p(z2*math.Pi/2)/2
}

func logBeta(a, b float64) float64 {
	x, _ := math.Lgamma(a)
	y, _ := math.Lgamma(b)
	z, _ := math.Lgamma(a + b)
	return x + y - z
}

// betaBinomialNegLogP is -ln of the chance of so many hits in a number of tries, at a
// rate that is known only from hitsBefore in triesBefore.
func betaBinomialNegLogP(hits, tries, hitsBefore, triesBefore float64) float64 {
	a, b, misses := hitsBefore+0.5, triesBefore-hitsBefore+0.5, tries-hits
	return math.Log(tries+1) + logBeta(hits+1, misses+1) + logBeta(a, b) - logBeta(a+hits, b+misses)
}
