package ledger

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"

	"github.com/benchtail/benchtail/exporter/internal/ledger/checksum"
)

// A backup is recognised by backupMark in the application id field of its SQLite header.
const applicationIDOffset, backupMark = 68, 0x6261636b

// resyncIfRestored forces a resync of every sink if db is a backup that is being
// opened for the first time, since the sinks may hold results newer than the
// backup. Clearing a sink's settings makes [DeliveryTx.RegisterSink] report a
// change.
func resyncIfRestored(ctx context.Context, db *sql.DB) error {
	if id, err := first(ctx, db, oneColumn[int64], `PRAGMA application_id`); id != backupMark {
		return err
	}
	_, err := db.ExecContext(ctx, `UPDATE sinks SET settings = ''; PRAGMA application_id = 0`)
	return err
}

// Backup writes a consistent snapshot of the ledger's file to w, without blocking
// changes. It first verifies every page, while a failure can still be told, and then
// calls begin with the size. It makes no temporary copy, so it needs no room on the
// ledger's disk.
func (l *Ledger) Backup(ctx context.Context, w io.Writer, begin func(size int64)) (err error) {
	defer func() { err = l.report(err) }()
	tx, err := l.beginRead(ctx)
	if errors.Is(err, ErrGone) && !errors.Is(err, errOverwritten) {
		// No reader has the deleted files open, but the writer has, and is idle now. It
		// would lose them if a cancellation closed it.
		ctx = context.WithoutCancel(ctx)
		tx, err = l.writer.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	}
	if err != nil {
		return err
	}
	defer rollback(tx)
	if err := readAllPages(ctx, tx); err != nil {
		return err
	}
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
	for number := uint32(1); rows.Next(); number++ {
		var page []byte
		if err := rows.Scan(&page); err != nil {
			return err
		}
		if number == 1 {
			binary.BigEndian.PutUint32(page[applicationIDOffset:], backupMark)
		}
		checksum.Set(page, number) // Pages from the write-ahead log have none yet.
		if _, err := w.Write(page); err != nil {
			return err
		}
	}
	return rows.Err()
}

// CheckBackup checks all of a file that [Ledger.Backup] wrote. It returns the
// number of runs with results, or an error if the file is not an intact ledger.
func CheckBackup(ctx context.Context, path string) (runs int, err error) {
	// With immutable set, SQLite creates no -wal or -shm file beside it.
	options := "immutable=1"
	// The daemon may be of a release without checksums.
	if present, err := checksum.Present(path); err != nil {
		return 0, err
	} else if present {
		vfs, err := checksum.Register(func(string) {})
		if err != nil {
			return 0, err
		}
		defer vfs.Close()
		options += "&vfs=" + vfs.Name
	}
	db, err := sql.Open("sqlite", dataSourceName(path, options))
	if err != nil {
		return 0, err
	}
	defer func() {
		if isDamage(err) || errors.Is(err, ErrDamaged) {
			err = errors.New(`it is damaged: try again, and run "benchtail doctor" to check the daemon's ledger`)
		}
		err = errors.Join(err, db.Close())
	}()
	if err := check(ctx, db); err != nil {
		return 0, err
	}
	return first(ctx, db, oneColumn[int], `SELECT count(*) FROM runs WHERE results > 0`)
}
