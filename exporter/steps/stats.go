package steps

import (
	"math"
	"slices"
)

// maxCorrelation caps every estimate of an autocorrelation. Nearer to 1, no step
// could be told from noise.
const maxCorrelation = 0.9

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

// median returns the median of values, which it reorders.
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

func mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// clip limits x to the range from -limit to limit. It is faster than the built-in
// min and max, which have to handle NaN.
func clip(x, limit float64) float64 {
	if x > limit {
		return limit
	}
	if x < -limit {
		return -limit
	}
	return x
}

// varianceInflation returns the factor by which a lag-one autocorrelation of r
// increases the variance of the mean of n points.
func varianceInflation(r, n float64) float64 {
	return min((1+r)/(1-r), 1+r*(n-1))
}

// correlation estimates the lag-one autocorrelation of n residuals. It adds a
// correction, because the plain estimate is too low when levels have been fitted
// to few points.
func correlation(sumLagged, sumSquares, n float64) float64 {
	if sumSquares == 0 {
		return 0
	}
	r := max(sumLagged/sumSquares, 0)
	return min(r+(2+8*r)/n, maxCorrelation)
}

// correlationError returns the standard error of an autocorrelation that is
// estimated from n points.
func correlationError(n float64) float64 {
	return 1 / math.Sqrt(n)
}

// correlationMargin returns how far from the truth such an estimate may well be.
func correlationMargin(n float64) float64 {
	return 1.5 * correlationError(n)
}

// worstCorrelation returns a pessimistic autocorrelation: r plus its margin of
// error, and at least 0.6, as on a machine whose speed keeps changing. Among
// thousands of series, some have autocorrelated noise that by chance does not look
// so.
func worstCorrelation(r, n float64) float64 {
	return min(max(r+min(correlationMargin(n), 0.2), 0.6), maxCorrelation)
}

// studentNegLogP approximates -ln p for a two-sided t-test. It is meant for small
// p.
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

// betaBinomialNegLogP returns -ln of the probability of hits in tries, when all
// that is known of the hit rate is that there were hitsBefore in triesBefore.
func betaBinomialNegLogP(hits, tries, hitsBefore, triesBefore float64) float64 {
	a, b, misses := hitsBefore+0.5, triesBefore-hitsBefore+0.5, tries-hits
	return math.Log(tries+1) + logBeta(hits+1, misses+1) + logBeta(a, b) - logBeta(a+hits, b+misses)
}
