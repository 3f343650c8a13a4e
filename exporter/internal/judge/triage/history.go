package triage

import (
	"cmp"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// A timeline is a track's points in order of commit, with reruns pooled into one.
type timeline struct {
	points []steps.Point
	at     []position // of each of points
}

// A position is a commit in a history, and its first run there.
type position struct {
	rank int
	run  ledger.RunID
	time int64
}

// newHistory takes over points.
func newHistory(o *history.View, points []ledger.Point) timeline {
	points = slices.DeleteFunc(points, func(p ledger.Point) bool { return o.Rank(p.Run) == history.LeftOut })
	byRank := func(a, b ledger.Point) int { return cmp.Compare(o.Rank(a.Run), o.Rank(b.Run)) }
	if !slices.IsSortedFunc(points, byRank) {
		slices.SortStableFunc(points, byRank)
	}
	h := timeline{points: make([]steps.Point, 0, len(points)), at: make([]position, 0, len(points))}
	for len(points) > 0 {
		first, n := points[0], 1
		for n < len(points) && o.Rank(points[n].Run) == o.Rank(first.Run) {
			n++
		}
		pooled := steps.Point{Value: first.Value}
		if !math.IsNaN(first.Spread) {
			pooled.Spread = first.Spread
		}
		if n > 1 {
			reruns := make([]steps.Point, n)
			for i := range reruns {
				reruns[i].Value = points[i].Value
			}
			pooled.Value = steps.Level(reruns)
		}
		h.points, h.at = append(h.points, pooled), append(h.at, position{o.Rank(first.Run), first.Run, first.Time})
		points = points[n:]
	}
	return h
}

// index returns that of the first point at or after a rank.
func (h timeline) index(rank int) int {
	i, _ := slices.BinarySearchFunc(h.at, rank, func(p position, rank int) int { return cmp.Compare(p.rank, rank) })
	return i
}

// slice returns a copy of the points from one index up to another, as far as there are any.
func (h timeline) slice(from, to int) timeline {
	from, to = max(from, 0), min(to, len(h.points))
	return timeline{slices.Clone(h.points[from:to]), slices.Clone(h.at[from:to])}
}

// until returns the points up to the last one from before a time.
func (h timeline) until(ms int64) []steps.Point {
	n := len(h.at)
	for n > 0 && h.at[n-1].time >= ms {
		n--
	}
	return h.points[:n]
}

// levelsAround returns the levels of up to n points on either side of a range of
// ranks, or false if a side has none.
func (h timeline) levelsAround(base, rank, n int) (before, after float64, ok bool) {
	end, start := h.index(base+1), h.index(rank)
	if end == 0 || start == len(h.points) {
		return 0, 0, false
	}
	return steps.Level(h.points[max(end-n, 0):end]), steps.Level(h.points[start:min(start+n, len(h.points))]), true
}
