package steps

import (
	"math"
	"slices"
)

const (
	// minRelativeChange is the smallest step that is reported.
	minRelativeChange = 0.004
	// minSigma stands in for the noise of an exact counter.
	minSigma = minRelativeChange / 50
	// shortHistory is the length past which the spread within runs counts for
	// less and less, as the points come to tell the noise themselves.
	shortHistory = 8
	// A series that has left a value and come straight back minBounces times is
	// taken to be rounded. An exact one may do so once, in a spike.
	minBounces = 2
	// tie is the most that equal values differ by, after arithmetic.
	epsilon = 1e-12
)

// A series is points on a scale where noise is the same at every level.
type series struct {
	points []Point
	x      []float64
	// logs reports that x holds logarithms, as it does if all values are positive.
	logScale bool
	// whole reports that all values are whole numbers, as exact counts are.
	integers bool
	// noise is the standard deviation that neighbouring points show.
	noise float64
	// sigma is the noise to reckon with. It is never below floor, which is what
	// rounding and the spread within runs imply, and is never 0.
	sigma, floor float64
	// flickers reports that values recur as those of a coarse timer do.
	quantized bool
	scratch   []float64
}

func newSeries(points []Point) *series {
	n := len(points)
	buffer := make([]float64, 2*n)
	s := &series{points: points, x: buffer[:n:n], scratch: buffer[n:], logScale: true, integers: true}
	largest := math.SmallestNonzeroFloat64
	for _, p := range points {
		s.logScale = s.logScale && p.Value > 0
		s.integers = s.integers && p.Value == math.Trunc(p.Value)
		largest = max(largest, math.Abs(p.Value))
	}
	for i, p := range points {
		if s.logScale {
			s.x[i] = math.Log(p.Value)
		} else {
			s.x[i] = p.Value / largest
		}
	}

	s.measureNoise()
	s.floor = max(s.floor, s.spread()/4*min(1, shortHistory/float64(n)), minSigma)
	s.sigma = max(s.noise, s.floor)
	return s
}

// measureNoise goes by the gaps between neighbours, which steps barely touch.
func (s *series) measureNoise() {
	n := len(s.x)
	gaps := s.scratch[:n-1]
	moves, bounces, smallest := 0, 0, math.MaxFloat64
	for i := range gaps {
		if gaps[i] = math.Abs(s.x[i+1] - s.x[i]); gaps[i] <= epsilon {
			continue
		}
		moves, smallest = moves+1, min(smallest, gaps[i])
		if math.Abs(s.x[min(i+2, n-1)]-s.x[i]) <= epsilon || math.Abs(s.x[min(i+3, n-1)]-s.x[i]) <= epsilon {
			bounces++
		}
	}
	// The divisors are those quantiles of |a-b| for standard normal a and b.
	// The median alone misses noise that has two values.
	high := (n - 2) * 4 / 5
	s.noise = nth(gaps, high) / 1.812
	s.noise = max(s.noise, nth(gaps[:high+1], (n-2)/2)/0.954)
	// Both miss a coarse timer that seldom moves.
	if s.quantized = bounces >= minBounces; s.quantized {
		s.floor = smallest * math.Sqrt(float64(moves)/float64(2*n))
		s.noise = max(s.noise, s.floor)
	}
}

// spread returns the usual spread within a run, on the scale of x.
func (s *series) spread() float64 {
	if !s.logScale {
		return 0
	}
	for i, p := range s.points {
		s.scratch[i] = p.Spread
	}
	return median(s.scratch)
}

// share returns a relative change from a level, on the scale of x.
func (s *series) scaled(change, level float64) float64 {
	if s.logScale {
		return change
	}
	return change * math.Abs(level)
}

// withinRounding reports whether a difference of values is a single tick of a
// coarse timer, which the slightest change can tip over.
func (s *series) withinRounding(difference float64) bool {
	difference = math.Abs(difference)
	repeats := false
	for i, p := range s.points[1:] {
		gap := math.Abs(p.Value-s.points[i].Value) / difference
		if gap > 1e-6 && gap < 0.99 {
			return false
		}
		repeats = repeats || gap <= 1e-6
	}
	if s.integers || !repeats {
		return false
	}
	// Before a timer is seen to flicker, a last decimal digit gives it away,
	// with repetitions that differ or readings of nothing.
	digits := math.Log10(difference)
	return s.quantized || math.Abs(digits-math.Round(digits)) < 1e-6 &&
		slices.ContainsFunc(s.points, func(p Point) bool { return p.Spread > 0 || p.Value == 0 })
}

// median returns the median of x, a part of the series, without reordering it.
func (s *series) median(x []float64) float64 {
	return median(s.scratch[:copy(s.scratch, x)])
}
