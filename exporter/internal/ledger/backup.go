package ledger

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"
)

// A backup has backupMark as the application id in its SQLite header.
const applicationIDOffset, backupMark = 68, 0x6261636b

// resyncIfRestored has each sink resynced if db is a backup that has just been put to
// use: they have had all that came after it.
func resyncIfRestored(ctx context.Context, db *sql.DB) error {
	if id, err := first(ctx, db, oneColumn[int64], `PRAGMA application_id`); id != backupMark {
		return err
	}
	_, err := db.ExecContext(ctx, `UPDATE sinks SET settings = ''; PRAGMA application_id = 0`)
	return err
}

// Backup writes the ledger's file as it is at one moment, while changes go on.
// It calls begin with the size first. It needs no room on the ledger's disk.
func (l *Ledger) Backup(ctx context.Context, w io.Writer, begin func(size int64)) error {
	tx, err := l.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer rollback(tx)
	size, err := first(ctx, tx, oneColumn[int64], `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`)
	if err != nil {
		return err
	}
	rows, err := tx.QueryContext(ctx, `SELECT data FROM sqlite_dbpage ORDER BY pgno`)
	if err != nil {
		return err
	}
	defer rows.Close()
	begin(size)
	for first := true; rows.Next(); first = false {
		var page []byte
		if err := rows.Scan(&page); err != nil {
			return err
		}
		if first {
			binary.BigEndian.PutUint32(page[applicationIDOffset:], backupMark)
		}
		if _, err := w.Write(page); err != nil {
			return err
		}
	}
	return rows.Err()
}

// CheckBackup reads all of a file that [Ledger.Backup] wrote, and returns how
// many runs with results it has, or why it is not a sound ledger.
func CheckBackup(ctx context.Context, path string) (runs int, err error) {
	// Opened as immutable, it gets no files beside it.
	db, err := sql.Open("sqlite", dataSourceName(path, "immutable=1"))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := check(ctx, db); err != nil {
		return 0, err
	}
	return first(ctx, db, oneColumn[int], `SELECT count(*) FROM runs WHERE results > 0`)
}
