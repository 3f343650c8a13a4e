// Package steps finds lasting changes of level in a series of measurements.
//
// It fits flat pieces under a loss that outliers cannot dominate, keeps the
// boundaries that the series' own noise does not explain, and joins those that
// one slope explains better into a drift. It has no state and no settings:
// docs/detection.md gives the method.
package steps

import (
	"math"
	"slices"
)

const (
	// minLevel is the fewest points that confirm a new level.
	minLevel = 3
	// A change is suspected at once if it is suspectSigmas away from a level of
	// at least suspectHistory points.
	suspectSigmas  = 6
	suspectHistory = 5
	// minTolerance is how many points any step may move and still be the same step.
	minTolerance = 5
	// tolerancePoints is how much further a step the size of its noise may move.
	tolerancePoints = 40
	// pageMargin is the evidence that pages someone who watches a single track.
	pageMargin = 1.5
)

// A Point is one measurement of a series. Its numbers must be finite.
type Point struct {
	Value float64
	// Spread is the relative standard deviation of its repetitions, or 0 if unknown.
	Spread float64
}

// A Step is a change of level.
type Step struct {
	// Index is that of the first point at the new level, or of a drift's first.
	Index int
	// Span is 0 for a sudden step. For a drift, it is the number of points from
	// Index over which the change has built up so far.
	Span int
	// Before and After are the medians of the levels on either side.
	Before, After float64
	// Confirmed is false for a large change in the last points of a series,
	// which may yet turn out to be a spike.
	Confirmed bool
	// Evidence estimates -ln p, where p is the chance that noise alone shows
	// such a step in a history of this length. It is finite and never negative,
	// and is 0 for a change that the rounding of a timer could have made.
	Evidence float64
	// Confidence is 1-p, from 0 to 1. It says how badly noise explains the step,
	// and not how likely it is that a commit caused it.
	Confidence float64

	// slack is how much further than minTolerance noise may have misplaced it.
	tolerance int
}

// Same reports whether s, which Detect returned, and t are one step, as found
// in a longer and a shorter history: they go the same way, over much the same
// values, at about the same place. A drift is the same as any part of it.
// Of t it needs only Index, Span, Before and After.
func (s Step) Same(t Step) bool {
	apart := max(s.Index-(t.Index+t.Span), t.Index-(s.Index+s.Span))
	if (s.After > s.Before) != (t.After > t.Before) || apart > minTolerance+max(s.tolerance, t.tolerance) {
		return false
	}
	if apart <= 0 {
		return true
	}
	// Stairs may be close together, but each begins where the last one ended.
	sLow, sHigh := min(s.Before, s.After), max(s.Before, s.After)
	tLow, tHigh := min(t.Before, t.After), max(t.Before, t.After)
	return min(sHigh, tHigh)-max(sLow, tLow) >= min(sHigh-sLow, tHigh-tLow)/4
}

// StandsOut reports whether the evidence for a confirmed step is enough to page
// someone who watches that many tracks. It reads only s.Evidence.
func (s Step) StandsOut(tracks int) bool {
	return s.Evidence >= pageMargin+math.Log(float64(max(tracks, 1)))
}

// Detect returns the steps in points, which are in order of time.
func Detect(points []Point) []Step {
	if len(points) < 2*minLevel || !slices.ContainsFunc(points, func(p Point) bool { return p.Value != points[0].Value }) {
		return nil
	}
	s := newSeries(points)
	candidates := s.segment()
	var changes []change
	if len(candidates) > 0 {
		changes = s.classify(0, len(points), s.refine(candidates))
	}
	if c, ok := s.suspect(changes); ok {
		changes = append(changes, c)
	}

	var steps []Step
	for i := range changes {
		if step := s.describe(changes, i); step.Before != step.After {
			steps = append(steps, step)
		}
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

// Noise returns the relative standard deviation of the noise in points, leaving
// out steps and outliers. It is 0 if there is none, or if it is unknown.
func Noise(points []Point) float64 {
	if len(points) < minLevel {
		return 0
	}
	s := newSeries(points)
	if s.logScale {
		return s.noise
	}
	if level := math.Abs(s.median(s.x)); level > s.noise {
		return s.noise / level
	}
	return 0
}

// A change leads from the level that ends at start to the one that begins at
// end. They are equal unless it is a drift.
type change struct {
	start, end int
	suspected  bool
	// A drift is judged as it is fitted, and keeps the result here.
	evidence float64
}

// suspect returns a change that is too recent to be confirmed.
func (s *series) suspect(changes []change) (change, bool) {
	from, n := 0, len(s.x)
	if len(changes) > 0 {
		last := changes[len(changes)-1]
		from = max(last.start, min(last.end, n-2*suspectHistory))
	}
	level := s.median(s.x[max(from, n-window):])
	direction := math.Copysign(1, s.x[n-1]-level)
	threshold := max(suspectSigmas*s.sigma, s.scaled(minRelativeChange, level))
	i := n
	for i > from && (s.x[i-1]-level)*direction > threshold {
		i--
	}
	return change{start: i, end: i, suspected: true}, i < n && i-from >= suspectHistory
}

// levelBefore returns the bounds of the level that changes[i] leaves, or of the
// last level for len(changes). Where a drift leaves too few points for one, it
// lends its nearest.
func (s *series) levelBefore(changes []change, i int) (from, to int) {
	previous, next := change{}, change{start: len(s.x), end: len(s.x)}
	if i > 0 {
		previous = changes[i-1]
	}
	if i < len(changes) {
		next = changes[i]
	}
	from = max(previous.start, min(previous.end, next.start-minLevel))
	return from, min(next.end, max(next.start, from+minLevel))
}

// describe turns changes[i] into a Step.
func (s *series) describe(changes []change, i int) Step {
	c := changes[i]
	from, left := s.levelBefore(changes, i)
	right, to := s.levelBefore(changes, i+1)
	step := Step{
		Index: c.start, Span: c.end - c.start, Confirmed: !c.suspected,
		Before: Level(s.points[from:left]), After: Level(s.points[right:to]),
	}
	if step.Span == 0 {
		contrast := s.contrast(from, c.start, to)
		c.evidence = s.evidence(contrast)
		// The place of a step is uncertain by the square of noise over size.
		uncertainty := contrast.stddev * contrast.stddev * varianceInflation(contrast.correlation, window) / (contrast.size * contrast.size)
		step.tolerance = int(min(tolerancePoints*uncertainty, window))
	} else {
		step.tolerance = step.Span / 4
	}
	if !s.withinRounding(step.After - step.Before) {
		step.Evidence = max(c.evidence, 0)
	}
	step.Confidence = -math.Expm1(-step.Evidence)
	return step
}
