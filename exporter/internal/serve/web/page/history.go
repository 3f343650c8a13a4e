package page

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// A line is a track with some points of its series, oldest first.
type line struct {
	*ledger.Track
	series *history.Series
	points []history.Point
}

// read returns a line for each of tracks whose series has points in a window, in
// the order given. The tracks must be of branch b.
func read(ctx context.Context, b *history.Branch, tracks []*ledger.Track, w history.Window) ([]line, error) {
	found := map[*ledger.Track]*history.Series{}
	err := b.Read(ctx, tracks, w, func(s *history.Series) error {
		for _, t := range s.Tracks {
			found[t] = s
		}
		return nil
	})
	var lines []line
	for _, t := range tracks {
		if s := found[t]; s != nil {
			lines = append(lines, line{t, s, s.Points})
		}
	}
	return lines, err
}

func (s *Site) branchOf(t *ledger.Track) *history.Branch {
	return s.History.View().Branch(t.Suite, t.Branch)
}

func valuesOf(points []history.Point) []float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = p.Value
	}
	return values
}

// A trend compares the end of a line with its start.
type trend struct {
	line
	Before, Newest float64
	// Delta is empty for a line of one point.
	Delta delta
	moved bool
	// Ended reports that the track no longer gets results.
	Ended bool
	Chart *chart
	ledger.Variation
	// Runner is set where the name alone would fit another line too.
	Runner string
}

// trendOf returns the trend of l, one of n lines that are shown together. A long
// enough line starts at the median of its first three points, so that one outlier
// cannot make a trend.
func (s *Site) trendOf(l line, n int) trend {
	last := len(l.points) - 1
	t := trend{line: l, Newest: l.points[last].Value, Variation: s.Ledger.State(l.series.Track.ID).Variation}
	if last > 0 {
		start := valuesOf(l.points[:1])
		if last > 4 {
			start = valuesOf(l.points[:3])
		}
		slices.Sort(start)
		t.Before = start[len(start)/2]
		t.Delta, t.moved = s.judgeChange(l.series.Track, t.Before, t.Newest, n)
	}
	return t
}

// chooseRange returns the menu of how many commits to show, and the number chosen.
func chooseRange(r *http.Request, fallback string) (choice, int) {
	c := choose(r, "commits", "Last commits", fallback, "2", "10", "30", "100", "365", "1000")
	n, _ := strconv.Atoi(c.Value)
	return c, n
}

// lastCommits returns the window of a line's last n commits.
func (l line) lastCommits(n int) history.Window {
	w := history.Window{To: l.points[len(l.points)-1].Rank + 1}
	for i := len(l.points) - 1; i >= 0 && n > 0; i-- {
		if w.From = l.points[i].Rank; i == 0 || l.points[i-1].Rank != w.From {
			n--
		}
	}
	return w
}

func newestFirst(runs []*ledger.Run) []*ledger.Run {
	return slices.SortedFunc(slices.Values(runs), func(a, b *ledger.Run) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.ID, a.ID)) })
}

// sameRunLabels reports whether a track has a run's suite, branch, toolchain and machine.
func sameRunLabels(run *ledger.Run, t *ledger.Track) bool { return run.Track(t.Key) == t.Track }

// workloadOf returns all phases and measures of a track's workload, on its branch, toolchain and machine.
func (s *Site) workloadOf(t *ledger.Track) []*ledger.Track {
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
