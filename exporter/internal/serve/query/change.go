package query

import (
	"context"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A groupKey names the workloads of one group on one runner.
type groupKey struct {
	runner result.Track
	group  string
}

// A change holds a group's summed time in two runs in a row, over the
// workloads that both have.
type change struct {
	base, run     *ledger.Run
	before, after float64
}

// changeReader returns a reader with a series for each change that is larger than
// all later ones. There are few of those, yet they include the largest change
// since any given time.
func (e *Engine) changeReader(value func(change) float64) func(context.Context, *selection) error {
	return func(ctx context.Context, s *selection) error {
		view := e.history.View()
		groups, err := e.changes.get(ctx, e.ledger, view)
		if err != nil {
			return err
		}
		for g, changes := range groups {
			largest := -1.0
			for _, c := range slices.Backward(changes) {
				size := math.Abs(c.after/c.before - 1)
				if c.run.Time > s.span.To || c.before <= 0 || size <= largest {
					continue
				}
				largest = size
				l := projection.Series(s.family.Name,
					series.Suite, g.runner.Suite, series.Group, g.group, series.Toolchain, g.runner.Toolchain, series.Machine, g.runner.Machine, series.Branch, g.runner.Branch,
					series.RunID, c.run.ID.String(), series.Commit, c.run.Commit, series.BaseCommit, c.base.Commit)
				if err := s.emitUntil(l, []ledger.Point{{Time: c.run.Time, Value: value(c)}}, view.BranchOf(c.run).End()); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// A changeCache saves a scrape from reading all history. A new or changed run
// affects only the changes of its own runner from its own time on, so only those
// are recomputed.
type changeCache struct {
	mu   sync.Mutex
	head int64
	view *history.View
	// groups has each group's changes, oldest first. Callers keep the map and its
	// slices, so they are replaced and never modified.
	groups map[groupKey][]change
}

func (c *changeCache) get(ctx context.Context, l ledger.Findings, view *history.View) (map[groupKey][]change, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	head, _ := l.Head()
	if head == c.head && view == c.view {
		return c.groups, nil
	}
	touched, err := l.TouchedRuns(ctx, c.head, head)
	if err != nil {
		return nil, err
	}
	// A run also counts as touched if the last view lacked it, or if
	// [history.View.Advances] has changed for it.
	for i, run := range view.Runs() {
		if c.view != nil && (i >= len(c.view.Runs()) || c.view.Advances(run.ID) != view.Advances(run.ID)) {
			touched = append(touched, run.ID)
		}
	}
	since := map[result.Track]int64{}
	for _, id := range touched {
		run := l.Run(id)
		if earliest, ok := since[run.Runner()]; !ok || run.Time < earliest {
			since[run.Runner()] = run.Time
		}
	}

	groups := make(map[groupKey][]change, len(c.groups))
	for g, changes := range c.groups {
		if from, ok := since[g.runner]; ok {
			changes = changes[:sort.Search(len(changes), func(i int) bool { return changes[i].run.Time >= from })]
		}
		if len(changes) > 0 {
			groups[g] = slices.Clip(changes)
		}
	}
	totals := map[result.Track][]*ledger.Track{}
	for _, t := range l.Tracks() {
		r := t.Runner()
		if _, ok := since[r]; ok && t.Measure == result.Time && t.Phase == result.TotalPhase {
			totals[r] = append(totals[r], t)
		}
	}
	for r, tracks := range totals {
		later, err := sumChanges(ctx, view, tracks, since[r])
		if err != nil {
			return nil, err
		}
		for group, changes := range later {
			groups[groupKey{r, group}] = append(groups[groupKey{r, group}], changes...)
		}
	}
	c.head, c.view, c.groups = head, view, groups
	return groups, nil
}

// sumChanges returns, by group, the changes of one runner's tracks from a time on, the oldest first.
func sumChanges(ctx context.Context, view *history.View, tracks []*ledger.Track, from int64) (map[string][]change, error) {
	groups := map[string][]change{}
	err := view.Newest(ctx, tracks, ledger.Span{From: from - 1, To: math.MaxInt64}, false, func(t *ledger.Track, points []ledger.Point) error {
		// A track's points are in order of time, like the changes, so each search resumes
		// where the last one ended.
		changes, runs, at := groups[t.Group], view.Runs(), 0
		for i, p := range points[1:] {
			if p.Time < from || int(max(p.Run, points[i].Run)) > len(runs) {
				continue // It is in the cache, or is newer than the view and will be summed next time.
			}
			for at < len(changes) && changes[at].run.Time < p.Time {
				at++
			}
			if at == len(changes) || changes[at].run.ID != p.Run {
				changes = slices.Insert(changes, at, change{})
			}
			// A workload that skipped a run has an earlier base than its group, and is left
			// out of the sums.
			base, c := points[i], &changes[at]
			if c.base == nil || c.base.Time < base.Time {
				*c = change{base: runs[base.Run-1], run: runs[p.Run-1]}
			}
			if c.base.ID == base.Run {
				c.before, c.after = c.before+base.Value, c.after+p.Value
			}
		}
		groups[t.Group] = changes
		return nil
	})
	return groups, err
}
