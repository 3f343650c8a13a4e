package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"time"
)

// A queryer is a database or a transaction.
type queryer interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect returns a T for each row of a query. The columns function returns
// pointers to the fields that a row is scanned into.
func collect[T any](ctx context.Context, db queryer, columns func(*T) []any, query string, args ...any) (all []T, err error) {
	if pool, ok := db.(readerPool); ok {
		if err := pool.store.files.checkReadable(); err != nil {
			return nil, err
		}
		defer func() { err = pool.store.report(err) }()
	}
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var v T
		if err := rows.Scan(columns(&v)...); err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, rows.Err()
}

// first is collect for a query of at most one row. With none, it returns the zero T.
func first[T any](ctx context.Context, db queryer, columns func(*T) []any, query string, args ...any) (T, error) {
	all, err := collect(ctx, db, columns, query, args...)
	if len(all) == 0 {
		var none T
		return none, err
	}
	return all[0], nil
}

func oneColumn[T any](v *T) []any { return []any{v} }

// rollback ends tx. It ignores the error, which only says that tx has ended already.
func rollback(tx *sql.Tx) { _ = tx.Rollback() }

// toMillis and fromMillis store times as Unix milliseconds, and the zero time as 0.
func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

type fromMillis struct{ *time.Time }

func (m fromMillis) Scan(src any) error {
	var ms sql.NullInt64
	if err := ms.Scan(src); err != nil || ms.Int64 == 0 {
		return err
	}
	*m.Time = time.UnixMilli(ms.Int64).UTC()
	return nil
}

type toJSON struct{ value any }

func (j toJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

type fromJSON struct{ target any }

func (j fromJSON) Scan(src any) error {
	var text sql.NullString
	if err := text.Scan(src); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text.String), j.target)
}
