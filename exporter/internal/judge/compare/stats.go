package compare

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// quantile interpolates in sorted values.
func quantile(sorted []float64, q float64) float64 {
	whole, part := math.Modf(q * float64(len(sorted)-1))
	i := int(whole)
	if part == 0 || sorted[i] == sorted[i+1] {
		return sorted[i]
	}
	return sorted[i]*(1-part) + sorted[i+1]*part
}

// A scatter is a sum of squared deviations, with its degrees of freedom.
type scatter struct{ squares, freedom float64 }

func (s scatter) plus(t scatter) scatter {
	return scatter{s.squares + t.squares, s.freedom + t.freedom}
}

// variance is 0 where it is unknown, or no more than arithmetic leaves.
func (s scatter) variance() float64 {
	if s.freedom <= 0 || s.squares < 1e-22 {
		return 0
	}
	return s.squares / s.freedom
}

// A level is the mean of n values, and their scatter around it.
type level struct {
	mean, n float64
	scatter
}

func levelOf(x []float64) level {
	l := level{mean: stats.Mean(x), n: float64(len(x))}
	for _, v := range x {
		l.squares += (v - l.mean) * (v - l.mean)
	}
	l.freedom = l.n - 1
	return l
}

// trimmedLevel sets aside an eighth at either end, as in Yuen's test, so that a
// stray repetition cannot hide a change. It reorders x.
func trimmedLevel(x []float64) level {
	slices.Sort(x)
	cut := len(x) / 8
	kept := x[cut : len(x)-cut]
	for i := range cut {
		x[i], x[len(x)-1-i] = kept[0], kept[len(kept)-1]
	}
	l := levelOf(kept)
	l.squares = levelOf(x).squares
	return l
}

// twoSided returns the chance of a t as far from 0.
func twoSided(t, freedom float64) float64 {
	return min(2*stats.TDist{V: freedom}.CDF(-min(math.Abs(t), 1e9)), 1)
}

// criticals remembers the values of t that have some two-sided chance.
type criticals map[[2]float64]float64

func (c criticals) at(p, freedom float64) float64 {
	key := [2]float64{p, freedom}
	if _, known := c[key]; !known {
		c[key] = -stats.InvCDF(stats.TDist{V: freedom})(p / 2)
	}
	return c[key]
}

func digamma(x float64) float64 {
	if x < 6 {
		return digamma(x+1) - 1/x
	}
	return math.Log(x) - 1/(2*x) - 1/(12*x*x)
}

func trigamma(x float64) float64 {
	if x < 6 {
		return trigamma(x+1) + 1/(x*x)
	}
	return 1/x + 1/(2*x*x) + 1/(6*x*x*x)
}
