package history

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// Newest visits each track with the results that were its newest, by commit, at some time
// in span, and perhaps earlier ones. With lastOnly, only the last of those is sure to be
// there. The tracks must be in order of id.
func (v *View) Newest(ctx context.Context, tracks []*ledger.Track, span ledger.Span, lastOnly bool, visit func(*ledger.Track, []ledger.Point) error) error {
	emit := func(t *ledger.Track, points []ledger.Point) error {
		if points = v.advancing(points); len(points) == 0 {
			return nil
		}
		return visit(t, points)
	}
	read, upToEnd := v.ledger.Levels, ledger.Span{From: math.MinInt64, To: span.To}
	if lastOnly {
		read, span = v.ledger.Newest, upToEnd
	}
	// The ledger is in order of time. Where that is not the order of commits, more must be read.
	var unordered []*ledger.Track
	if err := read(ctx, tracks, span, func(t *ledger.Track, points []ledger.Point) error {
		if !v.Advances(points[0].Run) {
			unordered = append(unordered, t)
			return nil
		}
		return emit(t, points)
	}); err != nil {
		return err
	}
	slices.SortFunc(unordered, func(a, b *ledger.Track) int { return cmp.Compare(a.ID, b.ID) })
	return v.ledger.Points(ctx, unordered, upToEnd, emit)
}

// advancing keeps those of a track's points that are on its branch, and not of an
// earlier commit than one before them.
func (v *View) advancing(points []ledger.Point) []ledger.Point {
	highest := 0
	return slices.DeleteFunc(points, func(p ledger.Point) bool {
		rank := v.placeOf(p.Run).rank
		if highest = max(highest, rank); rank == LeftOut {
			return v.Removed(p.Run)
		}
		return rank < highest
	})
}

// Advances reports whether a run is on its branch, at or after the commits of all
// its runner's runs with earlier times. Such runs are in the same order by time as by commit.
func (v *View) Advances(run ledger.RunID) bool { return !v.Removed(run) && !v.placeOf(run).late }
