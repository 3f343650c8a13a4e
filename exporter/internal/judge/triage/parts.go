package triage

import (
	"slices"

	"github.com/benchtail/benchtail/exporter/steps"
)

// The detector has one estimate of the noise for all its points. So where a new
// environment's differs by more than this factor, each part is judged on its own.
const noiseFactor = 2

func (b *boundary) changesNoise() bool {
	return b.noiseRatio > noiseFactor || b.noiseRatio < 1.0/noiseFactor
}

// lastPart returns the index from which the points have the noise of the newest.
func (t *timeline) lastPart() int {
	for _, b := range slices.Backward(t.boundaries) {
		if b.changesNoise() {
			return t.index(b.first.Rank)
		}
	}
	return 0
}

// detectInParts returns the detector's steps in the first n points.
func (t *timeline) detectInParts(n int) (found []steps.Step) {
	if len(t.boundaries) == 0 {
		return steps.Detect(t.points[:n])
	}
	var (
		from int
		lead []steps.Point
	)
	// A part has the levels next to it too, with their noise scaled to its own, so
	// that a step near its end has enough points on both sides.
	part := func(to int, trail []steps.Point) {
		for _, s := range steps.Detect(slices.Concat(lead, t.points[from:to], trail)) {
			if s.Index += from - len(lead); max(from, 1) <= s.Index && s.Index < to {
				s.Span = min(s.Span, n-s.Index)
				found = append(found, s)
			}
		}
	}
	for _, b := range t.boundaries {
		if at := t.index(b.first.Rank); b.changesNoise() && from < at && at < n {
			trail := t.rescaled(b.after, 1/b.noiseRatio, t.offsets[b.first.Environment])
			part(at, trail[:min(len(trail), n-at)])
			from, lead = at, t.rescaled(b.before, b.noiseRatio, 0)
			lead = lead[min(b.shared, len(lead)):] // Those commits are in the part itself.
			slices.Reverse(lead)
		}
	}
	part(n, nil)
	return t.beyondOffsets(found)
}

// rescaled returns a side's points, the nearest first, less an offset and with their noise multiplied.
func (t *timeline) rescaled(s *side, factor, offset float64) []steps.Point {
	points := make([]steps.Point, len(s.samples))
	for i, p := range s.samples {
		points[i].Value = t.value(s.levelAt(i) + factor*(p.x-s.levelAt(i)) - offset)
	}
	return points
}
