// Package steps finds lasting changes of level in a series of measurements.
//
// It fits flat pieces under a loss that outliers cannot dominate, and then keeps
// the boundaries that the series' own noise does not explain. It has no state
// and no settings: docs/detection.md gives the method.
package steps

import (
	"math"
	"slices"
)

// A Point is one measurement of a series. Its numbers must be finite.
type Point struct {
	Value float64
	// Spread is the relative standard deviation of its repetitions, or 0 if unknown.
	Spread float64
}

// A Step is a change of level.
type Step struct {
	// Index is that of the first point at the new level.
	Index int
	// Span is 0 for a sudden step. For a drift, it is the number of points from
	// Index over which the change has built up so far.
	Span int
	// Before and After are the medians of the levels on either side.
	Before, After float64
	// Confirmed is false for a large change in the last points of a series,
	// which may yet turn out to be a spike.
	Confirmed bool
	// Evidence grows with how far the step is beyond what noise explains.
	Evidence float64
	// Confidence is Evidence on a scale from 0 to 1. It is not a probability.
	Confidence float64
}

// StandsOut reports whether the evidence for a confirmed step is enough to page
// someone who watches that many tracks. It reads only s.Evidence.
func (s Step) StandsOut(tracks int) bool {
	return s.Evidence >= math.Sqrt(leastT*leastT+4*math.Log(float64(max(tracks, 1))))
}

// Noise returns the relative standard deviation of the noise in points, or 0 if
// it is unknown.
func Noise(points []Point) float64 {
	if len(points) < minLevel {
		return 0
	}
	if s := newSeries(points); s.logs {
		return noise(s.x)
	}
	return 0
}

// Same reports whether s and t are one step, as found before and after more
// points came: they go the same way, and are near each other.
func (s Step) Same(t Step) bool {
	return (s.After > s.Before) == (t.After > t.Before) && max(s.Index-t.Index-t.Span, t.Index-s.Index-s.Span) <= maxShift
}

const (
	// maxShift is how many points a step may move and still be the same step.
	maxShift = 5
	// minLevel is the fewest points that make a level.
	minLevel = 3
	// A change is suspected at once if it is suspectSigmas away from a level of
	// at least suspectHistory points.
	suspectSigmas  = 6
	suspectHistory = 5
)

// Detect returns the steps in points, which are in order of time.
func Detect(points []Point) []Step {
	if len(points) < 2*minLevel {
		return nil
	}
	s := newSeries(points)
	cuts := s.prune(s.segment())
	s.place(cuts)
	confirmed := len(cuts)
	if i, ok := s.suspect(cuts); ok {
		cuts = append(cuts, i)
	}

	steps := make([]Step, len(cuts))
	bounds := slices.Concat([]int{0}, cuts, []int{len(points)})
	for i, cut := range cuts {
		steps[i] = Step{
			Index:     cut,
			Before:    Level(points[bounds[i]:cut]),
			After:     Level(points[cut:bounds[i+2]]),
			Confirmed: i < confirmed,
			Evidence:  leastT * s.strength(bounds[i], cut, bounds[i+2]),
		}
		steps[i].Confidence = steps[i].Evidence / (steps[i].Evidence + leastT)
	}
	return steps
}

// Level returns the median value of points, of which there must be one or more.
func Level(points []Point) float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = p.Value
	}
	return median(values)
}

// suspect returns the start of a change that is too recent to be a level.
func (s *series) suspect(cuts []int) (int, bool) {
	start, end := 0, len(s.x)
	if len(cuts) > 0 {
		start = cuts[len(cuts)-1]
	}
	level := median(s.x[start:])
	direction := math.Copysign(1, s.x[end-1]-level)
	least := max(suspectSigmas*s.sigma, s.leastChange(level))
	i := end
	for i > start && (s.x[i-1]-level)*direction > least {
		i--
	}
	return i, i < end && i-start >= suspectHistory
}
