package ledger

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"maps"
	"slices"
	"time"
)

// A Copy is what is known about one sink's copy of one run. A non-zero DueAt
// schedules a read-back, which queries the sink and compares it with the ledger.
// The schedule is stored, so it survives a restart.
type Copy struct {
	// Unverified is set by a write, and cleared by a read-back that finds no difference.
	Unverified bool
	// VerifiedSeq is the run's last journal entry at the last such read-back.
	VerifiedSeq int64
	// SettledAt is when the sink should have made the last write visible and durable.
	SettledAt time.Time
	// CheckedAt and DueAt are the times of the last read-back and of the next.
	CheckedAt, DueAt time.Time
	// Tries counts the read-backs in a row that found a difference.
	Tries int
	// Correcting is set by a delete, and cleared once the copy matches the ledger.
	Correcting bool

	// Missing counts the samples that the sink lacks, and Stale those that it should not have.
	Missing, Stale int
	Reason, Advice string
	// Facts are the series about the run as a whole, such as bench_run_info, that the
	// sink was sent.
	Facts SeriesSet
	// Refused are the series whose samples the sink refuses.
	Refused SeriesSet
}

// A SeriesSet holds series by the stable hash of their labels.
type SeriesSet map[uint64]bool

const hashSize = 8

// Value implements [driver.Valuer].
func (s SeriesSet) Value() (driver.Value, error) {
	data := make([]byte, 0, len(s)*hashSize)
	for _, hash := range slices.Sorted(maps.Keys(s)) {
		data = binary.LittleEndian.AppendUint64(data, hash)
	}
	return data, nil
}

// Scan implements [database/sql.Scanner]. It adds to the set.
func (s SeriesSet) Scan(src any) error {
	data, _ := src.([]byte) // An empty blob is nil.
	if len(data)%hashSize != 0 {
		return errDamaged
	}
	for hash := range slices.Chunk(data, hashSize) {
		s[binary.LittleEndian.Uint64(hash)] = true
	}
	return nil
}

func (l Deliveries) copyOf(ctx context.Context, sink string, run RunID) (Copy, error) {
	facts, refused := SeriesSet{}, SeriesSet{}
	c, err := first(ctx, l.readers, func(c *Copy) []any {
		return []any{
			&c.Unverified, &c.VerifiedSeq, fromMillis{&c.SettledAt}, fromMillis{&c.CheckedAt}, fromMillis{&c.DueAt},
			&c.Tries, &c.Correcting, &c.Missing, &c.Stale, &c.Reason, &c.Advice, facts, refused,
		}
	}, `SELECT unverified, verified_seq, settled_at, checked_at, due_at, tries, correcting, missing, stale, reason, advice, facts, refused
		FROM copies WHERE sink = ? AND run_id = ?`, sink, run)
	c.Facts, c.Refused = facts, refused
	return c, err
}

// PutCopy stores d.Copy.
func (tx *DeliveryTx) PutCopy(d *Delivery) error {
	c := &d.Copy
	return tx.exec(`INSERT OR REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, x''), coalesce(?, x''))`,
		d.sink, d.Run.ID, c.Unverified, c.VerifiedSeq, toMillis(c.SettledAt), toMillis(c.CheckedAt), toMillis(c.DueAt),
		c.Tries, c.Correcting, c.Missing, c.Stale, c.Reason, c.Advice, c.Facts, c.Refused)
}

// A DueCopy is a scheduled read-back of a run.
type DueCopy struct {
	Run RunID
	At  time.Time
}

// NextDue returns a sink's earliest scheduled read-back. Its Run is 0 if there is none.
func (l Deliveries) NextDue(ctx context.Context, sink string) (DueCopy, error) {
	return first(ctx, l.readers, func(c *DueCopy) []any { return []any{&c.Run, fromMillis{&c.At}} },
		`SELECT run_id, due_at FROM copies WHERE sink = ? AND due_at != 0 ORDER BY due_at, run_id DESC LIMIT 1`, sink)
}

// LongestUnchecked returns the run that was read back from a sink longest ago,
// among those with no read-back scheduled. It returns 0 if there is none.
func (l Deliveries) LongestUnchecked(ctx context.Context, sink string) (RunID, error) {
	return first(ctx, l.readers, oneColumn[RunID],
		`SELECT run_id FROM copies WHERE sink = ? AND due_at = 0 ORDER BY checked_at LIMIT 1`, sink)
}

// recheck schedules read-backs for time ?2, or for when the last write has settled
// if that is later.
const recheck = `UPDATE copies SET unverified = true, verified_seq = 0, tries = 0, due_at = max(?2, settled_at)`

// RecheckAll schedules a read-back of every run that a sink has a delivery of.
// With retry, samples that it has refused count as missing, and so are sent again.
func (tx *DeliveryTx) RecheckAll(sink string, retry bool) error {
	if err := tx.exec(`INSERT OR IGNORE INTO copies (sink, run_id) SELECT sink, run_id FROM deliveries WHERE sink = ?`, sink); err != nil {
		return err
	}
	return tx.exec(recheck+`, refused = iif(?3, x'', refused) WHERE sink = ?1`, sink, toMillis(tx.now), retry)
}

// RecheckSiblings schedules read-backs, no earlier than from, of the other runs
// that may share a series with d's run: those with its suite, branch, toolchain
// and machine and, if sameCommit is set, its commit.
func (tx *DeliveryTx) RecheckSiblings(d *Delivery, sameCommit bool, from time.Time) error {
	r := d.Run
	return tx.exec(recheck+` WHERE sink = ?1 AND run_id IN (SELECT id FROM runs WHERE id != ?3
		AND suite = ?4 AND branch = ?5 AND toolchain = ?6 AND machine = ?7 AND (commit_hash = ?8 OR NOT ?9))`,
		d.sink, toMillis(from), r.ID, r.Suite, r.Branch, r.Toolchain, r.Machine, r.Commit, sameCommit)
}

// A SinkStatus says how far a sink is behind the ledger, and how it differs.
type SinkStatus struct {
	// Sent and Verified are cursors into the journal. All entries up to Sent have been
	// sent, and all up to Verified have been confirmed by read-backs.
	Sent, Verified int64
	// PendingEntries counts the journal entries still to be sent, and PendingRuns their runs.
	PendingEntries, PendingRuns int
	// UnverifiedRuns counts the runs that no read-back has confirmed. CheckingRuns
	// counts those among them that it is too early to give up on.
	UnverifiedRuns, CheckingRuns int
	// These count samples.
	Missing, Stale, Refused int
	// Reason and Advice are about the last run that was found to differ.
	Reason, Advice string
}

// SinkStatus returns the status of a sink. A run counts as being checked until
// more than tries read-backs in a row have found a difference.
func (l Deliveries) SinkStatus(ctx context.Context, sink string, tries int) (SinkStatus, error) {
	// Use one statement, so that all counts come from the same snapshot.
	s, err := first(ctx, l.readers, func(s *SinkStatus) []any {
		return []any{
			&s.Sent, &s.Verified, &s.PendingEntries, &s.PendingRuns, &s.UnverifiedRuns, &s.CheckingRuns,
			&s.Missing, &s.Stale, &s.Refused, &s.Reason, &s.Advice,
		}
	}, `
		SELECT sent, coalesce(verified, sent), entries, pending, unverified, checking, missing, stale, refused, coalesce(reason, ''), coalesce(advice, '')
		FROM (SELECT coalesce(max(seq), 0) AS sent FROM sinks WHERE sink = ?1),
			(SELECT count(*) AS entries, count(DISTINCT run_id) AS pending FROM journal NOT INDEXED WHERE `+undelivered+`),
			(SELECT min((SELECT min(seq) - 1 FROM journal WHERE run_id = copies.run_id AND seq > verified_seq)) AS verified
				FROM copies WHERE sink = ?1 AND (unverified OR length(refused) > 0)),
			(SELECT count(*) FILTER (WHERE unverified) AS unverified, count(*) FILTER (WHERE due_at != 0 AND tries <= ?2) AS checking,
				coalesce(sum(missing), 0) AS missing, coalesce(sum(stale), 0) AS stale, coalesce(sum(length(refused)), 0) / ?3 AS refused
				FROM copies WHERE sink = ?1)
		LEFT JOIN (SELECT reason, advice FROM copies WHERE sink = ?1 AND reason != '' ORDER BY advice != '' DESC, checked_at DESC LIMIT 1)`,
		sink, tries, hashSize)
	s.Verified = min(s.Verified, s.Sent)
	return s, err
}
