package ledger

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/benchtail/benchtail/exporter/internal/ledger/checksum"
)

// losses is what could not be read from a damaged ledger, but need not end its use.
type losses struct {
	chunks, journal bool
	drops, profiles int
}

// salvage copies the tables of the damaged ledger at path into db, an empty ledger
// with one connection. Indexes are made anew, so damage to them costs nothing.
func salvage(ctx context.Context, db *sql.DB, path string) (lost losses, err error) {
	vfs, err := checksum.Register(func(string) {})
	if err != nil {
		return lost, err
	}
	defer vfs.Close()
	// Tables are copied in any order, and nothing need be durable before the end.
	if _, err := db.ExecContext(ctx, `PRAGMA foreign_keys = OFF; PRAGMA synchronous = NORMAL; ATTACH ? AS old`, dataSourceName(path, "vfs="+vfs.Name)); isDamage(err) {
		return lost, beyondRepair("its list of tables cannot be read, or its end is missing")
	} else if err != nil {
		return lost, err
	}
	if err := copyHeader(ctx, db); err != nil {
		return lost, err
	}
	tables, err := collect(ctx, db, oneColumn[string], `SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'`)
	if err != nil {
		return lost, err
	}
	lostContents, lostProfiles := false, false
	for _, table := range tables {
		// Without a condition, SQLite would copy the old indexes too.
		_, err := db.ExecContext(ctx, fmt.Sprintf(`INSERT INTO main.%s SELECT * FROM old.%[1]s NOT INDEXED WHERE true`, table))
		switch {
		case err == nil:
		case !isDamage(err):
			return lost, err
		case table == "chunks":
			lost.chunks = true
		case table == "journal":
			lost.journal = true
		case table == "contents":
			lostContents = true
		case table == "profile_contents" || table == "profiles":
			lostProfiles = true
		case table == "run_files": // Without it, only a profile that comes late must name its commit.
		default:
			return lost, beyondRepair(fmt.Sprintf("its table %q cannot be read, and the stored files cannot replace it", table))
		}
	}
	if lostContents {
		if lost.drops, err = salvageContents(ctx, db); err != nil {
			return lost, err
		}
	}
	if lostProfiles {
		if lost.profiles, err = salvageProfiles(ctx, db); err != nil {
			return lost, err
		}
	}
	_, err = db.ExecContext(ctx, `DETACH old; PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL`)
	return lost, err
}

// copyHeader refuses a ledger with other tables than db has, and keeps the mark of a backup.
func copyHeader(ctx context.Context, db *sql.DB) error {
	var own, old, mark int
	for pragma, value := range map[string]*int{"main.user_version": &own, "old.user_version": &old, "old.application_id": &mark} {
		if err := db.QueryRowContext(ctx, `PRAGMA `+pragma).Scan(value); err != nil {
			return err
		}
	}
	if old != own {
		return fmt.Errorf("the ledger has schema version %d, and this benchtail has %d: repair it with the benchtail that last opened it", old, own)
	}
	_, err := db.ExecContext(ctx, fmt.Sprintf(`PRAGMA main.application_id = %d`, mark))
	return err
}

// salvageContents copies the stored files one by one. A drop that has lost one is
// marked as expiry would mark it, so that no reparse reads half of it.
func salvageContents(ctx context.Context, db *sql.DB) (lostDrops int, err error) {
	hashes, err := collect(ctx, db, oneColumn[[]byte], `SELECT content FROM main.drops UNION SELECT content FROM main.sidecars`)
	if err != nil {
		return 0, err
	}
	for _, hash := range hashes {
		if _, err := db.ExecContext(ctx, `INSERT INTO main.contents SELECT * FROM old.contents WHERE hash = ?`, hash); err != nil && !isDamage(err) {
			return 0, err
		}
	}
	const lost = `content NOT IN (SELECT hash FROM main.contents)`
	ids, err := collect(ctx, db, oneColumn[DropID], `UPDATE main.drops SET expired = 1
		WHERE NOT expired AND (`+lost+` OR id IN (SELECT drop_id FROM main.sidecars WHERE `+lost+`)) RETURNING id`)
	return len(ids), err
}

// salvageProfiles copies the bytes of profiles one by one. Those that are lost count as expired.
func salvageProfiles(ctx context.Context, db *sql.DB) (lost int, err error) {
	// If the list of profiles is what was lost, bytes that nothing refers to would stay for good.
	orphans, err := collect(ctx, db, oneColumn[[]byte], `DELETE FROM main.profile_contents WHERE hash NOT IN (SELECT content FROM main.profiles) RETURNING hash`)
	if err != nil {
		return 0, err
	}
	hashes, err := collect(ctx, db, oneColumn[[]byte], `SELECT DISTINCT content FROM main.profiles WHERE NOT expired`)
	if err != nil {
		return 0, err
	}
	for _, hash := range hashes {
		if _, err := db.ExecContext(ctx, `INSERT OR IGNORE INTO main.profile_contents SELECT * FROM old.profile_contents WHERE hash = ?`, hash); err != nil && !isDamage(err) {
			return 0, err
		}
	}
	ids, err := collect(ctx, db, oneColumn[ProfileID], `UPDATE main.profiles SET expired = 1
		WHERE NOT expired AND content NOT IN (SELECT hash FROM main.profile_contents) RETURNING id`)
	return len(orphans) + len(ids), err
}
