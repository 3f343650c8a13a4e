package ledger

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

// The schema's version is the number of migrations applied, in order of name.
// A migration that has been released is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate applies the migrations that db lacks, all in one transaction.
func migrate(ctx context.Context, db *sql.DB, scripts fs.FS) error {
	names, err := fs.Glob(scripts, "migrations/*.sql")
	if err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollback(tx)

	var version int
	if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	if version < 0 || version > len(names) {
		return fmt.Errorf("the ledger has schema version %d, and this benchtail knows versions up to %d: use a newer benchtail", version, len(names))
	}
	for i, name := range names[version:] {
		script, err := fs.ReadFile(scripts, name)
		if err != nil {
			return err
		}
		next := version + i + 1
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s\n;PRAGMA user_version = %d", script, next)); err != nil {
			return fmt.Errorf("migrate to schema version %d: %w", next, err)
		}
	}
	return tx.Commit()
}
