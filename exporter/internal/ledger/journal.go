package ledger

import (
	"context"
	"fmt"
)

const (
	opAdd      = "add"
	opWithdraw = "withdraw"
)

// An entry adds results to a run, or withdraws them. A correction is one of each.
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

func (tx *Tx) journal(op string, p Part, drop DropID, results []Result) error {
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

func (tx *Tx) appendEntry(op string, p Part, drop DropID, results []Result) (err error) {
	tx.changes.head, err = tx.insert(`INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?)`,
		op, p.Run, p.id, drop, toMillis(tx.now), encodeResults(results))
	return err
}

// Journaled reports whether this transaction has added or withdrawn any result.
func (tx *Tx) Journaled() bool { return tx.changes.head != 0 }

// Counts returns how many results this transaction has added, and how many withdrawn.
func (tx *Tx) Counts() (added, withdrawn int) { return tx.added, tx.withdrawn }

// readJournal returns the entries that meet an SQL condition, oldest first.
func readJournal(ctx context.Context, db queryer, where string, args ...any) ([]entry, error) {
	return collect(ctx, db, func(e *entry) []any { return []any{&e.seq, &e.op, &e.drop, &e.results} },
		`SELECT seq, op, drop_id, results FROM journal WHERE `+where+` ORDER BY seq`, args...)
}

// replay returns the results that stand after entries of one run.
func replay(entries []entry) []Result {
	var standing []Result
	for _, e := range entries {
		if e.op == opAdd {
			standing = append(standing, e.results...)
		} else {
			standing = withoutTracks(standing, e.results)
		}
	}
	return sortResults(standing)
}

// TouchedTracks returns, in order of id, the tracks that gained or lost a
// result in the journal entries after one seq and up to another.
func (l *Ledger) TouchedTracks(ctx context.Context, after, upTo int64) ([]*Track, error) {
	const entriesAtOnce = 16 // The whole journal may be larger than memory.
	tracks := l.Tracks()
	touched := make([]bool, len(tracks))
	for ; after < upTo; after += entriesAtOnce {
		entries, err := readJournal(ctx, l.readers, `seq > ? AND seq <= ?`, after, min(after+entriesAtOnce, upTo))
		if err != nil {
			return nil, fmt.Errorf("read the journal: %w", err)
		}
		for _, e := range entries {
			for _, r := range e.results {
				touched[r.Track-1] = true
			}
		}
	}
	var list []*Track
	for i, t := range tracks {
		if touched[i] {
			list = append(list, t)
		}
	}
	return list, nil
}
