package steps

import (
	"math"
	"slices"
)

const (
	// leastRelativeChange is the smallest step that is reported.
	leastRelativeChange = 0.005
	// shortHistory is the number of points from which they alone tell the noise.
	shortHistory = 12
)

// A series is points on a scale where noise is the same at every level.
type series struct {
	x []float64
	// logs reports that x holds logarithms, as it does if all values are positive.
	logs bool
	// sigma is the standard deviation of the noise. It is never 0.
	sigma float64
}

func newSeries(points []Point) *series {
	s := &series{x: make([]float64, len(points))}
	s.logs = !slices.ContainsFunc(points, func(p Point) bool { return p.Value <= 0 })
	largest := math.SmallestNonzeroFloat64
	for _, p := range points {
		largest = max(largest, math.Abs(p.Value))
	}
	for i, p := range points {
		if s.x[i] = p.Value / largest; s.logs {
			s.x[i] = math.Log(p.Value)
		}
	}
	// An exact counter has no noise; any change worth reporting is far above this.
	s.sigma = max(noise(s.x), leastRelativeChange/50)

	// A few runs can agree by luck, and their repetitions then know better.
	if s.logs && len(points) < shortHistory {
		spreads := make([]float64, len(points))
		for i, p := range points {
			spreads[i] = p.Spread
		}
		s.sigma = max(s.sigma, median(spreads)/2)
	}
	return s
}

// leastChange returns the smallest reported step from a level of x.
func (s *series) leastChange(level float64) float64 {
	if s.logs {
		return leastRelativeChange
	}
	return leastRelativeChange * math.Abs(level)
}

// noise estimates sigma from the differences between neighbours, which steps
// barely touch. The median difference alone misses noise that has two values.
func noise(x []float64) float64 {
	gaps := make([]float64, len(x)-1)
	for i := range gaps {
		gaps[i] = math.Abs(x[i+1] - x[i])
	}
	slices.Sort(gaps)
	// The divisors are those quantiles of |a-b| for standard normal a and b.
	return max(gaps[(len(gaps)-1)/2]/0.954, gaps[(len(gaps)-1)*4/5]/1.812)
}

func median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	low, high := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	return low + (high-low)/2
}
