package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"github.com/benchtail/benchtail/exporter/internal/ledger/checksum"
)

// addChecksums rewrites a new ledger, or one from before there were checksums, with
// room for one in each page. The old file stays as it is until the new one is complete.
func addChecksums(ctx context.Context, path string) error {
	source := path
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		source = ":memory:" // So that a crash leaves no empty file.
	} else if err == nil && info.Size() == 0 {
		return beyondRepair("its file is empty (delete it to start a new one)")
	} else if present, err := checksum.Present(path); present || err != nil {
		return err
	}
	converted := path + ".new"
	if err := removeFiles(converted); err != nil {
		return err
	}
	if err := convert(ctx, source, converted); err != nil {
		return errors.Join(err, removeFiles(converted))
	}
	return replace(path, converted)
}

func convert(ctx context.Context, from, to string) error {
	db, err := sql.Open("sqlite", dataSourceName(from, connectionOptions))
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	if err := errors.Join(copyWithRoom(ctx, db, to), db.Close()); err != nil {
		return err
	}
	if err := checksum.SetAll(to); err != nil {
		return err
	}
	// Migrate it now, so that no older benchtail can ever open a file with checksums.
	var s store
	return errors.Join(s.openWriter(ctx, to), s.closeDatabase())
}

func copyWithRoom(ctx context.Context, db *sql.DB, to string) error {
	if _, err := db.ExecContext(ctx, pageSetup); err != nil {
		return err
	}
	if _, _, err := pendingMigrations(ctx, db, migrations); err != nil {
		return err
	}
	// Checksums would vouch for any damage that is there already.
	if verdict, err := first(ctx, db, oneColumn[string], `PRAGMA integrity_check(1)`); isDamage(err) {
		return beyondRepair(err.Error())
	} else if err != nil {
		return err
	} else if verdict != "ok" {
		return beyondRepair(verdict)
	}
	_, err := db.ExecContext(ctx, `VACUUM INTO ?`, dataSourceName(to, "reserve="+strconv.Itoa(checksum.Size)))
	return err
}

// replace moves a closed ledger to path. A write-ahead log that is left means that
// a file is incomplete without it, or that another program has it open.
func replace(path, with string) error {
	for _, wal := range []string{path + walSuffix, with + walSuffix} {
		if _, err := os.Stat(wal); err == nil {
			return fmt.Errorf("%s is still in use: close any other program that has the ledger open, and see that the disk has room", wal)
		}
	}
	if old, err := os.Stat(path); err == nil {
		_ = os.Chmod(with, old.Mode()) // Not every file system has modes.
	}
	return os.Rename(with, path)
}

// removeFiles removes a database with the files that SQLite keeps beside it.
func removeFiles(path string) error {
	for _, suffix := range []string{"", walSuffix, "-shm", "-journal"} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
