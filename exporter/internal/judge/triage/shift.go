package triage

import (
	"cmp"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// The detector takes one series at a time, and is slow to trust a noisy one. So the last
// commits of such a series also get a rank test, with the help of its peers. What that
// finds is called a shift here, and is stored as a step like any other.
const (
	// Below minShiftNoise, the detector is as quick to find what the rank test would.
	minShiftNoise = 0.005
	// samePlace is how many points a known shift may move and still be the same.
	samePlace = 5
)

// A recent is the end of a timeline, as the rank test sees it.
type recent struct {
	*change.Series
	// indexes has the timeline's index of each of its points.
	indexes []int
	// tracks is how many the suite has.
	tracks int
}

// newRecent returns nil for a series that is not noisy, or not in a way that ranks can judge.
func newRecent(t *timeline, peers *peers, tracks int) *recent {
	from := max(t.lastPart(), len(t.points)-shiftCommits)
	points := t.points[from:]
	if len(points) < 2*minLevel || steps.Noise(points) < minShiftNoise {
		return nil
	}
	// The least change may make a coarse timer round the other way.
	distinct := make(map[float64]bool, len(points))
	for _, p := range points {
		distinct[p.Value] = true
	}
	if 4*len(distinct) < len(points) || len(distinct) <= 4 {
		return nil
	}
	panel := peers.panelOf(t, tracks)
	peer, indexes := t.asPeer(panel.ranks, from)
	if len(indexes) < 2*minLevel {
		return nil
	}
	return &recent{panel.Series(peer), indexes, tracks}
}

// position returns that of the first of its points at or after an index of the timeline.
func (r *recent) position(index int) int {
	i, _ := slices.BinarySearch(r.indexes, index)
	return i
}

// A shift is a [change.Shift] whose index is a timeline's.
type shift struct {
	change.Shift
	// known is the step that it was stored as, if any.
	known *ledger.Step
}

func (s shift) near(index int, up bool) bool {
	return distance(s.Index, index) <= samePlace && (s.Size > 0) == up
}

// withShifts adds to the detector's steps the shifts in the first n points, and returns their sizes by
// index. Known are the series' steps so far: a shift stays, though the test would no longer find it.
func (t *timeline) withShifts(found []steps.Step, n int, known []ledger.Step) ([]steps.Step, map[int]float64) {
	search := shiftSearch{recent: t.recent}
	for i := range known {
		k, rank := &known[i], t.Branch.Rank(known[i].Run)
		if at := t.index(rank); k.Adjusted != 0 && k.State != ledger.StateRetired && rank != history.LeftOut && 0 < at && at < n {
			search.known = append(search.known, shift{change.Shift{Index: at, Size: math.Log1p(k.Adjusted)}, k})
		}
	}
	if t.recent == nil && len(search.known) == 0 {
		return found, nil
	}
	// What the detector is sure of parts the levels. What it is not, the rank test may prove.
	sure := slices.DeleteFunc(slices.Clone(found), func(s steps.Step) bool {
		return t.recent != nil && s.Span == 0 && (!s.Confirmed || !s.StandsOut(t.recent.tracks))
	})
	search.known = slices.DeleteFunc(search.known, func(k shift) bool {
		return slices.ContainsFunc(sure, func(s steps.Step) bool { return s.Confirmed && s.Same(t.asDetected(k.known, k.Index)) })
	})
	slices.SortFunc(search.known, func(a, b shift) int { return cmp.Compare(a.Index, b.Index) })
	from := 0
	for _, s := range append(sure, steps.Step{Index: n}) {
		search.between(from, s.Index)
		from = s.Index + s.Span
	}

	slices.SortFunc(search.found, func(a, b shift) int { return cmp.Compare(a.Index, b.Index) })
	bounds := []int{0, n}
	for _, s := range sure {
		bounds = append(bounds, s.Index, s.Index+s.Span)
	}
	for _, s := range search.found {
		bounds = append(bounds, s.Index)
	}
	slices.Sort(bounds)
	bounds = slices.Compact(bounds)
	sizes := map[int]float64{}
	for _, s := range search.found {
		i := slices.Index(bounds, s.Index)
		step, ok := t.asStep(s, bounds[i-1], bounds[i+1])
		if ok && (s.known != nil || len(t.beyondOffsets([]steps.Step{step})) > 0) {
			found = slices.DeleteFunc(found, func(weak steps.Step) bool {
				return sizes[weak.Index] == 0 && !slices.Contains(sure, weak) && weak.Same(step)
			})
			found, sizes[s.Index] = withStep(found, step), s.Size
		}
	}
	return found, sizes
}

// withStep adds a step in its place, in that of any other with its index.
func withStep(found []steps.Step, s steps.Step) []steps.Step {
	i, taken := slices.BinarySearchFunc(found, s.Index, func(s steps.Step, index int) int { return cmp.Compare(s.Index, index) })
	if taken {
		return slices.Replace(found, i, i+1, s)
	}
	return slices.Insert(found, i, s)
}

// asStep gives a shift the levels that were measured between two indexes. It reports false
// if those do not move its way.
func (t *timeline) asStep(s shift, from, to int) (steps.Step, bool) {
	step := steps.Step{Index: s.Index, Confirmed: true, Evidence: s.Evidence, Confidence: -math.Expm1(-s.Evidence)}
	from, to = max(from, s.Index-change.NoiseRuns), min(to, s.Index+change.NoiseRuns)
	// The medians of two noisy levels jump about more than the median of their differences.
	step.Before = steps.Level(t.points[from:s.Index])
	step.After = step.Before * math.Exp(change.SizeAt(t.logs(from, to), s.Index-from))
	moved := (step.After-step.Before)*s.Size > 0
	if s.known == nil {
		return step, moved
	}
	// Noise must not make a step outgrow the decision on it.
	if was := t.asDetected(s.known, s.Index); !moved || s.known.Decision.State != "" {
		step.Before, step.After = was.Before, was.After
	}
	step.Confidence = max(step.Confidence, s.known.Confidence)
	return step, true
}

// A shiftSearch splits a timeline at its shifts, the strongest first.
type shiftSearch struct {
	recent       *recent
	known, found []shift
}

// between finds the shifts after one index and before another.
func (q *shiftSearch) between(from, to int) {
	s, ok := q.next(from, to)
	if !ok {
		return
	}
	q.found = append(q.found, s)
	q.between(from, s.Index)
	n := len(q.found)
	if q.between(s.Index, to); len(q.found) > n || !q.covers(s) {
		return
	}
	r := q.recent
	if back, ok := r.Return(r.position(from), r.position(to), q.inRecent(s)); ok && r.position(from) < r.position(s.Index) {
		back.Index = r.indexes[back.Index]
		q.found = append(q.found, shift{Shift: back})
	}
}

// covers reports whether the rank test has enough points before a shift to judge it.
func (q *shiftSearch) covers(s shift) bool {
	return q.recent != nil && q.recent.position(s.Index) >= minLevel && q.recent.position(s.Index) < len(q.recent.indexes)
}

func (q *shiftSearch) inRecent(s shift) change.Shift {
	s.Index = q.recent.position(s.Index)
	return s.Shift
}

// next returns a known shift between two indexes if there is one, at its best place, and else a new one.
func (q *shiftSearch) next(from, to int) (best shift, ok bool) {
	r := q.recent
	if r != nil {
		if best.Shift, ok = r.Strongest(r.position(from), r.position(to), r.tracks, steps.NeededEvidence(r.tracks)); ok {
			best.Index = r.indexes[best.Index]
		}
	}
	var first *shift
	for i := range q.known {
		switch k := &q.known[i]; {
		case k.Index <= from || k.Index >= to || slices.ContainsFunc(q.found, func(s shift) bool { return s.known == k.known }):
		case ok && best.near(k.Index, k.Size > 0):
			best.known = k.known
			return best, true
		case first == nil && q.stillShows(*k, from, to):
			first = k
		}
	}
	if first != nil {
		return *first, true
	}
	return best, ok
}

// stillShows takes a shift on trust if it is too old to be tested again.
func (q *shiftSearch) stillShows(s shift, from, to int) bool {
	if !q.covers(s) {
		return true
	}
	from, to, at := q.recent.position(from), q.recent.position(to), q.recent.position(s.Index)
	return from < at && at < to && (at < shiftCommits/4 && len(q.recent.indexes) > shiftCommits/2 || q.recent.Shows(from, to, q.inRecent(s)))
}

// undoesShift returns the index of the step by which later ones have undone a shift, or -1. The levels of a noisy series are
// less certain than the sizes of its steps, so it adds those up.
func (d detection) undoesShift(s steps.Step) int {
	left := d.shifts[s.Index]
	for i, later := range d.steps {
		if later.Index > s.Index && later.Confirmed {
			if left += cmp.Or(d.shifts[later.Index], math.Log(later.After/later.Before)); left/d.shifts[s.Index] <= recoveredShare {
				return i
			}
		}
	}
	return -1
}
