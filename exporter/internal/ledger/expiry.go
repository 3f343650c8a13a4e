package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/series"

	"github.com/benchtail/benchtail/parsers/result"
)

// ExpirePullRequests deletes the results and stored files of the pull-request runs
// that last got a result more than keep ago, and returns the number of those runs.
// A track is deleted with its last run. The labels of the runs are kept, and so
// are the hashes by which duplicates of their files are recognised.
func (l *Ledger) ExpirePullRequests(ctx context.Context, now time.Time, keep time.Duration) (expired int, err error) {
	due := func(run *Run) bool {
		return !run.Expired && IsPullRequest(run.Branch) && now.Sub(run.ArrivedAt) > keep
	}
	for _, run := range l.Runs() {
		if !due(run) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return expired, err
		}
		if err := l.updateDrops(ctx, now, func(tx *DropTx) error {
			if !due(tx.Run(run.ID)) {
				return nil // A shard has arrived since the check above.
			}
			return tx.expire(run.ID)
		}); err != nil {
			return expired, err
		}
		if l.Run(run.ID).Expired {
			expired++
		}
	}
	if err := l.updateDrops(ctx, now, (*DropTx).expireTracks); err != nil {
		return expired, err
	}
	if expired > 0 {
		err = l.checkpoint(ctx) // The file shrinks only then.
	}
	return expired, err
}

// checkpoint moves the write-ahead log's pages to the file, and waits for no reader.
func (l *store) checkpoint(ctx context.Context) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.report(l.files.write(func() error {
		_, err := l.writer.ExecContext(context.WithoutCancel(ctx), `PRAGMA wal_checkpoint(PASSIVE)`)
		return err
	}))
}

func (tx *DropTx) expire(id RunID) error {
	entries, err := readJournal(tx.ctx, tx.db, `run_id = ?`, id)
	if err != nil {
		return err
	}
	run := *tx.Run(id)
	if err := tx.updateChunks(&run, replay(entries), nil); err != nil {
		return err
	}
	run.Results, run.Retracted, run.Expired = 0, 0, true
	if err := tx.putRun(run); err != nil {
		return err
	}

	type link struct {
		part int64
		drop DropID
	}
	links, err := collect(tx.ctx, tx.db, func(l *link) []any { return []any{&l.part, &l.drop} },
		`SELECT part_id, drop_id FROM parts JOIN drop_parts ON part_id = id WHERE run_id = ?`, id)
	if err != nil || len(links) == 0 {
		return err
	}
	// Append before deleting, or SQLite might reuse the sequence number of a deleted entry.
	if err := tx.appendEntry(opWithdraw, Part{id: links[0].part, Run: id}, links[0].drop, nil); err != nil {
		return err
	}
	for _, statement := range []string{
		`DELETE FROM journal WHERE run_id = ? AND seq < (SELECT max(seq) FROM journal)`,
		`DELETE FROM tombstones WHERE run_id = ?`,
		`DELETE FROM retracted_results WHERE part_id IN (SELECT id FROM parts WHERE run_id = ?)`,
		`UPDATE drop_parts SET earlier = NULL WHERE part_id IN (SELECT id FROM parts WHERE run_id = ?)`,
	} {
		if err := tx.exec(statement, id); err != nil {
			return err
		}
	}
	if err := tx.expireProfiles(`run_id = ?1`, id); err != nil {
		return err
	}
	for _, link := range links {
		if err := tx.ExpireDrop(link.drop); err != nil {
			return err
		}
	}
	return tx.vacuum()
}

// expireTracks deletes the tracks and measures of pull requests that no run refers to any more.
func (tx *DropTx) expireTracks() error {
	inUse := map[result.Track]bool{}
	for _, run := range tx.catalog.runs {
		if !run.Expired {
			inUse[run.Runner()] = true
		}
	}
	kept, measures := []*Track{}, map[MeasureKey]Measure{}
	for _, t := range tx.catalog.tracks {
		if !IsPullRequest(t.Branch) || inUse[t.Runner()] {
			key := measureKeyOf(&t.Track)
			kept, measures[key] = append(kept, t), tx.catalog.measures[key]
		} else if err := tx.exec(`DELETE FROM tracks WHERE id = ?`, t.ID); err != nil {
			return err
		}
	}
	if len(kept) == len(tx.catalog.tracks) {
		return nil
	}
	for key := range tx.catalog.measures {
		if _, used := measures[key]; !used {
			if err := tx.exec(`DELETE FROM measures WHERE suite = ? AND pull_request = ? AND measure = ?`, key.Suite, key.PullRequest, key.Measure); err != nil {
				return err
			}
		}
	}
	tx.changes.keptTracks, tx.changes.measures = kept, measures
	return tx.vacuum()
}

// vacuum returns the file's free pages to the file system. The pragma frees one
// page for each row that is read from it, so all rows must be read.
func (tx *DropTx) vacuum() error {
	_, err := collect(tx.ctx, tx.db, func(*struct{}) []any { return nil }, `PRAGMA incremental_vacuum`)
	return err
}

// ExpireDrop discards a drop's files, unless a run that has not expired came from them.
func (tx *DropTx) ExpireDrop(id DropID) error {
	used, err := first(tx.ctx, tx.db, oneColumn[bool], `SELECT true FROM drop_parts JOIN parts ON parts.id = part_id JOIN runs ON runs.id = run_id
		WHERE drop_id = ? AND NOT expired AND results + retracted > 0 LIMIT 1`, id)
	if err != nil || used {
		return err
	}
	if err := tx.discardFiles(id); err != nil {
		return err
	}
	return tx.exec(`UPDATE drops SET expired = 1, warnings = '', source = '{}' WHERE id = ?`, id)
}

// ExpireProfiles deletes the profiles that arrived more than keep ago, and returns their
// number. It spares those on either side of a step that still waits for someone.
func (l *Ledger) ExpireProfiles(ctx context.Context, now time.Time, keep time.Duration) (expired int, err error) {
	due, err := collect(ctx, l.readers, oneColumn[ProfileID], `SELECT id FROM profiles
		WHERE NOT expired AND arrived_at < ? AND run_id NOT IN (SELECT value FROM json_each(?))`, toMillis(now.Add(-keep)), toJSON{l.runsAroundOpenSteps()})
	if len(due) == 0 {
		return 0, err
	}
	// Small transactions keep no result waiting.
	for some := range slices.Chunk(due, 50) {
		if err := ctx.Err(); err != nil {
			return expired, err
		}
		if err := l.updateDrops(ctx, now, func(tx *DropTx) error {
			if err := tx.expireProfiles(`id IN (SELECT value FROM json_each(?1))`, toJSON{some}); err != nil {
				return err
			}
			return tx.vacuum()
		}); err != nil {
			return expired, err
		}
		expired += len(some)
	}
	return expired, l.checkpoint(ctx)
}

// runsAroundOpenSteps returns the runs on either side of the open steps, other than
// improvements, with their reruns: a run that has no profiles borrows those of a rerun.
func (l Findings) runsAroundOpenSteps() []RunID {
	type side struct {
		runner result.Track
		commit string
	}
	ids, sides := []RunID{}, map[side]bool{}
	for _, s := range l.Steps() {
		if s.State == series.StateOpen && s.Verdict != series.VerdictImprovement {
			for _, run := range []*Run{l.Run(s.BaseRun), l.Run(s.Run)} {
				ids, sides[side{run.Runner(), run.Commit}] = append(ids, run.ID), true
			}
		}
	}
	for _, run := range l.Runs() {
		if run.Commit != "" && sides[side{run.Runner(), run.Commit}] {
			ids = append(ids, run.ID)
		}
	}
	return ids
}

// expireProfiles deletes the bytes of the profiles that meet a condition, unless others share them.
func (tx *DropTx) expireProfiles(condition string, arg any) error {
	if err := tx.exec(`DELETE FROM profile_contents WHERE hash IN (SELECT content FROM profiles WHERE NOT expired AND `+condition+`)
		AND hash NOT IN (SELECT content FROM profiles WHERE NOT expired AND NOT (`+condition+`))`, arg); err != nil {
		return err
	}
	return tx.exec(`UPDATE profiles SET expired = 1 WHERE NOT expired AND `+condition, arg)
}
