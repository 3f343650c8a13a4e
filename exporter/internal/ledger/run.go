package ledger

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/benchtail/benchtail/parsers/result"
)

// A RunID identifies a run.
type RunID int64

func (id RunID) String() string { return "r" + strconv.FormatInt(int64(id), 10) }

// A Run is a set of results that share their labels and one timestamp.
type Run struct {
	ID RunID
	result.Labels
	// Folder is the folder of the run's files. It tells apart runs that have no RunKey.
	Folder string
	// Time is the timestamp of the run's series in Unix milliseconds.
	// No other run of its suite has ever had it.
	Time      int64
	ArrivedAt time.Time
	// Results counts its live results. A run with none is withdrawn.
	Results int
	// Retracted counts its retracted results.
	Retracted int
	// Expired reports that its results and their journal entries have been deleted.
	Expired bool
}

// Empty reports whether the run has no results, not even retracted ones.
func (r *Run) Empty() bool { return r.Results+r.Retracted == 0 }

// Runner returns the labels that a run shares with its tracks, as [Track.Runner] does.
func (r *Run) Runner() result.Track { return r.Track(result.Key{}) }

// IsPullRequest reports whether a branch is that of a pull request.
func IsPullRequest(branch string) bool { return strings.HasPrefix(branch, result.PullRequestPrefix) }

// Runs returns all runs, withdrawn ones too, in order of id.
func (l Results) Runs() []*Run {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.runs
}

// Run returns the run with the given id, which must exist.
func (l Results) Run(id RunID) *Run { return l.Runs()[id-1] }

func (ch *changes) loadRuns(ctx context.Context, db queryer) error {
	runs, err := collect(ctx, db, func(r *Run) []any {
		return []any{
			&r.ID, &r.Suite, &r.Branch, &r.Commit, &r.Toolchain, &r.Machine, &r.RunKey, &r.Folder, &r.Tag, &r.URL, &r.Subject, &r.SharedHardware,
			fromMillis{&r.CommitTime}, fromMillis{&r.RunTime}, &r.Time, fromMillis{&r.ArrivedAt}, &r.Results, &r.Retracted, &r.Expired,
			&r.MergeBase, fromMillis{&r.MergeBaseTime}, &r.Details,
		}
	}, `SELECT id, suite, branch, commit_hash, toolchain, machine, run_key, folder, tag, url, subject, shared,
			commit_time, run_time, time, arrived_at, results, retracted, expired, merge_base, merge_base_time, details FROM runs`)
	for i := range runs {
		ch.runs[runs[i].ID] = &runs[i]
	}
	return err
}

// Run returns a run, with the changes that this transaction has made so far.
func (tx *DropTx) Run(id RunID) *Run {
	if run, ok := tx.changes.runs[id]; ok {
		return run
	}
	return tx.catalog.runs[id-1]
}

// NearestRun looks for a non-empty run with the given labels and folder, whose
// time differs from at by no more than within. It returns the nearest, the last
// added in a tie, or nil. If at is zero, it returns the last added, whatever its
// time.
func (tx *DropTx) NearestRun(l result.Labels, folder string, at time.Time, within time.Duration) (*Run, error) {
	from, to := int64(math.MinInt64), int64(math.MaxInt64)
	if !at.IsZero() {
		from, to = at.Add(-within).UnixMilli(), at.Add(within).UnixMilli()
	}
	id, err := first(tx.ctx, tx.db, oneColumn[RunID], `
		SELECT id FROM runs INDEXED BY runs_by_commit
		WHERE suite = ? AND commit_hash = ? AND time BETWEEN ? AND ? AND results + retracted > 0
			AND branch = ? AND toolchain = ? AND machine = ? AND run_key = ? AND folder = ? AND tag = ?
		ORDER BY CASE ?11 WHEN 0 THEN 0 ELSE abs(time - ?11) END, id DESC LIMIT 1`,
		l.Suite, l.Commit, from, to, l.Branch, l.Toolchain, l.Machine, l.RunKey, folder, l.Tag, toMillis(at))
	if id == 0 {
		return nil, err
	}
	return tx.Run(id), nil
}

// AddRun adds a run with no results yet. Its timestamp is the first millisecond,
// at or after at, that its suite has never used. Even a withdrawn run's is not
// reused, since a TSDB may still hold its samples.
func (tx *DropTx) AddRun(l result.Labels, folder string, at time.Time) (*Run, error) {
	ms, err := first(tx.ctx, tx.db, oneColumn[int64], `
		WITH RECURSIVE tried(time) AS (
			SELECT ?2 UNION ALL
			SELECT runs.time + 1 FROM tried JOIN runs ON runs.suite = ?1 AND runs.time = tried.time)
		SELECT max(time) FROM tried`, l.Suite, at.UnixMilli())
	if err != nil {
		return nil, err
	}
	id, err := tx.insert(`INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0, ?, ?, ?)`,
		l.Suite, l.Branch, l.Commit, l.Toolchain, l.Machine, l.RunKey, folder, l.Tag, l.URL, l.Subject, l.SharedHardware,
		toMillis(l.CommitTime), toMillis(l.RunTime), ms, toMillis(tx.arrival), l.MergeBase, toMillis(l.MergeBaseTime), l.Details)
	if err != nil {
		return nil, err
	}
	l.Shard, l.Warning = "", "" // They are kept with the drop.
	run := &Run{ID: RunID(id), Labels: l, Folder: folder, Time: ms, ArrivedAt: tx.arrival}
	tx.changes.runs[run.ID] = run
	return run, nil
}

// Describe copies from l the URL, subject, merge base, details and shared-hardware flag,
// where the run lacks them.
func (tx *DropTx) Describe(id RunID, l result.Labels) error {
	run := *tx.Run(id)
	run.URL, run.Subject = cmp.Or(run.URL, l.URL), cmp.Or(run.Subject, l.Subject)
	run.Details = cmp.Or(run.Details, l.Details)
	run.SharedHardware = run.SharedHardware || l.SharedHardware
	if run.MergeBase == "" {
		run.MergeBase, run.MergeBaseTime = l.MergeBase, l.MergeBaseTime
	}
	if run == *tx.Run(id) {
		return nil
	}
	tx.changes.runs[id] = &run
	if err := tx.journalFacts(id); err != nil {
		return err
	}
	return tx.exec(`UPDATE runs SET url = ?, subject = ?, shared = ?, merge_base = ?, merge_base_time = ?, details = ? WHERE id = ?`,
		run.URL, run.Subject, run.SharedHardware, run.MergeBase, toMillis(run.MergeBaseTime), run.Details, id)
}

// Hold keeps a drop's runs from being sent to sinks until the given time. The zero
// time releases them.
func (tx *DropTx) Hold(drop DropID, until time.Time) error {
	return tx.exec(`UPDATE runs SET held_until = ?2 WHERE held_until != ?2
		AND id IN (SELECT run_id FROM parts JOIN drop_parts ON part_id = parts.id WHERE drop_id = ?1)`, drop, toMillis(until))
}

// putRun stores the fields of a run that change with its results.
func (tx *DropTx) putRun(run Run) error {
	tx.changes.runs[run.ID] = &run
	return tx.exec(`UPDATE runs SET results = ?, retracted = ?, expired = ?, arrived_at = ? WHERE id = ?`,
		run.Results, run.Retracted, run.Expired, toMillis(run.ArrivedAt), run.ID)
}
