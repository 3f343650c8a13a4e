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

// pendingMigrations returns db's version, and the names of the migrations that it lacks.
func pendingMigrations(ctx context.Context, db queryer, scripts fs.FS) (version int, names []string, err error) {
	if names, err = fs.Glob(scripts, "migrations/*.sql"); err != nil {
		return 0, nil, err
	}
	if version, err = first(ctx, db, oneColumn[int], `PRAGMA user_version`); err != nil {
		return 0, nil, err
	}
	if version < 0 || version > len(names) {
		return 0, nil, fmt.Errorf("the ledger has schema version %d, and this benchtail knows versions up to %d: use a newer benchtail", version, len(names))
	}
	return version, names[version:], nil
}

// migrate applies the migrations that db lacks, all in one transaction.
func migrate(ctx context.Context, db *sql.DB, scripts fs.FS) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollback(tx)

	version, names, err := pendingMigrations(ctx, tx, scripts)
	if err != nil {
		return err
	}
	for i, name := range names {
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
