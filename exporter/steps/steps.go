// Package steps finds change points: lasting changes of level in a series of
// measurements.
//
// [Detect] works in three stages. It splits the series into flat segments, with a
// capped loss so that outliers cannot dominate the fit. It then drops each
// boundary that noise or a run of outliers could explain. Last, it replaces steps
// that one slope fits better with a single gradual step, called a drift.
// Counts, which are whole numbers with no spread, may have no noise to test against:
// one that has been exactly flat steps on its first change, and one that moves with
// most commits has evidence only for a change unlike its usual moves.
// docs/detection.md describes the method and how well it scores.
//
// The package has no state and no settings. The same points always give the same
// steps, no function modifies its input, and all are safe for concurrent use.
// Values may be in any unit, and may be zero or negative, but must be finite.
package steps

import (
	"math"
	"slices"
)

const (
	// minLevel is the number of points needed to confirm a new level.
	minLevel = 3
	// A change is reported as suspected, before minLevel points confirm it, if it is
	// more than suspectSigmas standard deviations away from a level that has at least
	// suspectHistory points.
	suspectSigmas  = 6
	suspectHistory = 5
	// minTolerance is how many points a step's index may shift between two calls of
	// Detect while it still counts as the same step.
	minTolerance = 5
	// tolerancePoints is the extra shift allowed for a step that is as large as the
	// noise. Larger steps are located more precisely, and get less.
	tolerancePoints = 40
	// alertMargin is the evidence needed to alert when only one track is watched.
	alertMargin = 1.5
)

// A Point is one measurement of a series. Its numbers must be finite.
type Point struct {
	Value float64
	// Spread is the standard deviation of the measurement's repetitions, relative to
	// Value. It is 0 if unknown.
	Spread float64
}

// A Step is a change of level.
type Step struct {
	// Index is the index of the first point at the new level or, for a drift, of the
	// point where the drift starts.
	Index int
	// Span is 0 for a sudden step. For a drift, it is the number of points from
	// Index over which the change has built up so far.
	Span int
	// Before and After are the medians of the levels on either side. Where those
	// wander so far that they hide the step, they are of the points near it.
	Before, After float64
	// Confirmed is false for a large change in the last points of a series,
	// which may yet turn out to be a spike.
	Confirmed bool
	// Evidence estimates -ln p, where p is the chance that noise alone shows
	// such a step in a history of this length. It is finite and never negative,
	// and is 0 for a change that the rounding of a timer, or the usual moves of a
	// count, could have made.
	Evidence float64
	// Confidence is 1-p, from 0 to 1. It says how badly noise explains the step,
	// and not how likely it is that a commit caused it.
	Confidence float64

	// tolerance is how many points, on top of minTolerance, noise may have shifted
	// Index.
	tolerance int
}

// Same reports whether s and t are the same step, found in a longer and in a
// shorter history. That is so if they go in the same direction, cover much the
// same range of values, and are at about the same index. A drift is the same as
// any part of it.
//
// s must come from [Detect]. Only Index, Span, Before and After of t are used, so
// t can be rebuilt from storage.
func (s Step) Same(t Step) bool {
	apart := max(s.Index-(t.Index+t.Span), t.Index-(s.Index+s.Span))
	if (s.After > s.Before) != (t.After > t.Before) || apart > minTolerance+max(s.tolerance, t.tolerance) {
		return false
	}
	if apart <= 0 {
		return true
	}
	// Two separate steps in one direction may be close together too. But the second
	// starts at the value where the first ended, so their ranges barely overlap.
	sLow, sHigh := min(s.Before, s.After), max(s.Before, s.After)
	tLow, tHigh := min(t.Before, t.After), max(t.Before, t.After)
	return min(sHigh, tHigh)-max(sLow, tLow) >= min(sHigh-sLow, tHigh-tLow)/4
}

// StandsOut reports whether a confirmed step has enough evidence to alert on,
// given the number of tracks being watched. More tracks give more chances of a
// false alarm, so they need more evidence (a Bonferroni correction). It uses only
// s.Evidence.
func (s Step) StandsOut(tracks int) bool {
	return s.Evidence >= NeededEvidence(tracks)
}

// NeededEvidence returns the least with which a step stands out among so many tracks.
func NeededEvidence(tracks int) float64 { return alertMargin + math.Log(float64(max(tracks, 1))) }

// Detect returns the steps in points, in order of index. The points must be in
// order of time. A series of fewer than six points has no steps.
func Detect(points []Point) []Step {
	if len(points) < 2*minLevel || !slices.ContainsFunc(points, func(p Point) bool { return p.Value != points[0].Value }) {
		return nil
	}
	s := newSeries(points)
	changes := s.changes()
	if c, ok := s.suspect(changes); ok && !s.walksAt(c.start) {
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

// Level returns the median value of points, which must not be empty.
func Level(points []Point) float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = p.Value
	}
	return median(values)
}

// Noise returns the standard deviation of the noise in points, relative to their
// level. Steps and outliers do not count as noise. It returns 0 if there is no
// noise, or if it cannot be estimated.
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

// A change is the transition between two levels. The old level ends at index start
// and the new one begins at index end; the two are equal except in a drift.
type change struct {
	start, end int
	suspected  bool
	// move reports that a single move of a count shows the change.
	move bool
	// evidence is set only where it is computed as the change is found: for a drift, and
	// for a single move of a count.
	evidence float64
}

// changes returns the changes of s in order. The single moves of a count are certain,
// so the other changes are looked for between them.
func (s *series) changes() []change {
	cuts, moves := s.segment(), s.countChanges()
	if len(cuts) == 0 {
		return moves
	}
	s.measureCorrelation()
	between := func(from, to int) []change {
		first, _ := slices.BinarySearch(cuts, from+1)
		last, _ := slices.BinarySearch(cuts, to)
		return s.classify(from, to, s.refine(from, to, cuts[first:last]))
	}
	var (
		changes []change
		from    int
	)
	for _, move := range moves {
		changes, from = append(append(changes, between(from, move.start)...), move), move.start
	}
	return append(changes, between(from, len(s.x))...)
}

// suspect looks for a large change in the last few points, too recent to be
// confirmed. It reports whether there is one.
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

// levelBefore returns the range of points of the level before changes[i], or of
// the last level if i is len(changes). If a drift leaves fewer than minLevel
// points for that level, the range extends into the drift.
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
	step := Step{Index: c.start, Span: c.end - c.start, Confirmed: !c.suspected}
	walks := s.walksAt(c.start)
	switch {
	case step.Span > 0:
		step.tolerance = step.Span / 4
	case c.move:
		if walks {
			// A walk has a level only for a few points.
			from, to = max(from, left-minLevel), min(to, right+minLevel)
		}
	default:
		_, contrast := s.rate(from, c.start, to)
		if contrast.near {
			from, to = contrast.from, contrast.to
		}
		c.evidence = s.evidence(contrast)
		// The uncertainty of a step's index grows with (noise / size)².
		uncertainty := contrast.stddev * contrast.stddev * varianceInflation(contrast.correlation, window) / (contrast.size * contrast.size)
		step.tolerance = int(min(tolerancePoints*uncertainty, window))
	}
	if walks && !c.move {
		c.evidence = min(c.evidence, s.againstWalk(c))
	}
	step.Before, step.After = Level(s.points[from:left]), Level(s.points[right:to])
	if !s.withinRounding(step.After - step.Before) {
		step.Evidence = max(c.evidence, 0)
	}
	step.Confidence = -math.Expm1(-step.Evidence)
	return step
}
