package ledger

import (
	"context"
	"fmt"
)

const (
	opAdd      = "add"
	opWithdraw = "withdraw"
	// An opDescribe entry has no results. It tells sinks that a run's labels or
	// warnings have changed.
	opDescribe = "describe"
)

// An entry of the journal adds results to a run, or withdraws them. A changed
// value is a withdrawal followed by an addition.
type entry struct {
	seq     int64
	op      string
	drop    DropID
	results storedResults
}

type storedResults []Result

func (s *storedResults) Scan(src any) (err error) {
	data, ok := src.([]byte)
	if !ok && src != nil {
		return errDamaged
	}
	*s, err = decodeResults(data)
	return err
}

func (tx *DropTx) journal(op string, p Part, drop DropID, results []Result) error {
	if len(results) == 0 {
		return nil
	}
	if op == opAdd {
		tx.added += len(results)
	} else {
		tx.withdrawn += len(results)
	}
	return tx.appendEntry(op, p, drop, results)
}

func (tx *DropTx) appendEntry(op string, p Part, drop DropID, results []Result) (err error) {
	tx.changes.head, err = tx.insert(`INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?)`,
		op, p.Run, p.id, drop, toMillis(tx.now), encodeResults(results))
	return err
}

// Journaled reports whether this transaction has added or withdrawn any result.
func (tx *DropTx) Journaled() bool { return tx.added+tx.withdrawn > 0 }

// journalFacts journals that a run's labels or warnings have changed. It does
// nothing for a run that has never had results.
func (tx *DropTx) journalFacts(run RunID) error {
	type origin struct {
		part int64
		drop DropID
	}
	last, err := first(tx.ctx, tx.db, func(o *origin) []any { return []any{&o.part, &o.drop} },
		`SELECT part_id, drop_id FROM journal WHERE run_id = ? ORDER BY seq DESC LIMIT 1`, run)
	if last.part == 0 {
		return err
	}
	return tx.appendEntry(opDescribe, Part{id: last.part, Run: run}, last.drop, nil)
}

// journalWarnings calls journalFacts for each run of a drop, if warnings differ
// from the drop's stored ones.
func (tx *DropTx) journalWarnings(drop DropID, warnings string) error {
	runs, err := collect(tx.ctx, tx.db, oneColumn[RunID], `
		SELECT DISTINCT run_id FROM drops JOIN drop_parts ON drop_id = drops.id JOIN parts ON parts.id = part_id
		WHERE drops.id = ? AND warnings != ?`, drop, warnings)
	for _, run := range runs {
		if err := tx.journalFacts(run); err != nil {
			return err
		}
	}
	return err
}

// Counts returns how many results this transaction has added, and how many withdrawn.
func (tx *DropTx) Counts() (added, withdrawn int) { return tx.added, tx.withdrawn }

// readJournal returns the entries that meet an SQL condition, oldest first.
func readJournal(ctx context.Context, db queryer, where string, args ...any) ([]entry, error) {
	return collect(ctx, db, func(e *entry) []any { return []any{&e.seq, &e.op, &e.drop, &e.results} },
		`SELECT seq, op, drop_id, results FROM journal WHERE `+where+` ORDER BY seq`, args...)
}

// Measurements returns the live results in a run, with their repetitions.
func (l Results) Measurements(ctx context.Context, run RunID) ([]Result, error) {
	entries, err := readJournal(ctx, l.readers, `run_id = ?`, run)
	return replay(entries), err
}

// replay applies the entries of one run in order, and returns the results left live.
func replay(entries []entry) []Result {
	var live []Result
	for _, e := range entries {
		if e.op == opAdd {
			live = append(live, e.results...)
		} else {
			live = withoutTracks(live, e.results)
		}
	}
	return sortResults(live)
}

// TouchedRuns returns, in order of id, the runs that have a journal entry with a
// sequence number in (after, upTo].
func (l Results) TouchedRuns(ctx context.Context, after, upTo int64) ([]RunID, error) {
	runs, err := collect(ctx, l.readers, oneColumn[RunID], `SELECT DISTINCT run_id FROM journal NOT INDEXED WHERE seq > ? AND seq <= ? ORDER BY 1`, after, upTo)
	if err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	return runs, nil
}

// TouchedTracks returns, in order of id, the tracks that gained or lost a result
// in a journal entry with a sequence number in (after, upTo].
func (l Results) TouchedTracks(ctx context.Context, after, upTo int64) ([]*Track, error) {
	const entriesAtOnce = 16 // The whole journal may be larger than memory.
	tracks := l.Tracks()
	if len(tracks) == 0 {
		return nil, nil
	}
	touched := make([]bool, tracks[len(tracks)-1].ID+1)
	for ; after < upTo; after += entriesAtOnce {
		entries, err := readJournal(ctx, l.readers, `seq > ? AND seq <= ?`, after, min(after+entriesAtOnce, upTo))
		if err != nil {
			return nil, fmt.Errorf("read the journal: %w", err)
		}
		for _, e := range entries {
			for _, r := range e.results {
				touched[r.Track] = true
			}
		}
	}
	var list []*Track
	for _, t := range tracks {
		if touched[t.ID] {
			list = append(list, t)
		}
	}
	return list, nil
}
