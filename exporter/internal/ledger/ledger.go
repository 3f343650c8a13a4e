// Package ledger stores drops, results and steps in one SQLite file.
//
// The journal is the record of results: an append-only list of additions and
// withdrawals, into which each sink keeps a cursor. Chunks hold the same
// results laid out for queries, and change in the same transaction. Labels of
// tracks and runs, and the steps, are also held in memory; results never are.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // The database/sql driver.
)

const (
	fileName = "ledger.db"
	lockName = "lock"

	// A full chunk must fit within a quarter of a page, or SQLite spills it.
	// The page size, and vacuuming for expiry, can be set only before the journal mode is.
	writerSetup = `PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`
	// FULL makes a commit survive a power cut, not just a crash.
	connectionOptions = "_pragma=synchronous(FULL)&_pragma=foreign_keys(ON)&_pragma=busy_timeout(10000)" +
		"&_pragma=journal_size_limit(8388608)" // A long backup lets the log grow; it then shrinks again.
	maxReaders = 8
)

// A Ledger is an open data folder. Its fields are what a stage is handed, so that
// each can change only its own subject. All are safe for concurrent use.
type Ledger struct {
	Findings
	Drops       Drops
	Retractions Retractions
	StepWriter  StepWriter
	AlertWriter AlertWriter
	Outbox      Outbox
	Deliveries  Deliveries
}

// Results reads tracks, runs and their values, and what is known of the files that gave them.
type Results struct{ *store }

// Findings also reads what has been made of the results: steps, incidents and alerts.
type Findings struct{ Results }

// Drops takes files in, and is the only way to add a result.
type Drops struct{ Results }

// Retractions takes results back, and restores them.
type Retractions struct{ store *store }

// A StepWriter stores steps, incidents and the state of each track.
type StepWriter struct{ Findings }

// An AlertWriter stores alerts, and adds to the outbox.
type AlertWriter struct{ Findings }

// An Outbox holds the messages that a webhook has yet to take.
type Outbox struct{ *store }

// Deliveries records what each sink has been sent, and what it was found to hold.
type Deliveries struct{ Results }

// A store is the file and the catalog, which all subjects share.
type store struct {
	catalog

	lock    *flock.Flock
	readers *sql.DB

	writing sync.Mutex // held for the length of a transaction
	writer  *sql.DB
}

// Open opens the ledger in dir, creating or migrating it as needed.
// It fails if another process has it open.
func Open(ctx context.Context, dir string) (*Ledger, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	s := &store{lock: flock.New(filepath.Join(dir, lockName))}
	results := Results{s}
	findings := Findings{results}
	l := &Ledger{findings, Drops{results}, Retractions{s}, StepWriter{findings}, AlertWriter{findings}, Outbox{s}, Deliveries{results}}
	locked, err := l.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another benchtail: stop that one, or choose another --data", dir)
	}
	path := filepath.Join(dir, fileName)
	if err := l.open(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, explainFull(err)), l.Close())
	}
	return l, nil
}

// dataSourceName names a file and its options to the driver.
func dataSourceName(path, options string) string {
	return "file:" + url.PathEscape(filepath.ToSlash(path)) + "?" + options
}

func (l *store) open(ctx context.Context, path string) (err error) {
	if l.writer, err = sql.Open("sqlite", dataSourceName(path, connectionOptions+"&_txlock=immediate")); err != nil {
		return err
	}
	l.writer.SetMaxOpenConns(1)
	if _, err := l.writer.ExecContext(ctx, writerSetup); err != nil {
		return err
	}
	if err := migrate(ctx, l.writer, migrations); err != nil {
		return err
	}
	if err := resyncIfRestored(ctx, l.writer); err != nil {
		return err
	}
	if l.readers, err = sql.Open("sqlite", dataSourceName(path, connectionOptions+"&_pragma=query_only(ON)")); err != nil {
		return err
	}
	l.readers.SetMaxOpenConns(maxReaders)
	l.readers.SetMaxIdleConns(maxReaders)
	return l.load(ctx, l.readers)
}

// Check looks for damage in the file.
func (l *Ledger) Check(ctx context.Context) error { return check(ctx, l.readers) }

func check(ctx context.Context, db queryer) error {
	verdict, err := first(ctx, db, oneColumn[string], `PRAGMA quick_check(1)`)
	if err == nil && verdict != "ok" {
		return fmt.Errorf("the ledger is damaged: %s", verdict)
	}
	return err
}

// Close closes the ledger and frees its folder.
func (l *Ledger) Close() error {
	var errs []error
	for _, db := range []*sql.DB{l.readers, l.writer} {
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	return errors.Join(append(errs, l.lock.Close())...)
}
