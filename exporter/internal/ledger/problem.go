package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"
)

// Problem returns what is known to be wrong with the ledger, or nil. It reads no
// data, so it is cheap. The error says what to do, and wraps the first that applies of:
//
//   - [ErrGone], while the files in the data folder are not those that were opened;
//   - [ErrDamaged], once a read or a check has met damage;
//   - [ErrFull], from a change that found no room until one is written.
func (l *Ledger) Problem() error {
	gone := l.files.check()
	l.problems.mu.Lock()
	defer l.problems.mu.Unlock()
	return cmp.Or(gone, l.problems.damage, l.problems.full)
}

// problems holds the failures that concern the whole ledger, and not just the
// request that met them.
type problems struct {
	mu           sync.Mutex
	damage, full error
}

// report returns err with its explanation, and remembers it if it is a problem.
func (l *store) report(err error) error {
	if err == nil {
		return nil
	}
	err = explainFull(err)
	l.problems.mu.Lock()
	defer l.problems.mu.Unlock()
	switch {
	case isDamage(err):
		// The checksums have reported already, and name the page.
		l.problems.damage = cmp.Or(l.problems.damage, damaged(err.Error()))
		return l.problems.damage
	case errors.Is(err, ErrDamaged):
		l.problems.damage = cmp.Or(l.problems.damage, err)
	case errors.Is(err, ErrFull):
		l.problems.full = err
	}
	return err
}

// foundRoom records that a change has been written.
func (p *problems) foundRoom() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.full = nil
}

// refusal returns why no change may be acknowledged now, or nil. One that is made
// to a damaged ledger would be lost if a backup has to take its place.
func (l *store) refusal() error {
	gone := l.files.check()
	l.problems.mu.Lock()
	defer l.problems.mu.Unlock()
	return cmp.Or(gone, l.problems.damage)
}

// A readerPool is the read-only connections. [collect] reports their failures.
type readerPool struct {
	*sql.DB
	store *store
}

// beginRead starts a transaction that sees the ledger as it is at one moment.
func (l *store) beginRead(ctx context.Context) (*sql.Tx, error) {
	if err := l.files.checkReadable(); err != nil {
		return nil, err
	}
	return l.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
}

// A guardedConnector opens no connection once the files are gone, since it would
// create a new ledger or read another one.
type guardedConnector struct {
	driver.Connector
	files *files
}

func (c guardedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	if err := c.files.check(); err != nil {
		return nil, err
	}
	return c.Connector.Connect(ctx)
}
