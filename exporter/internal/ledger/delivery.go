package ledger

import (
	"context"
	"slices"
	"time"
)

// A PendingRun has changed since a sink was last given it.
type PendingRun struct {
	Run       RunID
	ChangedAt time.Time
	// HeldUntil is as [Tx.Hold] has set it.
	HeldUntil time.Time
}

// undelivered is the condition on journal entries past the cursor of sink ?1
// that no delivery covers. Runs go out of order when one is still changing.
const undelivered = `seq > coalesce((SELECT seq FROM cursors WHERE sink = ?1), 0)
	AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.sink = ?1 AND d.run_id = journal.run_id AND d.seq >= journal.seq)`

// Pending returns the runs that a sink is owed, in order of their timestamps.
func (l *Ledger) Pending(ctx context.Context, sink string) ([]PendingRun, error) {
	return collect(ctx, l.readers, func(p *PendingRun) []any {
		return []any{&p.Run, fromMillis{&p.ChangedAt}, fromMillis{&p.HeldUntil}}
	}, `
		SELECT run_id, at, held_until FROM (
			SELECT run_id, max(at) AS at FROM journal NOT INDEXED WHERE seq <= ?2 AND `+undelivered+` GROUP BY run_id)
		JOIN runs ON runs.id = run_id ORDER BY runs.time`, sink, l.lastSeq())
}

// Refused returns the runs whose last delivery a sink refused, in order of their timestamps.
func (l *Ledger) Refused(ctx context.Context, sink string) ([]RunID, error) {
	return collect(ctx, l.readers, oneColumn[RunID],
		`SELECT run_id FROM deliveries JOIN runs ON runs.id = run_id WHERE sink = ? AND refused > 0 ORDER BY runs.time`, sink)
}

// lastSeq bounds reads of the journal to entries whose runs and tracks are in the catalog.
func (l *Ledger) lastSeq() int64 {
	head, _ := l.Head()
	return head
}

// A Delivery is what a sink needs in order to hold a run as it now stands.
type Delivery struct {
	Run *Run
	// Missing are the results of tracks that the sink has no sample for.
	Missing []Result
	// Stale counts the results that the sink was given and that no longer stand.
	// Their corrections are not in Missing: a TSDB keeps one value a timestamp.
	Stale int

	sink string
	seq  int64
}

// Delivery compares a run with what a sink has been given of it.
func (l *Ledger) Delivery(ctx context.Context, sink string, run RunID) (*Delivery, error) {
	seq := l.lastSeq()
	entries, err := readJournal(ctx, l.readers, `run_id = ? AND seq <= ?`, run, seq)
	if err != nil {
		return nil, err
	}
	accepted, err := collect(ctx, l.readers, oneColumn[int64],
		`SELECT seq FROM deliveries WHERE sink = ? AND run_id = ? AND reason = '' ORDER BY seq`, sink, run)
	if err != nil {
		return nil, err
	}
	var held []Result
	for _, upTo := range accepted {
		n := slices.IndexFunc(entries, func(e entry) bool { return e.seq > upTo })
		if n < 0 {
			n = len(entries)
		}
		held = union(held, withoutTracks(replay(entries[:n]), held))
	}
	standing := replay(entries)
	return &Delivery{
		Run:     l.Run(run),
		Missing: withoutTracks(standing, held),
		Stale:   len(without(held, standing, sameSeries)),
		sink:    sink,
		seq:     seq,
	}, nil
}

// Delivered records that a sink has taken d or, with a reason, refused it for
// good. It moves the sink's cursor as far as deliveries reach.
func (tx *Tx) Delivered(d *Delivery, reason string) error {
	var refused int
	if reason != "" {
		refused = len(d.Missing)
	}
	if err := tx.exec(`UPDATE deliveries SET stale = 0, refused = 0 WHERE sink = ? AND run_id = ?`, d.sink, d.Run.ID); err != nil {
		return err
	}
	if err := tx.exec(`INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?, ?)`, d.sink, d.Run.ID, d.seq, d.Stale, refused, reason); err != nil {
		return err
	}
	next, err := first(tx.ctx, tx.db, oneColumn[int64], `SELECT seq FROM journal WHERE `+undelivered+` ORDER BY seq LIMIT 1`, d.sink)
	if err != nil {
		return err
	}
	if next == 0 {
		next = tx.catalog.head + 1
	}
	return tx.exec(`INSERT OR REPLACE INTO cursors VALUES (?, ?)`, d.sink, next-1)
}

// A SinkStatus says how far a sink is from the ledger.
type SinkStatus struct {
	// Pending counts journal entries; Refused and Stale count results.
	Pending, Refused, Stale int64
}

// SinkStatus returns the status of a sink.
func (l *Ledger) SinkStatus(ctx context.Context, sink string) (SinkStatus, error) {
	return first(ctx, l.readers, func(s *SinkStatus) []any { return []any{&s.Pending, &s.Refused, &s.Stale} }, `
		SELECT (SELECT count(*) FROM journal WHERE `+undelivered+`), coalesce(sum(refused), 0), coalesce(sum(stale), 0)
		FROM deliveries WHERE sink = ?1`, sink)
}
