package ledger

import (
	"context"
	"slices"
	"time"
)

// The outcomes of a delivery.
const (
	// tried is recorded before anything is sent, since a crash may leave any part of
	// the run in the sink.
	tried = "tried"
	// taken means that the sink has answered for the whole run.
	taken = "taken"
	// skipped means that the run is not meant for the sink.
	skipped = "skipped"
)

// A PendingRun is a run that has changed since it was last sent to a sink.
type PendingRun struct {
	Run       RunID
	ChangedAt time.Time
	// HeldUntil is the time before which it must not be sent: see [DropTx.Hold].
	HeldUntil time.Time
}

// undelivered is an SQL condition that selects the journal entries still to be
// sent to sink ?1. The cursor alone cannot tell: a run that is still changing is
// held back while later ones are sent, so an entry past the cursor may be
// delivered already.
const undelivered = `seq > coalesce((SELECT seq FROM sinks WHERE sink = ?1), 0) AND NOT EXISTS (
	SELECT 1 FROM deliveries d WHERE d.sink = ?1 AND d.run_id = journal.run_id AND d.seq >= journal.seq AND outcome != 'tried')`

// RegisterSink adds a sink if it is new, and records the settings that decide what
// it is sent. It reports whether the sink had different settings before.
func (tx *DeliveryTx) RegisterSink(sink, settings string) (changed bool, err error) {
	if changed, err = first(tx.ctx, tx.db, oneColumn[bool], `SELECT settings != ? FROM sinks WHERE sink = ?`, settings, sink); err != nil {
		return false, err
	}
	return changed, tx.exec(`INSERT INTO sinks VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET settings = ?2`, sink, settings)
}

// Pending returns the runs that are still to be sent to a sink, in order of timestamp.
func (l Deliveries) Pending(ctx context.Context, sink string) ([]PendingRun, error) {
	return collect(ctx, l.readers, func(p *PendingRun) []any {
		return []any{&p.Run, fromMillis{&p.ChangedAt}, fromMillis{&p.HeldUntil}}
	}, `
		SELECT run_id, at, held_until FROM (
			SELECT run_id, max(at) AS at FROM journal NOT INDEXED WHERE seq <= ?2 AND `+undelivered+` GROUP BY run_id)
		JOIN runs ON runs.id = run_id ORDER BY runs.time`, sink, l.lastSeq())
}

// lastSeq returns the last journal entry that the catalog knows. Reads stop there,
// so that every run and track that they find can be looked up.
func (l Results) lastSeq() int64 {
	head, _ := l.Head()
	return head
}

// A Delivery is the current state of a run, together with what one sink has been sent of it.
type Delivery struct {
	Run *Run
	// Seq is the run's last journal entry, and Pending reports that it is still to be sent.
	Seq     int64
	Pending bool

	Results []Result
	// Warnings are those of the run's drops.
	Warnings []string
	// Earlier lists the versions of the run that were sent, oldest first.
	Earlier []SentVersion
	Copy    Copy

	sink    string
	entries []entry
}

// A SentVersion is a run as it was when it was sent to a sink.
type SentVersion struct {
	Seq     int64
	Results []Result
	// Accepted is false if the sink may have received only a part of it, or nothing.
	Accepted bool
}

// Delivery returns a run, and what a sink has been sent of it.
func (l Deliveries) Delivery(ctx context.Context, sink string, run RunID) (*Delivery, error) {
	head := l.lastSeq()
	d := &Delivery{Run: l.Run(run), Pending: true, sink: sink}
	var err error
	if d.entries, err = readJournal(ctx, l.readers, `run_id = ? AND seq <= ?`, run, head); err != nil {
		return nil, err
	}
	if len(d.entries) > 0 {
		d.Seq = d.entries[len(d.entries)-1].seq
	}
	if d.Results = replay(d.entries); len(d.Results) > 0 {
		if d.Warnings, err = l.warnings(ctx, run); err != nil {
			return nil, err
		}
	}
	if d.Copy, err = l.copyOf(ctx, sink, run); err != nil {
		return nil, err
	}

	type row struct {
		seq     int64
		outcome string
	}
	rows, err := collect(ctx, l.readers, func(r *row) []any { return []any{&r.seq, &r.outcome} },
		`SELECT seq, outcome FROM deliveries WHERE sink = ? AND run_id = ? ORDER BY seq`, sink, run)
	for _, r := range rows {
		d.Pending = d.Pending && (r.seq < d.Seq || r.outcome == tried)
		if r.outcome != skipped {
			upTo := slices.DeleteFunc(slices.Clone(d.entries), func(e entry) bool { return e.seq > r.seq })
			d.Earlier = append(d.Earlier, SentVersion{r.seq, replay(upTo), r.outcome == taken})
		}
	}
	return d, err
}

// EverHeld returns every result that the run has had, withdrawn ones too.
func (d *Delivery) EverHeld() (results []Result) {
	for _, e := range d.entries {
		if e.op == opAdd {
			results = append(results, e.results...)
		}
	}
	return results
}

// RecordAttempt records that d is about to be sent.
func (tx *DeliveryTx) RecordAttempt(d *Delivery) error {
	return tx.exec(`INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?, ?)`, d.sink, d.Run.ID, d.Seq, tried)
}

// ForgetAttempt undoes [DeliveryTx.RecordAttempt], when nothing of d has reached the sink.
func (tx *DeliveryTx) ForgetAttempt(d *Delivery) error {
	return tx.exec(`DELETE FROM deliveries WHERE sink = ? AND run_id = ? AND seq = ? AND outcome = ?`, d.sink, d.Run.ID, d.Seq, tried)
}

// Delivered records that the sink has answered for all of d, and stores d.Copy.
func (tx *DeliveryTx) Delivered(d *Delivery) error {
	if err := tx.PutCopy(d); err != nil {
		return err
	}
	return tx.advance(d, taken)
}

// Skip records that d is not meant for the sink.
func (tx *DeliveryTx) Skip(d *Delivery) error {
	if err := tx.exec(`DELETE FROM copies WHERE sink = ? AND run_id = ?`, d.sink, d.Run.ID); err != nil || !d.Pending {
		return err
	}
	return tx.advance(d, skipped)
}

// Verified records that the sink holds exactly d, and forgets the versions sent before.
func (tx *DeliveryTx) Verified(d *Delivery) error {
	if err := tx.exec(`DELETE FROM deliveries WHERE sink = ? AND run_id = ?`, d.sink, d.Run.ID); err != nil {
		return err
	}
	return tx.Delivered(d)
}

// advance records an outcome, and moves the sink's cursor up to the first undelivered entry.
func (tx *DeliveryTx) advance(d *Delivery, outcome string) error {
	if err := tx.exec(`INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?)`, d.sink, d.Run.ID, d.Seq, outcome); err != nil {
		return err
	}
	next, err := first(tx.ctx, tx.db, oneColumn[int64], `SELECT seq FROM journal WHERE `+undelivered+` ORDER BY seq LIMIT 1`, d.sink)
	if err != nil {
		return err
	}
	if next == 0 {
		next = tx.catalog.head + 1
	}
	return tx.exec(`UPDATE sinks SET seq = ? WHERE sink = ?`, next-1, d.sink)
}

// Rewind marks every run as still to be sent to a sink. Unless wiped is set, it
// remembers what was sent before, since the sink may still hold that.
func (tx *DeliveryTx) Rewind(sink string, wiped bool) error {
	for _, statement := range []string{
		`DELETE FROM deliveries WHERE sink = ?1 AND (?2 OR outcome = 'skipped')`,
		`UPDATE deliveries SET outcome = 'tried' WHERE sink = ?1 AND NOT ?2`,
		`DELETE FROM copies WHERE sink = ?1 AND ?2`,
		`UPDATE copies SET refused = x'', reason = '', advice = '' WHERE sink = ?1 AND NOT ?2`,
	} {
		if err := tx.exec(statement, sink, wiped); err != nil {
			return err
		}
	}
	return tx.exec(`UPDATE sinks SET seq = 0 WHERE sink = ?`, sink)
}
