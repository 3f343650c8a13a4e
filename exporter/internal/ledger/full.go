package ledger

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrFull is the cause when a change finds no room. The ledger is as it was,
// and takes changes again as soon as there is some.
var ErrFull = errors.New("the disk of the daemon's data folder is full")

func explainFull(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE:
		return fmt.Errorf("%w: make room there", ErrFull)
	case sqlite3.SQLITE_IOERR_WRITE:
		// SQLite does not tell a quota from any other refusal of a write.
		return fmt.Errorf("%w, past a quota, or failing: %w", ErrFull, err)
	}
	return err
}
