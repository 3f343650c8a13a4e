package change

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// A Scale is one on which noise is the same at every level: logarithms where all
// values are positive, and else fractions of a typical value.
type Scale struct {
	Logs bool
	unit float64
}

// NewScale returns the scale for values of which the smallest is given. The
// first typical value that is not 0 becomes its unit.
func NewScale(smallest float64, typical ...float64) Scale {
	for _, v := range typical {
		if v != 0 {
			return Scale{smallest > 0, math.Abs(v)}
		}
	}
	return Scale{smallest > 0, 1}
}

// To puts a value on the scale.
func (s Scale) To(value float64) float64 {
	if s.Logs {
		return math.Log(value)
	}
	return value / s.unit
}

// From undoes [Scale.To].
func (s Scale) From(x float64) float64 {
	if s.Logs {
		return math.Exp(x)
	}
	return x * s.unit
}

// A SumOfSquares is a sum of squared deviations, with its degrees of freedom.
type SumOfSquares struct{ Sum, DF float64 }

// Plus pools two sums.
func (s SumOfSquares) Plus(t SumOfSquares) SumOfSquares {
	return SumOfSquares{s.Sum + t.Sum, s.DF + t.DF}
}

// Known reports whether it says anything about noise. Two equal values do not
// prove that a track has none.
func (s SumOfSquares) Known() bool { return s.DF >= 2 }

// Variance is 0 where it is unknown, or no more than rounding error.
func (s SumOfSquares) Variance() float64 {
	if s.DF <= 0 || s.Sum < 1e-22 {
		return 0
	}
	return s.Sum / s.DF
}

// A Level is the mean of N values, and their sum of squares around it.
type Level struct {
	Mean, N float64
	SumOfSquares
}

// LevelOf returns the level of x.
func LevelOf(x []float64) Level {
	l := Level{Mean: stats.Mean(x), N: float64(len(x))}
	for _, v := range x {
		l.Sum += (v - l.Mean) * (v - l.Mean)
	}
	l.DF = l.N - 1
	return l
}

// TwoSided returns the chance that Student's t lies as far from 0.
func TwoSided(t, df float64) float64 {
	return min(2*stats.TDist{V: df}.CDF(-min(math.Abs(t), 1e9)), 1)
}

// Median leaves x as it is.
func Median(x []float64) float64 {
	var room [64]float64
	sorted := append(room[:0], x...)
	slices.Sort(sorted)
	return sorted[(len(x)-1)/2]/2 + sorted[len(x)/2]/2
}

// MedianDeviation estimates the standard deviation of x from its median absolute deviation.
func MedianDeviation(x []float64) float64 {
	median, deviations := Median(x), make([]float64, len(x))
	for i, v := range x {
		deviations[i] = math.Abs(v - median)
	}
	return Median(deviations) / 0.6745
}

func clip(x, limit float64) float64 { return min(max(x, -limit), limit) }

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}
