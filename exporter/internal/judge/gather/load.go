package gather

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// load reads the results of the chosen revisions, and their histories.
func (q *search) load(ctx context.Context, name string, choices []choice) (compare.Side, error) {
	type line struct{ suite, branch, toolchain, machine string }
	var (
		b        = newBuilder(name, q.Config)
		measures = q.Ledger.Measures()
		notes    []string
		doubts   []string
		first    = map[line]*ledger.Run{}
		tracks   = map[line]map[ledger.TrackID]*ledger.Track{}
	)
	for _, c := range choices {
		notes, doubts, b.Incomplete = with(notes, c.note), with(doubts, c.warning), cmp.Or(b.Incomplete, q.lacks(c.revision))
		for _, run := range c.revision {
			results, err := q.Ledger.Measurements(ctx, run.ID)
			if err != nil {
				return compare.Side{}, err
			}
			b.describe(run.Labels, q.notes[run.ID].Warnings)
			b.RunIDs = append(b.RunIDs, run.ID.String())
			l := line{run.Suite, run.Branch, run.Toolchain, run.Machine}
			if first[l] == nil {
				first[l], tracks[l] = run, map[ledger.TrackID]*ledger.Track{}
			}
			for _, r := range results {
				t := q.Ledger.Track(r.Track)
				tracks[l][t.ID] = t
				b.add(t.Track, result.Sample{
					Unit: t.Unit, Better: measures[ledger.MeasureKey{Suite: t.Suite, Measure: t.Measure}].Better,
					Value: r.Value, Spread: r.Spread, HasSpread: r.HasSpread, Repetitions: r.Repetitions,
				})
			}
		}
	}
	b.Note, b.Incomplete = strings.Join(notes, "; "), cmp.Or(b.Incomplete, lags(choices))
	// These go first, since a report passes on only so many.
	b.Warnings = append(doubts, b.Warnings...)
	for l, run := range first {
		sorted := slices.SortedFunc(maps.Values(tracks[l]), func(a, b *ledger.Track) int { return cmp.Compare(a.ID, b.ID) })
		if err := q.loadHistory(ctx, b, sorted, q.earlier(run, change.NoiseRuns)); err != nil {
			return compare.Side{}, err
		}
	}
	return b.Side, nil
}

func (q *search) loadHistory(ctx context.Context, b *builder, tracks []*ledger.Track, runs []*ledger.Run) error {
	if len(runs) == 0 {
		return nil
	}
	span, rank := ledger.Span{From: runs[0].Time, To: runs[0].Time}, map[ledger.RunID]int{}
	for i, run := range runs {
		span, rank[run.ID] = ledger.Span{From: min(span.From, run.Time), To: max(span.To, run.Time)}, i+1
	}
	return q.Ledger.Points(ctx, tracks, span, func(t *ledger.Track, points []ledger.Point) error {
		slices.SortFunc(points, func(a, b ledger.Point) int { return cmp.Compare(rank[a.Run], rank[b.Run]) })
		for _, p := range points {
			if rank[p.Run] > 0 {
				b.remember(t.Track, compare.Point{Run: int64(p.Run), Value: p.Value})
			}
		}
		return nil
	})
}

// earlier returns the runs of the commits before that of run, in its environment, oldest first.
func (q *search) earlier(run *ledger.Run, most int) (runs []*ledger.Run) {
	if ledger.IsPullRequest(run.Branch) {
		return nil // Its pushes are drafts of one change, not a history.
	}
	line := filter(q.runs, func(r *ledger.Run) bool {
		return r.Suite == run.Suite && r.Branch == run.Branch && r.Toolchain == run.Toolchain && r.Machine == run.Machine
	})
	for _, r := range revisions(line, q.Log(run.Suite, run.Branch)) {
		for _, member := range r {
			if member.ID == run.ID {
				return runs[max(len(runs)-most, 0):]
			}
		}
		runs = append(runs, r...)
	}
	return nil
}
