package ledger

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrFull is wrapped by the error of a change that found no disk space. The ledger
// is left unchanged, and accepts changes again as soon as there is space.
var ErrFull = errors.New("the disk of the daemon's data folder is full")

// explainFull wraps [ErrFull] around the SQLite errors that may mean a full disk.
func explainFull(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok || errors.Is(err, ErrFull) {
		return err
	}
	switch failure.Code() {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE:
		return fmt.Errorf("%w: make room there", ErrFull)
	case sqlite3.SQLITE_IOERR_WRITE:
		// SQLite reports an exceeded quota like any other failed write.
		return fmt.Errorf("%w, past a quota, or failing: %w", ErrFull, err)
	}
	return err
}
