// Package ledger stores drops, results, profiles, steps, alerts and the progress of
// each sink in one SQLite file.
//
// The journal is the record of results: a list of additions and withdrawals, into
// which each sink keeps a cursor. Only expiry deletes from it. Chunks hold the
// live results a second time, laid out for queries, and change in the same
// transaction. The catalog keeps the labels of tracks and runs in memory, with the
// steps, decisions, alerts and mutes; results are always read from the file.
//
// Each Update is atomic, and is on disk before it returns. Only one process can
// have a ledger open, and [Open] migrates the ledger of any earlier release.
// Each page has a checksum, so a read that meets damage fails with [ErrDamaged].
// docs/architecture.md has a glossary of the terms used here.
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
	"modernc.org/sqlite"

	"github.com/benchtail/benchtail/exporter/internal/ledger/checksum"
)

const (
	fileName  = "ledger.db"
	lockName  = "lock"
	walSuffix = "-wal"

	// A full chunk must fit in a quarter of a page, or SQLite moves part of it to an
	// overflow page. The size is that of [checksum.PageSize]. Expiry needs auto_vacuum.
	pageSetup = `PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL`
	// FULL makes a commit survive a power cut, not just a crash.
	connectionOptions = "_pragma=synchronous(FULL)&_pragma=foreign_keys(ON)&_pragma=busy_timeout(10000)" +
		"&_pragma=journal_size_limit(8388608)" // The write-ahead log grows during a long backup; this shrinks it again.
	maxReaders = 8
)

// A Ledger is an open data folder. Each stage of the daemon is given only the
// field that it needs, so that it cannot change another stage's data. All are safe
// for concurrent use.
type Ledger struct {
	Findings
	Drops       Drops
	Retractions Retractions
	StepWriter  StepWriter
	AlertWriter AlertWriter
	Outbox      Outbox
	Deliveries  Deliveries
}

// Results reads tracks, runs and their values, and what is known about the files
// that they came from.
type Results struct{ *store }

// Findings reads what [Results] does, and also the steps, incidents and alerts
// derived from the results.
type Findings struct{ Results }

// Drops stores files and their results. It is the only way to add a result.
type Drops struct{ Results }

// Retractions retracts results, and restores them.
type Retractions struct{ store *store }

// A StepWriter stores steps, incidents and the state of each track.
type StepWriter struct{ Findings }

// An AlertWriter stores alerts and mutes, and adds to the outbox.
type AlertWriter struct{ Findings }

// An Outbox holds the messages that a destination has not accepted yet.
type Outbox struct{ *store }

// Deliveries records what each sink has been sent, and what it was found to hold.
type Deliveries struct{ Results }

// A store is the database and the catalog, which all fields of a [Ledger] share.
type store struct {
	catalog

	lock     *flock.Flock
	vfs      *checksum.VFS
	readers  readerPool
	files    files
	problems problems

	writing sync.Mutex // held for the length of a transaction
	writer  *sql.DB
}

// Open opens the ledger in dir, creating or migrating it as needed.
// It fails if another process has it open.
func Open(ctx context.Context, dir string) (*Ledger, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	l, path := newLedger(), pathIn(dir)
	l.lock = lock
	if err := l.open(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, l.report(err)), l.Close())
	}
	return l, nil
}

// pathIn returns the path of the ledger in dir. It follows a link, since SQLite
// keeps its other files beside the target.
func pathIn(dir string) string {
	path := filepath.Join(dir, fileName)
	if _, err := os.Readlink(path); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	return path
}

func newLedger() *Ledger {
	s := new(store)
	results := Results{s}
	findings := Findings{results}
	return &Ledger{findings, Drops{results}, Retractions{s}, StepWriter{findings}, AlertWriter{findings}, Outbox{s}, Deliveries{results}}
}

func lockFolder(dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, lockName))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another benchtail: stop that one, or choose another --data", dir)
	}
	return lock, nil
}

// dataSourceName returns the URI by which the driver opens a file with some options.
func dataSourceName(path, options string) string {
	return "file:" + url.PathEscape(filepath.ToSlash(path)) + "?" + options
}

// connect returns a pool of connections to the ledger's file.
func (l *store) connect(path, options string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(dataSourceName(path, connectionOptions+"&vfs="+l.vfs.Name+options))
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(guardedConnector{connector, &l.files}), nil
}

func (l *store) open(ctx context.Context, path string) error {
	if err := addChecksums(ctx, path); err != nil {
		return err
	}
	if err := l.openWriter(ctx, path); err != nil {
		return err
	}
	if err := resyncIfRestored(ctx, l.writer); err != nil {
		return err
	}
	return l.openReaders(ctx, path)
}

// openWriter opens and migrates a file that has checksums.
func (l *store) openWriter(ctx context.Context, path string) (err error) {
	if l.vfs, err = checksum.Register(func(cause string) { _ = l.report(damaged(cause)) }); err != nil {
		return err
	}
	if l.writer, err = l.connect(path, "&_txlock=immediate"); err != nil {
		return err
	}
	l.writer.SetMaxOpenConns(1)
	if _, err := l.writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	return migrate(ctx, l.writer, migrations)
}

// openReaders opens the other connections, and loads the catalog.
func (l *store) openReaders(ctx context.Context, path string) (err error) {
	if err := l.files.watch(path); err != nil {
		return err
	}
	l.readers.store = l
	if l.readers.DB, err = l.connect(path, "&_pragma=query_only(ON)"); err != nil {
		return err
	}
	l.readers.SetMaxOpenConns(maxReaders)
	l.readers.SetMaxIdleConns(maxReaders)
	return l.load(ctx, l.readers)
}

// Close closes the ledger and unlocks its folder.
func (l *Ledger) Close() error { return errors.Join(l.closeDatabase(), l.lock.Close()) }

func (l *store) closeDatabase() error {
	var errs []error
	for _, db := range []*sql.DB{l.readers.DB, l.writer} {
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	if l.vfs != nil {
		l.vfs.Close()
	}
	return errors.Join(errs...)
}
