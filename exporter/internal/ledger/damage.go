package ledger

import (
	"context"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrDamaged is wrapped by the error of a read or a check that found the ledger's
// file to differ from what was written. From then on, changes are refused with it.
var ErrDamaged = errors.New("the ledger is damaged")

var errDamaged = damaged("stored results cannot be decoded")

func damaged(cause string) error {
	return fmt.Errorf(`%w: %s: stop the daemon, and run "benchtail repair" with its --data and --config`, ErrDamaged, cause)
}

func beyondRepair(cause string) error {
	return fmt.Errorf("%w: %s: only a backup helps: put one in an empty data folder as %s", ErrDamaged, cause, fileName)
}

// isDamage reports whether err is one of the SQLite errors that mean damage.
func isDamage(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	const primaryCode = 0xff
	code := failure.Code()
	return code == sqlite3.SQLITE_IOERR_DATA || code&primaryCode == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
}

// Check reads the whole ledger from its files, and verifies the checksum of every
// page and the structure of every table.
func (l *Ledger) Check(ctx context.Context) error {
	if err := l.refusal(); err != nil {
		return err
	}
	tx, err := l.beginRead(ctx)
	if err != nil {
		return l.report(err)
	}
	defer rollback(tx)
	if err := check(ctx, tx); err != nil {
		return l.report(err)
	}
	return l.refusal() // A page of the write-ahead log may have been corrected on the way.
}

func check(ctx context.Context, db queryer) error {
	if err := readAllPages(ctx, db); err != nil {
		return err
	}
	verdict, err := first(ctx, db, oneColumn[string], `PRAGMA quick_check(1)`)
	if err == nil && verdict != "ok" {
		return damaged(verdict)
	}
	return err
}

// readAllPages empties the connection's cache first, or it would hide damage on the disk.
func readAllPages(ctx context.Context, db queryer) error {
	_, err := first(ctx, db, oneColumn[int64], `PRAGMA shrink_memory; SELECT coalesce(sum(length(data)), 0) FROM sqlite_dbpage`)
	return err
}
