package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/benchtail/benchtail/parsers/result"
)

// A StoredDrop holds everything needed to parse a drop again.
type StoredDrop struct {
	ID        DropID
	Path      string
	Source    Source
	Given     result.Labels
	ArrivedAt time.Time
	// Files has its bytes, under Source.Name, and those of its sidecars.
	Files map[string][]byte
}

// reparsable is an SQL condition that selects the drops after ?1 that results
// still come from, in suite ?2 or, if that is empty, in any suite. A replaced drop
// can be one of them, since a rewrite may have replaced only some of its runs.
const reparsable = `id > ?1 AND NOT expired AND replaced_by != id AND (replaced_by = 0 AND ?2 = '' OR EXISTS (
	SELECT 1 FROM drop_parts own JOIN parts ON parts.id = own.part_id JOIN runs ON runs.id = run_id
	WHERE own.drop_id = drops.id AND ?2 IN ('', suite) AND NOT EXISTS (
		SELECT 1 FROM drop_parts later JOIN drops d ON d.id = later.drop_id
		WHERE later.part_id = own.part_id AND d.id > drops.id AND d.replaced_by != d.id)))`

// DropsAfter counts the drops that [Drops.NextDrop] has yet to return.
func (l Drops) DropsAfter(ctx context.Context, after DropID, suite string) (int, error) {
	return first(ctx, l.readers, oneColumn[int], `SELECT count(*) FROM drops WHERE `+reparsable, after, suite)
}

// NextDrop returns the first drop with an id above after that results still come
// from, or nil. If suite is not empty, the drop must have results in that suite.
func (l Drops) NextDrop(ctx context.Context, after DropID, suite string) (_ *StoredDrop, err error) {
	defer func() { err = l.report(err) }()
	// Use one transaction, since an append in between would delete the drop's old content.
	tx, err := l.beginRead(ctx)
	if err != nil {
		return nil, err
	}
	defer rollback(tx)
	d, err := first(ctx, tx, func(d *StoredDrop) []any {
		return []any{&d.ID, &d.Path, fromJSON{&d.Source}, fromJSON{&d.Given}, fromMillis{&d.ArrivedAt}}
	}, `SELECT id, path, source, given, arrived_at FROM drops WHERE `+reparsable+` ORDER BY id LIMIT 1`, after, suite)
	if d.ID == 0 {
		return nil, err
	}
	type file struct {
		name       string
		compressed []byte
	}
	files, err := collect(ctx, tx, func(f *file) []any { return []any{&f.name, &f.compressed} }, `
		SELECT path, data FROM sidecars JOIN contents ON hash = content WHERE drop_id = ?1
		UNION ALL SELECT ?2, data FROM drops JOIN contents ON hash = content WHERE id = ?1`, d.ID, d.Source.Name)
	if err != nil {
		return nil, err
	}
	d.Files = map[string][]byte{}
	for _, f := range files {
		if d.Files[f.name], err = zstd.DecodeTo(nil, f.compressed); err != nil {
			return nil, damaged(fmt.Sprintf("the stored %s: %v", f.name, err))
		}
	}
	return &d, nil
}

// A ReparseState says how a drop that has just been parsed again compares with the stored one.
type ReparseState struct {
	// SameBytes reports that the stored drop still has the bytes that were parsed: it
	// has not grown, expired or been undone in the meantime.
	SameBytes bool
	// SameIdentity reports that the new parse gives the same [Drop.Identity].
	SameIdentity bool
	Replaced     bool
}

// CompareWithStored compares d, a new parse of a stored drop, with what is stored.
// It also sets d.Previous.
func (tx *DropTx) CompareWithStored(d *Drop) (ReparseState, error) {
	return first(tx.ctx, tx.db, func(r *ReparseState) []any { return []any{&r.SameBytes, &r.SameIdentity, &r.Replaced, &d.Previous} },
		`SELECT content = ? AND NOT expired AND replaced_by != id, identity = ?, replaced_by != 0, previous FROM drops WHERE id = ?`,
		d.Content.Hash[:], d.Identity[:], d.ID)
}

// MarkDuplicateRun records, in the column echoes, that a drop contains a run that
// another file has given already.
func (tx *DropTx) MarkDuplicateRun(id DropID) error {
	return tx.exec(`UPDATE drops SET echoes = 1 WHERE id = ? AND NOT echoes`, id)
}

// IsDuplicateRun reports whether a drop's run with labels l may be one that was
// skipped because another file had given it. It compares only commit and run time,
// since the reparse may be changing the other labels.
func (tx *DropTx) IsDuplicateRun(id DropID, l result.Labels) (bool, error) {
	return first(tx.ctx, tx.db, oneColumn[bool], `SELECT true FROM drops WHERE id = ?1 AND echoes AND EXISTS (
		SELECT 1 FROM parts JOIN runs ON runs.id = run_id WHERE commit_hash = ?2 AND parts.run_time = ?3
			AND parts.id NOT IN (SELECT part_id FROM drop_parts WHERE drop_id = ?1))`, id, l.Commit, toMillis(l.RunTime))
}

// SetArrival sets the arrival time of the results that this transaction adds from now on.
func (tx *DropTx) SetArrival(arrival time.Time) { tx.arrival = arrival }

// SetRunTime changes a part's run time.
func (tx *DropTx) SetRunTime(p Part, runTime time.Time) error {
	return tx.exec(`UPDATE parts SET run_time = ?1 WHERE id = ?2 AND run_time != ?1`, toMillis(runTime), p.id)
}
