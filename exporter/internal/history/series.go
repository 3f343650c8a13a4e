package history

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// maxInherited is how many commits from before its fork a branch's series have.
	maxInherited = 60
	// margin is how many commits are read around a window, to tell which track continues which.
	margin = 30
)

// A Series is the history of one measure of one workload: the results of a track,
// of those that it continues and that continue it, and what its branch inherits.
type Series struct {
	Branch *Branch
	// Points has one for each run, in order of commit. There is at least one.
	Points []Point
	// Tracks are those of the branch's own that belong to it.
	Tracks []*ledger.Track
	// Track is the newest of them.
	Track *ledger.Track
	// Environments counts those that the points are numbered by.
	Environments int
	// Machines counts those in its pools.
	Machines int

	environments, machines map[ledger.TrackID]int // nil if there is only one
}

// A Point is a result in a series.
type Point struct {
	ledger.Point
	Track ledger.TrackID
	Rank  int
	// Environment is equal for points that can be compared as they are. It counts
	// from 0, in the order in which the environments appear.
	Environment int
	// Machine numbers those of the series' pools, from 1. It is 0 outside a pool.
	Machine int
}

// MachineOf returns the number that the points of one of its tracks have.
func (s *Series) MachineOf(track ledger.TrackID) int { return s.machines[track] }

// EnvironmentOf returns the number that the points of one of its tracks have.
func (s *Series) EnvironmentOf(track ledger.TrackID) int { return s.environments[track] }

// Pooled returns one point for each commit, environment and machine of a pool: its first run, with the
// median of its reruns. The caller must not change them.
func (s *Series) Pooled() []Point {
	reruns := func(a, b Point) bool {
		return a.Rank == b.Rank && a.Environment == b.Environment && a.Machine == b.Machine
	}
	first := 1
	for first < len(s.Points) && !reruns(s.Points[first-1], s.Points[first]) {
		first++
	}
	if first == len(s.Points) {
		return s.Points
	}
	pooled := make([]Point, 0, len(s.Points))
	for rest := s.Points; len(rest) > 0; {
		p, n := rest[0], 1
		for n < len(rest) && reruns(p, rest[n]) {
			n++
		}
		if n > 1 {
			values := make([]steps.Point, n)
			for i := range values {
				values[i].Value = rest[i].Value
			}
			p.Value = steps.Level(values)
		}
		pooled, rest = append(pooled, p), rest[n:]
	}
	return pooled
}

// A Window is the commits with ranks from From up to, but not with, To.
type Window struct{ From, To int }

// All returns the window of all commits.
func (b *Branch) All() Window { return Window{0, b.Len()} }

// Last returns the window of the last n commits that have results.
func (b *Branch) Last(n int) Window {
	w := Window{b.Len(), b.Len()}
	for ; w.From > 0 && n > 0; w.From-- {
		n -= min(len(b.RunsAt(w.From-1)), 1)
	}
	return w
}

// WindowBefore returns the window that ends with a commit, and goes back far enough
// for n earlier runs in an environment, or in any if it did not exist yet.
func (b *Branch) WindowBefore(rank int, e Environment, n int) Window {
	w := Window{max(rank-n, 0), rank + 1}
	for earlier := rank - 1; earlier >= 0 && n > 0; earlier-- {
		for _, run := range b.RunsAt(earlier) {
			if b.view.Environment(&run.Labels) == e {
				w.From, n = min(w.From, earlier), n-1
			}
		}
	}
	return w
}

// Holds reports whether a rank is in the window.
func (w Window) Holds(rank int) bool { return w.From <= rank && rank < w.To && rank != LeftOut }

// Read visits the series of tracks of the branch, and those of their siblings, with
// the points that they have in a window. Visit may keep them, and may read itself.
func (b *Branch) Read(ctx context.Context, tracks []*ledger.Track, w Window, visit func(*Series) error) error {
	groups := b.groupsOf(tracks)
	slices.SortFunc(groups, func(g, h []*ledger.Track) int { return cmp.Compare(g[0].ID, h[0].ID) })
	wide := w
	if slices.ContainsFunc(groups, func(g []*ledger.Track) bool { return len(g) > 1 }) {
		wide = Window{w.From - margin, w.To + margin}
	}
	wide = Window{max(wide.From, b.fork-maxInherited, 0), min(wide.To, b.Len())}
	span, runners := ledger.Span{From: math.MaxInt64, To: math.MinInt64}, map[result.Track]bool{}
	for rank := wide.From; rank < wide.To; rank++ {
		for _, run := range b.RunsAt(rank) {
			span, runners[run.Runner()] = ledger.Span{From: min(span.From, run.Time), To: max(span.To, run.Time)}, true
		}
	}

	// Only a bucket's worth of groups is in memory at a time.
	for len(groups) > 0 {
		n := 1
		for n < len(groups) && groups[n][0].ID.Bucket() == groups[0][0].ID.Bucket() {
			n++
		}
		points, err := b.readPoints(ctx, slices.Concat(groups[:n]...), runners, span, wide)
		if err != nil {
			return err
		}
		for _, group := range groups[:n] {
			for _, s := range b.join(group, points) {
				if s.Points = within(s.Points, w); len(s.Points) > 0 {
					if err := visit(s); err != nil {
						return err
					}
				}
			}
		}
		groups = groups[n:]
	}
	return nil
}

// readPoints returns the points of each track in a window, in order. Span and
// runners are those of the window's runs, and only spare reading.
func (b *Branch) readPoints(ctx context.Context, tracks []*ledger.Track, runners map[result.Track]bool, span ledger.Span, w Window) (map[*ledger.Track][]Point, error) {
	tracks = slices.DeleteFunc(tracks, func(t *ledger.Track) bool { return !runners[t.Runner()] })
	slices.SortFunc(tracks, func(a, b *ledger.Track) int { return cmp.Compare(a.ID, b.ID) })
	all := make(map[*ledger.Track][]Point, len(tracks))
	return all, b.view.ledger.Points(ctx, tracks, span, func(t *ledger.Track, stored []ledger.Point) error {
		points, sorted := make([]Point, 0, len(stored)), true
		for _, p := range stored {
			if rank := b.Rank(p.Run); w.Holds(rank) {
				sorted = sorted && (len(points) == 0 || points[len(points)-1].Rank <= rank)
				points = append(points, Point{Point: p, Track: t.ID, Rank: rank})
			}
		}
		if all[t] = points; !sorted {
			slices.SortFunc(points, inOrder)
		}
		return nil
	})
}

func inOrder(a, b Point) int {
	return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Environment, b.Environment), cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.Time, b.Time))
}

// Index returns the index of the first of points at or after a rank.
func Index(points []Point, rank int) int {
	i, _ := slices.BinarySearchFunc(points, rank, func(p Point, rank int) int { return cmp.Compare(p.Rank, rank) })
	return i
}

func within(points []Point, w Window) []Point {
	points = points[:Index(points, w.To)]
	return points[Index(points, w.From):]
}
