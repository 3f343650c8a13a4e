package ledger

import (
	"context"
	"database/sql"
	"time"
)

// A Tx is a change to the ledger in the making. See [Ledger.Update].
type Tx struct {
	ctx        context.Context
	db         *sql.Tx
	statements map[string]*sql.Stmt
	now        time.Time
	arrival    time.Time // of the results that it adds
	catalog    *catalog
	changes    changes

	added, withdrawn int
}

// Update runs change in a transaction dated now. When it returns nil, the
// change is on disk and visible to readers; otherwise none of it happened.
// It fails with [ErrFull] for lack of room.
func (l *Ledger) Update(ctx context.Context, now time.Time, change func(*Tx) error) (err error) {
	defer func() { err = explainFull(err) }()
	l.writing.Lock()
	defer l.writing.Unlock()

	// A cancellation in the middle of a commit would leave its outcome unknown,
	// and the catalog perhaps behind the file. Transactions are short.
	ctx = context.WithoutCancel(ctx)
	db, err := l.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollback(db)
	tx := &Tx{ctx: ctx, db: db, statements: map[string]*sql.Stmt{}, now: now, arrival: now, catalog: &l.catalog, changes: newChanges()}
	if err := change(tx); err != nil {
		return err
	}
	if err := db.Commit(); err != nil {
		return err
	}
	l.apply(tx.changes)
	return nil
}

// insert runs a statement, preparing it once a transaction, and returns the id
// of the row that it inserted.
func (tx *Tx) insert(query string, args ...any) (int64, error) {
	statement, ok := tx.statements[query]
	if !ok {
		var err error
		if statement, err = tx.db.PrepareContext(tx.ctx, query); err != nil {
			return 0, err
		}
		tx.statements[query] = statement
	}
	done, err := statement.ExecContext(tx.ctx, args...)
	if err != nil {
		return 0, err
	}
	return done.LastInsertId()
}

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.insert(query, args...)
	return err
}
