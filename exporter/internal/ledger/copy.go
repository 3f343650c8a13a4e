package ledger

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"maps"
	"slices"
	"time"
)

// A Copy is what is known of a run in a sink. While it has a DueAt, it is a
// job that outlasts the daemon.
type Copy struct {
	// Unverified is set from a write until a read-back finds nothing amiss.
	Unverified bool
	// VerifiedSeq is the journal entry as of which one last did.
	VerifiedSeq int64
	// SettledAt is when the last write can be trusted to show, and to be on disk.
	SettledAt time.Time
	// CheckedAt and DueAt are the times of the last read-back and of the next.
	CheckedAt, DueAt time.Time
	// Tries counts the read-backs in a row that found something amiss.
	Tries int
	// Correcting is set from a delete until all is as it should be.
	Correcting bool

	// Missing and Stale count samples.
	Missing, Stale int
	Reason, Advice string
	// Facts are the series of the facts that it was given.
	Facts SeriesSet
	// Refused are the series whose samples it will not take.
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

// A DueCopy is a run that is to be read back at a time.
type DueCopy struct {
	Run RunID
	At  time.Time
}

// NextDue returns the first read-back that a sink is owed. Its Run is 0 if there is none.
func (l Deliveries) NextDue(ctx context.Context, sink string) (DueCopy, error) {
	return first(ctx, l.readers, func(c *DueCopy) []any { return []any{&c.Run, fromMillis{&c.At}} },
		`SELECT run_id, due_at FROM copies WHERE sink = ? AND due_at != 0 ORDER BY due_at, run_id DESC LIMIT 1`, sink)
}

// LongestUnchecked returns, of the runs that a sink is owed no read-back of,
// the one whose last lies furthest back, or 0.
func (l Deliveries) LongestUnchecked(ctx context.Context, sink string) (RunID, error) {
	return first(ctx, l.readers, oneColumn[RunID],
		`SELECT run_id FROM copies WHERE sink = ? AND due_at = 0 ORDER BY checked_at LIMIT 1`, sink)
}

// recheck has copies read back from ?2 on, or once their last write has settled.
const recheck = `UPDATE copies SET unverified = true, verified_seq = 0, tries = 0, due_at = max(?2, settled_at)`

// RecheckAll has a sink's copy of every run read back. With retry, what it has
// refused counts as missing, and so is sent again.
func (tx *DeliveryTx) RecheckAll(sink string, retry bool) error {
	if err := tx.exec(`INSERT OR IGNORE INTO copies (sink, run_id) SELECT sink, run_id FROM deliveries WHERE sink = ?`, sink); err != nil {
		return err
	}
	return tx.exec(recheck+`, refused = iif(?3, x'', refused) WHERE sink = ?1`, sink, toMillis(tx.now), retry)
}

// RecheckSiblings has a sink's copies read back, from a time on, of the other runs
// that may share a series with d's: those of its runner or only of its commit.
func (tx *DeliveryTx) RecheckSiblings(d *Delivery, sameCommit bool, from time.Time) error {
	r := d.Run
	return tx.exec(recheck+` WHERE sink = ?1 AND run_id IN (SELECT id FROM runs WHERE id != ?3
		AND suite = ?4 AND branch = ?5 AND toolchain = ?6 AND machine = ?7 AND (commit_hash = ?8 OR NOT ?9))`,
		d.sink, toMillis(from), r.ID, r.Suite, r.Branch, r.Toolchain, r.Machine, r.Commit, sameCommit)
}

// A SinkStatus says how far a sink is from the ledger.
type SinkStatus struct {
	// Sent and Verified are its cursors: the journal entries up to them have
	// been sent, and confirmed by read-backs.
	Sent, Verified int64
	// PendingEntries are of PendingRuns.
	PendingEntries, PendingRuns int
	// UnverifiedRuns include the CheckingRuns, on which it is too early to give up.
	UnverifiedRuns, CheckingRuns int
	// These count samples.
	Missing, Stale, Refused int
	// Reason and Advice are about the last run that was found to differ.
	Reason, Advice string
}

// SinkStatus returns the status of a sink. A run is being checked until it has
// been found amiss more than tries times.
func (l Deliveries) SinkStatus(ctx context.Context, sink string, tries int) (SinkStatus, error) {
	// One statement, so that no run is seen between two of its states.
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
