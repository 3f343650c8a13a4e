package steps

import (
	"math"
	"slices"
)

const (
	// minRelativeChange is the smallest step that is reported, as a fraction of the
	// level.
	minRelativeChange = 0.004
	// minSigma is the noise assumed for a series that has none, such as an exact
	// counter. It prevents division by zero.
	minSigma = minRelativeChange / 50
	// shortHistory is the number of points up to which the spread within runs counts
	// fully toward the noise. In a longer series it counts less and less, because the
	// points themselves give a better estimate.
	shortHistory = 8
	// A bounce is a move away from a value and straight back to it. A series with
	// minBounces of them is taken to come from a coarse timer. One is not enough,
	// because a single spike in an exact series is a bounce too.
	minBounces = 2
	// gapSigmas limits the effect of steps and outliers on the estimate of the
	// autocorrelation: a larger difference between two points counts as this one.
	gapSigmas = 4
	// epsilon is the largest difference that counts as floating-point error.
	epsilon = 1e-12
)

// A series holds the points, and in x their values on a scale where the noise is
// the same at every level.
type series struct {
	points []Point
	x      []float64
	// logScale reports that x holds logarithms, which it does if all values are
	// positive. Otherwise x holds the values divided by the largest magnitude.
	logScale bool
	// integers reports that all values are whole numbers, as exact counts are.
	integers bool
	// count reports that no point has repetitions that differ, either. A timer's do.
	count bool
	// noise is the standard deviation estimated from the differences between
	// neighbouring points.
	noise float64
	// sigma is the standard deviation that the detector uses: the larger of noise and
	// floor. floor is the least noise that rounding and the spread within runs imply,
	// and is never 0.
	sigma, floor float64
	// correlation is the lag-one autocorrelation of the noise, as far as the
	// differences between nearby points show it.
	correlation float64
	// quantized reports that the same values keep recurring, as they do with a coarse
	// timer.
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
	s.count = s.integers && !slices.ContainsFunc(points, func(p Point) bool { return p.Spread > 0 })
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

// measureNoise estimates the noise from the differences between neighbouring
// points. A step affects only one of those, so it barely changes the estimate.
func (s *series) measureNoise() {
	n := len(s.x)
	gaps := s.scratch[:n-1]
	moves, bounces, smallest := 0, 0, math.MaxFloat64
	for i := range gaps {
		if gaps[i] = math.Abs(s.x[i+1] - s.x[i]); gaps[i] <= epsilon {
			continue
		}
		moves, smallest = moves+1, min(smallest, gaps[i])
		if s.returnsTo(i) {
			bounces++
		}
	}
	// The divisors are the 80th percentile and the median of |a-b| for standard normal
	// a and b. The median alone would miss noise that jumps between two values.
	high := (n - 2) * 4 / 5
	s.noise = nth(gaps, high) / 1.812
	s.noise = max(s.noise, nth(gaps[:high+1], (n-2)/2)/0.954)
	// Both quantiles are 0 for a coarse timer whose reading seldom changes, so use the
	// size of its tick and how often it moves.
	if s.quantized = bounces >= minBounces; s.quantized {
		s.floor = smallest * math.Sqrt(float64(moves)/float64(2*n))
		s.noise = max(s.noise, s.floor)
	}
}

// returnsTo reports whether the series is at the value of point i two or three
// points later. If it moved in between, that is a bounce.
func (s *series) returnsTo(i int) bool {
	last := len(s.x) - 1
	return math.Abs(s.x[min(i+2, last)]-s.x[i]) <= epsilon || math.Abs(s.x[min(i+3, last)]-s.x[i]) <= epsilon
}

// measureCorrelation estimates the autocorrelation of the noise from how much more
// points differ when they are three apart than when they are neighbours. Unlike the
// residuals around a level, those differences barely show steps and slow slopes.
func (s *series) measureCorrelation() {
	var near, far float64
	limit := gapSigmas * s.sigma
	for i, x := range s.x[:len(s.x)-3] {
		near += math.Abs(clip(s.x[i+1]-x, limit))
		far += math.Abs(clip(s.x[i+3]-x, limit))
	}
	if far > near && near > 0 {
		// For an autocorrelation of r, the ratio of the variances is 1 + r + r².
		ratio := far * far / (near * near)
		s.correlation = min((math.Sqrt(4*ratio-3)-1)/2, maxCorrelation)
	}
}

// totalSigma returns the standard deviation of the noise around its level. It is
// more than sigma if the noise is autocorrelated, as neighbours then differ less.
func (s *series) totalSigma() float64 {
	return s.sigma / math.Sqrt(1-s.correlation)
}

// spread returns the median spread within a run, on the scale of x.
func (s *series) spread() float64 {
	if !s.logScale {
		return 0
	}
	for i, p := range s.points {
		s.scratch[i] = p.Spread
	}
	return median(s.scratch)
}

// scaled converts a relative change from a level to a difference on the scale of
// x.
func (s *series) scaled(change, level float64) float64 {
	if s.logScale {
		return change
	}
	return change * math.Abs(level)
}

// withinRounding reports whether a difference of values is a single tick of a
// coarse timer. Such a step proves nothing, because an arbitrarily small change
// can make the timer round the other way.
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
	// The series may not have bounced yet. It still counts as rounded if the
	// difference is a power of ten (one unit of the last printed digit), and some
	// point has repetitions that differ or a value of 0.
	digits := math.Log10(difference)
	return s.quantized || math.Abs(digits-math.Round(digits)) < 1e-6 &&
		slices.ContainsFunc(s.points, func(p Point) bool { return p.Spread > 0 || p.Value == 0 })
}

// median returns the median of x, a part of the series, without reordering it.
func (s *series) median(x []float64) float64 {
	return median(s.scratch[:copy(s.scratch, x)])
}
