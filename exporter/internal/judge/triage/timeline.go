package triage

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// A timeline is a series as the detector sees it: a point for each commit, with
// the differences between its environments taken out.
type timeline struct {
	*history.Series
	// points are at the level of the first environment, and at has each as it was measured.
	points []steps.Point
	at     []history.Point
	// offsets say, on scale, how far each environment lies above the first, and
	// stdErrs how well that is known.
	scale            change.Scale
	offsets, stdErrs []float64
	boundaries       []*boundary
	// machineOffsets say how far each machine lies above the busiest of its pool.
	machineOffsets []float64
	// ofOneMachine has the index of each step that shows on only one machine of a pool.
	ofOneMachine map[int]bool
	// recent is set only where the rank test is to be used.
	recent *recent
}

func newTimeline(s *history.Series, peers *peers) *timeline {
	t := &timeline{Series: s, at: s.Pooled(), offsets: make([]float64, s.Environments), machineOffsets: make([]float64, s.Machines+1)}
	if s.Environments > 1 || s.Machines > 1 {
		t.scale, t.stdErrs = scaleOf(t.at), make([]float64, s.Environments)
		t.findMachineOffsets()
		t.findBoundaries(peers)
		// Where two environments or machines measured a commit, the newer one counts.
		t.at = slices.Clone(t.at)
		slices.Reverse(t.at)
		t.at = slices.CompactFunc(t.at, func(a, b history.Point) bool { return a.Rank == b.Rank })
		slices.Reverse(t.at)
	}
	t.points = make([]steps.Point, len(t.at))
	for i, p := range t.at {
		if t.points[i].Value = t.adjusted(p.Value, p.Track); !math.IsNaN(p.Spread) {
			t.points[i].Spread = p.Spread
		}
	}
	return t
}

func scaleOf(points []history.Point) change.Scale {
	smallest, largest := math.Inf(1), 0.0
	for _, p := range points {
		smallest, largest = min(smallest, p.Value), max(largest, math.Abs(p.Value))
	}
	return change.NewScale(smallest, largest)
}

// offsetOf returns how far the values of a track lie above the points.
func (t *timeline) offsetOf(track ledger.TrackID) float64 {
	return t.offsets[t.EnvironmentOf(track)] + t.machineOffsets[t.MachineOf(track)]
}

// adjusted returns a value of a track as the first environment would have measured it.
func (t *timeline) adjusted(value float64, track ledger.TrackID) float64 {
	return t.shifted(value, -t.offsetOf(track))
}

// measured undoes adjusted.
func (t *timeline) measured(value float64, track ledger.TrackID) float64 {
	return t.shifted(value, t.offsetOf(track))
}

func (t *timeline) shifted(value, offset float64) float64 {
	if offset == 0 {
		return value
	}
	return t.value(t.scale.To(value) + offset)
}

// value takes x off the scale. It undoes the rounding error in an exact count.
func (t *timeline) value(x float64) float64 {
	value := t.scale.From(x)
	if whole := math.Round(value); math.Abs(whole-value) <= 1e-12*math.Abs(value) || !t.scale.Logs && math.Abs(x) < 1e-12 {
		return whole
	}
	return value
}

// logs returns the logarithms of the points from one index up to another.
func (t *timeline) logs(from, to int) []float64 {
	x := make([]float64, to-from)
	for i := range x {
		x[i] = math.Log(t.points[from+i].Value)
	}
	return x
}

// index returns that of the first point at or after a rank.
func (t *timeline) index(rank int) int { return history.Index(t.at, rank) }

// until returns how many points there are up to the last one from before a time.
func (t *timeline) until(ms int64) int {
	n := len(t.at)
	for n > 0 && t.at[n-1].Time >= ms {
		n--
	}
	return n
}

// rangeOf returns the last point before a step and the first after it.
func (t *timeline) rangeOf(s steps.Step) (base, run history.Point) {
	base, run = t.at[s.Index-1], t.at[s.Index+max(s.Span-1, 0)]
	// Where an environment returns, any commit that it missed may be the cause.
	for _, p := range slices.Backward(t.at[:s.Index]) {
		if p.Environment == run.Environment && s.Span == 0 && (p.Machine == run.Machine || !t.ofOneMachine[s.Index]) {
			return p, run
		}
	}
	return base, run
}

// levelsAround returns the levels of up to n points on either side of a range of
// ranks, or false if a side has none.
func (t *timeline) levelsAround(base, rank, n int) (before, after float64, ok bool) {
	end, start := t.index(base+1), t.index(rank)
	if end == 0 || rank == history.LeftOut || start == len(t.points) {
		return 0, 0, false
	}
	return steps.Level(t.points[max(end-n, 0):end]), steps.Level(t.points[start:min(start+n, len(t.points))]), true
}
