package ledger

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A RetractionID identifies a retraction.
type RetractionID int64

func (id RetractionID) String() string { return "x" + strconv.FormatInt(int64(id), 10) }

// A Scope limits a retraction to some workloads and measures. An empty list means all.
type Scope struct {
	Workloads []string `json:"workloads,omitempty"`
	Measures  []string `json:"measures,omitempty"`
}

func (s Scope) matches(key result.Key) bool {
	return selector.Selector{
		{Label: series.Workload, Matcher: selector.OneOf(s.Workloads)}, {Label: series.Measure, Matcher: selector.OneOf(s.Measures)},
	}.Track(&result.Track{Key: key})
}

// A Retraction hides results of some runs until they are restored, even if their
// files are rewritten in the meantime.
type Retraction struct {
	ID     RetractionID
	Reason string
	At     time.Time
	Scope
	// Runs are the runs that it applies to, in order of id.
	Runs []RunID
}

// A Change counts the results of one run that were retracted or restored.
type Change struct {
	Run     RunID
	Results int
}

// Active returns the retractions that have not been undone, oldest first.
func (l Retractions) Active(ctx context.Context) ([]Retraction, error) {
	return readRetractions(ctx, l.store.readers)
}

func readRetractions(ctx context.Context, db queryer) ([]Retraction, error) {
	return collect(ctx, db, func(r *Retraction) []any {
		return []any{&r.ID, &r.Reason, fromMillis{&r.At}, fromJSON{&r.Scope}, fromJSON{&r.Runs}}
	}, `SELECT x.id, reason, at, scope, json_group_array(DISTINCT run_id ORDER BY run_id)
		FROM retractions x JOIN tombstones ON retraction_id = x.id JOIN runs ON runs.id = run_id
		WHERE results + retracted > 0 GROUP BY x.id ORDER BY x.id`)
}

// Retract retracts the results in scope of the runs that target names, by a run's
// id or by a commit. If suite is not empty, only its runs count. It may fail with
// a [TargetError].
func (l Retractions) Retract(ctx context.Context, now time.Time, target, suite string, scope Scope, reason string) (r Retraction, changes []Change, err error) {
	err = l.store.updateDrops(ctx, now, func(tx *DropTx) (err error) {
		r, changes, err = tx.retract(target, suite, scope, reason)
		return err
	})
	return r, changes, err
}

func (tx *DropTx) retract(target, suite string, scope Scope, reason string) (Retraction, []Change, error) {
	r := Retraction{Reason: reason, At: tx.now, Scope: scope}
	runs, err := findRuns(tx.catalog.runs, target, suite)
	if err != nil {
		return r, nil, err
	}
	if r.Runs, err = tx.runsInScope(runs, scope, target); err != nil {
		return r, nil, err
	}
	id, err := tx.insert(`INSERT INTO retractions VALUES (NULL, ?, ?, ?)`, reason, toJSON{scope}, toMillis(tx.now))
	if err != nil {
		return r, nil, err
	}
	r.ID = RetractionID(id)
	changes, err := tx.editTombstones(r.Runs, func(run RunID) error { return tx.putTombstone(tombstone{run: run, retraction: r.ID}) })
	return r, changes, err
}

// runsInScope returns the runs that have a result in scope. Each name in the scope
// must match some result, or a misspelt one would go unnoticed.
func (tx *DropTx) runsInScope(runs []RunID, scope Scope, target string) (found []RunID, err error) {
	workloads, measures := map[string]bool{}, map[string]bool{}
	for _, run := range runs {
		results, err := tx.resultsOfOthers(Part{Run: run})
		if err != nil {
			return nil, err
		}
		for _, r := range results {
			if key := tx.track(r.Track).Key; scope.matches(key) {
				workloads[key.Workload], measures[key.Measure] = true, true
				found = append(found, run)
			}
		}
		found = slices.Compact(found)
	}
	if len(found) == 0 && len(scope.Workloads) > 0 && len(scope.Measures) > 0 {
		return nil, TargetError{error: fmt.Errorf("%s has no result with a workload of %q and a measure of %q", target, scope.Workloads, scope.Measures)}
	}
	for _, name := range scope.Workloads {
		if !workloads[name] {
			return nil, TargetError{error: fmt.Errorf("%s has no such result of the workload %q", target, name)}
		}
	}
	for _, name := range scope.Measures {
		if !measures[name] {
			return nil, TargetError{error: fmt.Errorf("%s has no such result of the measure %q", target, name)}
		}
	}
	return found, nil
}

// Restore undoes one retraction, if target is its id, or else all retractions of
// the runs that target names. It returns those retractions, each with the runs
// that it no longer applies to. It may fail with a [TargetError].
func (l Retractions) Restore(ctx context.Context, now time.Time, target, suite string) (undone []Retraction, changes []Change, err error) {
	err = l.store.updateDrops(ctx, now, func(tx *DropTx) (err error) {
		undone, changes, err = tx.restore(target, suite)
		return err
	})
	return undone, changes, err
}

func (tx *DropTx) restore(target, suite string) (undone []Retraction, changes []Change, err error) {
	all, err := readRetractions(tx.ctx, tx.db)
	if err != nil {
		return nil, nil, err
	}
	var runs []RunID
	if i := slices.IndexFunc(all, func(r Retraction) bool { return r.ID.String() == target }); i >= 0 {
		undone, runs = all[i:i+1], all[i].Runs
		// Delete by retraction, since runs that are now empty have tombstones but are not in Runs.
		if err := tx.exec(`DELETE FROM tombstones WHERE retraction_id = ?`, all[i].ID); err != nil {
			return nil, nil, err
		}
	} else if !retractionID.MatchString(target) {
		if runs, err = findRuns(tx.catalog.runs, target, suite); err != nil {
			return nil, nil, err
		}
		for _, r := range all {
			if r.Runs = slices.DeleteFunc(r.Runs, func(run RunID) bool { return !slices.Contains(runs, run) }); len(r.Runs) > 0 {
				undone = append(undone, r)
			}
		}
	}
	if len(undone) == 0 {
		return nil, nil, TargetError{error: fmt.Errorf("%s has no retraction in force: benchtail runs --retracted lists them", target)}
	}
	changes, err = tx.editTombstones(runs, func(run RunID) error {
		for _, r := range undone {
			if err := tx.exec(`DELETE FROM tombstones WHERE run_id = ? AND retraction_id = ?`, run, r.ID); err != nil {
				return err
			}
		}
		return nil
	})
	return undone, changes, err
}

// editTombstones calls edit to change the tombstones of each run, and then updates
// the run's results to match.
func (tx *DropTx) editTombstones(runs []RunID, edit func(RunID) error) (changes []Change, err error) {
	for _, run := range runs {
		before := tx.Run(run).Results
		if err := edit(run); err != nil {
			return nil, err
		}
		if err := tx.applyRetractions(run); err != nil {
			return nil, err
		}
		after := tx.Run(run).Results
		changes = append(changes, Change{run, max(after-before, before-after)})
	}
	return changes, nil
}
