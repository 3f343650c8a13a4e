package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
)

// A Point is a track's result in one run.
type Point struct {
	Run RunID
	// Time is the run's timestamp, in Unix milliseconds.
	Time  int64
	Value float64
	// Spread is NaN where the result has none.
	Spread float64
}

// A Span is a range of Unix milliseconds that includes both its ends.
type Span struct{ From, To int64 }

// Holds reports whether the span includes a time.
func (s Span) Holds(ms int64) bool { return s.From <= ms && ms <= s.To }

// Always returns the span of all time.
func Always() Span { return Span{math.MinInt64, math.MaxInt64} }

// Points calls visit for each track that has points in span, with those points,
// oldest first. The tracks must be in order of id. Only their buckets are read,
// one at a time. Visit may keep the points, but must not read results itself.
func (l Results) Points(ctx context.Context, tracks []*Track, span Span, visit func(*Track, []Point) error) error {
	return l.walk(ctx, tracks, span, false, visit)
}

// Newest is like [Results.Points], but visits each track with only its last
// point in span, and stops reading as soon as it has those.
func (l Results) Newest(ctx context.Context, tracks []*Track, span Span, visit func(*Track, []Point) error) error {
	return l.walk(ctx, tracks, span, true, visit)
}

// Levels is like [Results.Points], but starts each track with its newest point at
// or before the start of span, however old. Tracks with no later point are visited
// last.
func (l Results) Levels(ctx context.Context, tracks []*Track, span Span, visit func(*Track, []Point) error) error {
	initial := make(map[*Track][]Point, len(tracks))
	if err := l.Newest(ctx, tracks, Span{math.MinInt64, span.From}, func(t *Track, points []Point) error {
		initial[t] = points
		return nil
	}); err != nil {
		return err
	}
	if err := l.Points(ctx, tracks, Span{span.From + 1, span.To}, func(t *Track, points []Point) error {
		if first, ok := initial[t]; ok {
			points = slices.Concat(first, points)
			delete(initial, t)
		}
		return visit(t, points)
	}); err != nil {
		return err
	}
	for _, t := range tracks {
		if points, ok := initial[t]; ok {
			if err := visit(t, points); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l Results) walk(ctx context.Context, tracks []*Track, span Span, newestOnly bool, visit func(*Track, []Point) error) (err error) {
	defer func() { err = l.report(err) }()
	if len(tracks) == 0 {
		return nil
	}
	// The driver would check a cancellable context at every row. Checking between
	// buckets is enough.
	ctxErr, ctx := ctx.Err, context.WithoutCancel(ctx)
	// Use one transaction, so that a drop shows in all buckets or in none.
	tx, err := l.beginRead(ctx)
	if err != nil {
		return err
	}
	defer rollback(tx)
	query := `SELECT run_id, time, data FROM chunks WHERE bucket = ? AND time BETWEEN ? AND ? ORDER BY time`
	if newestOnly {
		query += ` DESC`
	}
	statement, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer statement.Close()

	// Skip runs that are committed but not in the catalog yet, so that callers can
	// look up the run of every point.
	w := bucketWalk{statement: statement, span: span, newestOnly: newestOnly, lastRun: RunID(len(l.Runs()))}
	for len(tracks) > 0 {
		n := 1
		for n < len(tracks) && tracks[n].ID.Bucket() == tracks[0].ID.Bucket() {
			n++
		}
		points, err := w.read(ctx, tracks[:n])
		if err = cmp.Or(err, ctxErr()); err != nil {
			return err
		}
		for i, track := range tracks[:n] {
			if len(points[i]) == 0 {
				continue
			}
			if err := visit(track, points[i]); err != nil {
				return err
			}
		}
		tracks = tracks[n:]
	}
	return nil
}

type bucketWalk struct {
	statement  *sql.Stmt
	span       Span
	newestOnly bool
	lastRun    RunID
	// longest is the most points of any track in the previous bucket. It sizes the next slices.
	longest int
}

// read returns the points of each of tracks, which share a bucket.
func (w *bucketWalk) read(ctx context.Context, tracks []*Track) ([][]Point, error) {
	rows, err := w.statement.QueryContext(ctx, tracks[0].ID.Bucket(), w.span.From, w.span.To)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	points := make([][]Point, len(tracks))
	var (
		found   int
		run, ms int64
		data    sql.RawBytes
	)
	for (!w.newestOnly || found < len(tracks)) && rows.Next() {
		if err := rows.Scan(&run, &ms, &data); err != nil {
			return nil, err
		}
		if !chunk(data).valid() {
			return nil, errDamaged
		}
		if RunID(run) > w.lastRun {
			continue
		}
		for i, track := range tracks {
			value, spread := chunk(data).at(track.ID.slot())
			if math.IsNaN(value) || w.newestOnly && points[i] != nil {
				continue
			}
			if points[i] == nil {
				points[i] = make([]Point, 0, w.longest)
				found++
			}
			points[i] = append(points[i], Point{Run: RunID(run), Time: ms, Value: value, Spread: spread})
		}
	}
	w.longest = 0
	for _, p := range points {
		w.longest = max(w.longest, len(p))
	}
	return points, rows.Err()
}
