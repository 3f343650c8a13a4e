package ledger

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrDamaged is wrapped by the error of a read or a check that found the ledger's
// file to differ from what was written. From then on, changes are refused with it.
var ErrDamaged = errors.New("the ledger is damaged")

const damageAdvice = "stop the daemon, and start it on a backup in an empty data folder"

var errDamaged = damaged("stored results cannot be decoded")

func damaged(cause string) error { return fmt.Errorf("%w: %s: %s", ErrDamaged, cause, damageAdvice) }

// explainDamage wraps [ErrDamaged] around the SQLite errors that mean damage.
func explainDamage(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	const primaryCode = 0xff
	if code := failure.Code() & primaryCode; code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB {
		return damaged(failure.Error())
	}
	return err
}
