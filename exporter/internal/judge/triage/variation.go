package triage

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

// noisePoints is how many of its newest points give a series' relative noise.
const noisePoints = 100

// newVariation describes the newest points of a series, in a suite of so many tracks.
func (d detection) newVariation(judging config.Judging, tracks int) (v ledger.Variation) {
	from := max(len(d.points)-change.NoiseRuns, d.lastPart())
	found := slices.Clone(d.steps)
	for i := range found {
		found[i].Index -= from
	}
	noise := change.EstimateNoise(d.points[from:], found, scaleOf(d.at[from:]))
	from = max(len(d.points)-noisePoints, d.lastPart())
	v.Noise, v.SumOfSquares, v.DF = steps.Noise(d.points[from:]), noise.Sum, noise.DF
	if d.recent != nil {
		v.SharedNoise = d.recent.Shared
	}

	if slices.ContainsFunc(d.points[from:], func(p steps.Point) bool { return p.Value <= 0 }) || d.at[len(d.at)-1].Value <= 0 {
		return v
	}
	var (
		residuals            []float64
		steadyFrom, steadyTo int
		bounds               = d.levelBounds(from)
	)
	for i, end := range bounds[1:] {
		x := d.logs(bounds[i], end)
		level := change.Median(x)
		for _, value := range x {
			residuals = append(residuals, value-level)
		}
		// A level that has only just begun would make the series look blind for a few commits.
		if len(x) >= min(steadyTo-steadyFrom, change.NoiseRuns/2) {
			steadyFrom, steadyTo = bounds[i], end
		}
	}
	if v.Flaky = change.Flakiness(residuals); len(residuals) >= 2*minLevel && judging.Better != result.UnknownDirection {
		v.Sensitivity = d.sensitivity(steadyFrom, steadyTo, v.Noise, judging, tracks)
	}
	return v
}

// levelBounds returns the indexes at which the levels from one on begin, and the end of the last.
// A drift is cut into short levels.
func (d detection) levelBounds(from int) []int {
	bounds := []int{from}
	for _, s := range d.steps {
		for i := s.Index; s.Confirmed && i <= s.Index+s.Span && i < len(d.points); i += minLevel {
			if i > bounds[len(bounds)-1] {
				bounds = append(bounds, i)
			}
		}
	}
	return append(bounds, len(d.points))
}

// sensitivity returns the smallest relative regression that would alert soon after the level between two indexes.
func (d detection) sensitivity(from, to int, noise float64, judging config.Judging, tracks int) float64 {
	worse := 1.0
	if judging.Better == result.Higher {
		worse = -1
	}
	size := change.DetectorSensitivity(d.logs(from, to), noise, tracks, worse)
	if r := d.recent; r != nil {
		size = min(size, r.Sensitivity(r.position(from), r.position(to), tracks, worse))
	}
	// Past this, it would be of no use to know more.
	const most = 10
	return min(max(math.Abs(math.Expm1(worse*size)), judging.MinChange, judging.MinAbsoluteChange/d.at[len(d.at)-1].Value), most)
}
