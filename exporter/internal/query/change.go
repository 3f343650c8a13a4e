package query

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A groupKey names the workloads of one group on one runner.
type groupKey struct{ suite, group, toolchain, machine, branch string }

// A change holds a group's summed time in two runs in a row, over the
// workloads that both have.
type change struct {
	base, run     *ledger.Run
	before, after float64
}

// changeReader reads one figure of each change that no later one has matched in
// size. Those are few, yet hold the largest since any given time.
func (e *Engine) changeReader(figure func(change) float64) func(context.Context, *selection) error {
	return func(ctx context.Context, s *selection) error {
		groups, err := e.changes.get(ctx, e.ledger)
		if err != nil {
			return err
		}
		for g, changes := range groups {
			largest := -1.0
			for _, c := range changes {
				size := math.Abs(c.after/c.before - 1)
				if c.run.Time > s.span.To || c.before <= 0 || size <= largest {
					continue
				}
				largest = size
				l := ledger.Series(s.family.Name,
					series.Suite, g.suite, series.Group, g.group, series.Toolchain, g.toolchain, series.Machine, g.machine, series.Branch, g.branch,
					series.RunID, c.run.ID.String(), series.Commit, c.run.Commit, series.BaseCommit, c.base.Commit)
				if err := s.emitState(l, c.run.Time, figure(c)); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// A changeCache spares a scrape from reading all history while it is unchanged.
type changeCache struct {
	mu     sync.Mutex
	head   int64
	groups map[groupKey][]change
}

func (c *changeCache) get(ctx context.Context, l *ledger.Ledger) (map[groupKey][]change, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if head, _ := l.Head(); head != c.head {
		groups, err := sumChanges(ctx, l)
		if err != nil {
			return nil, err
		}
		c.head, c.groups = head, groups
	}
	return c.groups, nil
}

// sumChanges returns all changes of each group, the newest first.
func sumChanges(ctx context.Context, l *ledger.Ledger) (map[groupKey][]change, error) {
	totals := slices.DeleteFunc(slices.Clone(l.Tracks()), func(t *ledger.Track) bool {
		return t.Measure != result.Time || t.Phase != result.TotalPhase
	})
	// A group's tracks mostly have the same runs, so each is looked for where the last was found.
	groups := map[groupKey][]change{}
	err := l.History(ctx, totals, ledger.Always(), func(t *ledger.Track, points []ledger.Point) error {
		g := groupKey{t.Suite, t.Group, t.Toolchain, t.Machine, t.Branch}
		changes, runs, at := groups[g], l.Runs(), 0
		for i, p := range points[1:] {
			for at < len(changes) && changes[at].run.Time < p.Time {
				at++
			}
			if at == len(changes) || changes[at].run.ID != p.Run {
				changes = slices.Insert(changes, at, change{})
			}
			// A workload that skipped a run has an earlier base than its group.
			base, c := points[i], &changes[at]
			if c.base == nil || c.base.Time < base.Time {
				*c = change{base: runs[base.Run-1], run: runs[p.Run-1]}
			}
			if c.base.ID == base.Run {
				c.before, c.after = c.before+base.Value, c.after+p.Value
			}
		}
		groups[g] = changes
		return nil
	})
	for _, changes := range groups {
		slices.Reverse(changes)
	}
	return groups, err
}
