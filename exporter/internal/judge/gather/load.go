package gather

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/judge/functions"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// load reads the results of the chosen revisions, and their histories.
func (q *search) load(ctx context.Context, name string, choices []choice) (compare.Side, error) {
	type sibling struct {
		result.Key
		suite, branch string
		history.Environment
	}
	var (
		b               = newBuilder(name, q.Config)
		notes, warnings []string
		first           = map[ledger.TrackID]*ledger.Run{} // that gave each track
		pooled          = map[sibling]*ledger.Track{}
	)
	for _, c := range choices {
		notes, warnings, b.Incomplete = with(notes, c.note), with(warnings, c.warning), cmp.Or(b.Incomplete, q.lacks(c.revision))
		if run := c.revision[0]; q.view.Removed(run.ID) {
			warnings = with(warnings, fmt.Sprintf("%s is no longer on %s", display.Commit(run.Commit), run.Branch))
		}
		for _, run := range c.revision {
			results, err := q.Ledger.Measurements(ctx, run.ID)
			if err != nil {
				return compare.Side{}, err
			}
			profiles, err := functions.List(ctx, q.Ledger.Results, run)
			if err != nil {
				return compare.Side{}, err
			}
			b.Profiles = append(b.Profiles, profiles...)
			b.describe(run.Labels, q.notes[run.ID].Warnings)
			b.RunIDs = append(b.RunIDs, run.ID.String())
			for _, r := range results {
				t := q.Ledger.Track(r.Track)
				if t == nil {
					continue
				}
				// Reruns on the machines of a pool are reruns all the same.
				key := sibling{t.Key, t.Suite, t.Branch, q.view.EnvironmentOf(t)}
				pooled[key] = cmp.Or(pooled[key], t)
				t = pooled[key]
				first[t.ID] = cmp.Or(first[t.ID], run)
				series := b.add(t.Track, result.Sample{
					Unit: t.Unit, Better: q.Ledger.MeasureOf(t).Better,
					Value: r.Value, Spread: r.Spread, HasSpread: r.HasSpread, Repetitions: r.Repetitions,
				}, q.machineOf(run))
				series.Muted = q.Ledger.MuteOf(&t.Track, time.Now()) != nil
			}
		}
	}
	b.Note, b.Incomplete = strings.Join(notes, "; "), cmp.Or(b.Incomplete, lags(choices))
	// These go first, since a report passes on only so many.
	b.Warnings = append(warnings, b.Warnings...)
	err := q.loadHistories(ctx, b, first)
	return b.Side, err
}

// machineOf returns the name of a run's machine, or nothing if that changes with every run.
func (q *search) machineOf(run *ledger.Run) string {
	if e := q.view.Environment(&run.Labels); !e.IsPool() {
		return e.Machine()
	}
	return run.Machine
}

// ownRuns is how many earlier runs in a track's own environment are history enough.
// With fewer, those of the environments that it continues count too.
const ownRuns = 10

// loadHistories gives each track the results of the commits before that of its run.
func (q *search) loadHistories(ctx context.Context, b *builder, runs map[ledger.TrackID]*ledger.Run) error {
	type commit struct {
		branch      *history.Branch
		rank        int
		environment history.Environment
	}
	tracks := map[commit][]*ledger.Track{}
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		// The pushes of a pull request are drafts of one change, not a history.
		if branch := q.view.BranchOf(runs[id]); !ledger.IsPullRequest(branch.Name) && branch.Rank(runs[id].ID) != history.LeftOut {
			c := commit{branch, branch.Rank(runs[id].ID), q.view.Environment(&runs[id].Labels)}
			tracks[c] = append(tracks[c], q.Ledger.Track(id))
		}
	}
	remembered := map[result.Track]bool{} // One commit may have been measured on several branches.
	for _, c := range slices.SortedFunc(maps.Keys(tracks), func(a, b commit) int { return cmp.Compare(tracks[a][0].ID, tracks[b][0].ID) }) {
		window := c.branch.WindowBefore(c.rank, c.environment, change.NoiseRuns)
		if err := c.branch.Read(ctx, tracks[c], window, func(s *history.Series) error {
			earlier := s.Points[:history.Index(s.Points, c.rank)]
			for _, t := range s.Tracks {
				key := t.Track
				if key.Branch = ""; runs[t.ID] == nil || q.view.EnvironmentOf(t) != c.environment || remembered[key] {
					continue
				}
				remembered[key] = true
				points := slices.DeleteFunc(slices.Clone(earlier), func(p history.Point) bool { return p.Environment != s.EnvironmentOf(t.ID) })
				if len(points) < ownRuns {
					points = earlier
				}
				for _, p := range points[max(len(points)-change.NoiseRuns, 0):] {
					point := compare.Point{Run: int64(p.Run), Value: p.Value}
					if p.Machine > 0 {
						point.Machine = q.Ledger.Run(p.Run).Machine
					}
					b.remember(t.Track, point)
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
