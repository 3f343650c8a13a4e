package page

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// A line is a track with some of its points, oldest first.
type line struct {
	*ledger.Track
	points []ledger.Point
}

// read returns the lines of those tracks that have points in span, in the order given.
func (s *Site) read(ctx context.Context, tracks []*ledger.Track, span ledger.Span) ([]line, error) {
	points := map[ledger.TrackID][]ledger.Point{}
	err := s.Ledger.Points(ctx, inOrderOfID(tracks), span, func(t *ledger.Track, p []ledger.Point) error {
		points[t.ID] = p
		return nil
	})
	var lines []line
	for _, t := range tracks {
		if points[t.ID] != nil {
			lines = append(lines, line{t, points[t.ID]})
		}
	}
	return lines, err
}

func inOrderOfID(tracks []*ledger.Track) []*ledger.Track {
	return slices.Compact(slices.SortedFunc(slices.Values(tracks), func(a, b *ledger.Track) int { return cmp.Compare(a.ID, b.ID) }))
}

func valuesOf(points []ledger.Point) []float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = p.Value
	}
	return values
}

// indexAt returns that of the first point at or after a time.
func indexAt(points []ledger.Point, ms int64) int {
	i, _ := slices.BinarySearchFunc(points, ms, func(p ledger.Point, ms int64) int { return cmp.Compare(p.Time, ms) })
	return i
}

// A trend is how a line ends, against how it began.
type trend struct {
	line
	Before, Newest float64
	// Delta is empty for a line of one point.
	Delta delta
	moved bool
	Chart *chart
	// Runner is set where the name alone would fit another line too.
	Runner string
}

// trendOf judges one of n lines. Its start is a median, so that one outlier moves nothing.
func (s *Site) trendOf(l line, n int) trend {
	last := len(l.points) - 1
	t := trend{line: l, Newest: l.points[last].Value}
	if last > 0 {
		start := valuesOf(l.points[:1])
		if last > 4 {
			start = valuesOf(l.points[:3])
		}
		slices.Sort(start)
		t.Before = start[len(start)/2]
		t.Delta, t.moved = s.move(l.Track, t.Before, t.Newest, n)
	}
	return t
}

// chooseRange returns the span of the last commits of some runs, as many as are asked for.
func chooseRange(r *http.Request, runs []*ledger.Run, usual string) (choice, ledger.Span) {
	c := choose(r, "commits", "Last commits", usual, "2", "10", "30", "100", "365", "1000")
	n, _ := strconv.Atoi(c.Value)
	span, seen := ledger.Always(), map[string]bool{}
	for _, run := range newestFirst(runs) {
		if seen[cmp.Or(run.Commit, run.ID.String())] = true; len(seen) > n {
			break
		}
		span.From = run.Time
	}
	return c, span
}

func newestFirst(runs []*ledger.Run) []*ledger.Run {
	return slices.SortedFunc(slices.Values(runs), func(a, b *ledger.Run) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.ID, a.ID)) })
}

// gives reports whether a track is one that a run may have a result in.
func gives(run *ledger.Run, t *ledger.Track) bool { return run.Track(t.Key) == t.Track }

// siblings returns all phases and measures of a track's workload, on its branch, toolchain and machine.
func (s *Site) siblings(t *ledger.Track) []*ledger.Track {
	tracks := where(s.Ledger.TracksOf(t.Workload), func(o *ledger.Track) bool {
		like := t.Track
		like.Phase, like.ParentPhase, like.Measure = o.Phase, o.ParentPhase, o.Measure
		return like == o.Track
	})
	slices.SortFunc(tracks, compareTracks)
	return tracks
}

func isPhaseOf(t, parent *ledger.Track) bool {
	return t.ParentPhase == parent.Phase && t.Measure == parent.Measure
}

// compareTracks puts time before other measures, and a phase before its children.
func compareTracks(a, b *ledger.Track) int {
	if c := cmp.Or(compareNames(a.Group, b.Group), compareNames(a.Workload, b.Workload)); c != 0 {
		return c
	}
	return cmp.Or(
		trueFirst(a.Measure == result.Time, b.Measure == result.Time), strings.Compare(a.Measure, b.Measure),
		trueFirst(a.Phase == result.TotalPhase, b.Phase == result.TotalPhase), trueFirst(a.ParentPhase != "", b.ParentPhase != ""),
		slices.CompareFunc(strings.Split(a.Phase, "/"), strings.Split(b.Phase, "/"), compareNames), cmp.Compare(a.ID, b.ID),
	)
}

func trackLink(t *ledger.Track) string { return fmt.Sprint("tracks/", int64(t.ID)) }
