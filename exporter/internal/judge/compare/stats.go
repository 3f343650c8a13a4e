package compare

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// quantile returns the q-quantile of sorted values, by linear interpolation.
func quantile(sorted []float64, q float64) float64 {
	whole, part := math.Modf(q * float64(len(sorted)-1))
	i := int(whole)
	if part == 0 || sorted[i] == sorted[i+1] {
		return sorted[i]
	}
	return sorted[i]*(1-part) + sorted[i+1]*part
}

// trimmedLevel returns the mean of x without its lowest and highest eighths, and
// the winsorized sum of squares, as in Yuen's test. An outlier among the
// repetitions then cannot hide a change. It overwrites x.
func trimmedLevel(x []float64) change.Level {
	slices.Sort(x)
	cut := len(x) / 8
	kept := x[cut : len(x)-cut]
	for i := range cut {
		x[i], x[len(x)-1-i] = kept[0], kept[len(kept)-1]
	}
	l := change.LevelOf(kept)
	l.Sum = change.LevelOf(x).Sum
	return l
}

// criticalValues caches the two-sided critical values of Student's t, by p and
// degrees of freedom.
type criticalValues map[[2]float64]float64

func (c criticalValues) at(p, df float64) float64 {
	key := [2]float64{p, df}
	if _, known := c[key]; !known {
		c[key] = -stats.InvCDF(stats.TDist{V: df})(p / 2)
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
