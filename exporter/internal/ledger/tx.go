package ledger

import (
	"context"
	"database/sql"
	"time"
)

// A transaction is an SQL transaction, with the changes to make to the catalog
// once it commits.
type transaction struct {
	ctx        context.Context
	db         *sql.Tx
	statements map[string]*sql.Stmt
	now        time.Time
	catalog    *catalog
	changes    changes
	wrote      bool // whether it has changed any row
}

// A DropTx is a transaction on files, runs and results.
type DropTx struct {
	*transaction
	arrival          time.Time // of the results that it adds
	added, withdrawn int
}

// A StepTx is a transaction on steps and the states of tracks.
type StepTx struct{ *transaction }

// A DeliveryTx is a transaction on what sinks have been sent.
type DeliveryTx struct{ *transaction }

// Update runs change in a transaction, which records now as the time of what it
// stores. If Update returns nil, the change is on disk and visible to readers;
// otherwise none of it happened, or the files that it happened to are gone. It
// fails with [ErrFull], [ErrGone] or [ErrDamaged]: see [Ledger.Problem].
func (l Drops) Update(ctx context.Context, now time.Time, change func(*DropTx) error) error {
	return l.updateDrops(ctx, now, change)
}

// Update is like [Drops.Update].
func (l StepWriter) Update(ctx context.Context, now time.Time, change func(*StepTx) error) error {
	return l.update(ctx, now, func(tx *transaction) error { return change(&StepTx{tx}) })
}

// Update is like [Drops.Update].
func (l Deliveries) Update(ctx context.Context, now time.Time, change func(*DeliveryTx) error) error {
	return l.update(ctx, now, func(tx *transaction) error { return change(&DeliveryTx{tx}) })
}

func (l *store) updateDrops(ctx context.Context, now time.Time, change func(*DropTx) error) error {
	return l.update(ctx, now, func(tx *transaction) error { return change(&DropTx{transaction: tx, arrival: now}) })
}

func (l *store) update(ctx context.Context, now time.Time, change func(*transaction) error) (err error) {
	defer func() { err = l.report(err) }()
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.refusal(); err != nil {
		return err
	}

	// Ignore cancellation: in the middle of a commit it would leave the outcome
	// unknown, and the catalog perhaps behind the file. Transactions are short.
	ctx = context.WithoutCancel(ctx)
	db, err := l.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollback(db)
	tx := &transaction{ctx: ctx, db: db, statements: map[string]*sql.Stmt{}, now: now, catalog: &l.catalog, changes: newChanges()}
	if err := change(tx); err != nil {
		return err
	}
	return l.files.write(func() error {
		if err := db.Commit(); err != nil {
			return err
		}
		l.apply(tx.changes)
		if tx.wrote {
			l.problems.foundRoom()
		}
		return nil
	})
}

// insert runs a statement and returns the id of the row that it inserted. Each
// statement is prepared only once in a transaction.
func (tx *transaction) insert(query string, args ...any) (int64, error) {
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
	if rows, _ := done.RowsAffected(); rows > 0 { // The driver's result never fails.
		tx.wrote = true
	}
	return done.LastInsertId()
}

func (tx *transaction) exec(query string, args ...any) error {
	_, err := tx.insert(query, args...)
	return err
}
