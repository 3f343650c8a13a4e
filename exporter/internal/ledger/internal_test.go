package ledger

import (
	"bytes"
	"database/sql"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/klauspost/compress/zstd"
)

func TestMigrationsApplyOnceAndWholly(t *testing.T) {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	scripts := fstest.MapFS{}
	for _, step := range []struct {
		name, script string
		fails        bool
		version, sum int
	}{
		{"001.sql", `CREATE TABLE t (n); INSERT INTO t VALUES (1)`, false, 1, 1},
		{"002.sql", `UPDATE t SET n = n + 10; not sql`, true, 1, 1},
		{"002.sql", `UPDATE t SET n = n + 10 -- no line break`, false, 2, 11},
		{"003.sql", `INSERT INTO t VALUES (100);`, false, 3, 111},
	} {
		scripts["migrations/"+step.name] = &fstest.MapFile{Data: []byte(step.script)}
		if err := migrate(t.Context(), db, scripts); (err != nil) != step.fails {
			t.Fatalf("%s: got error %v", step.script, err)
		}
		var version, sum int
		if err := db.QueryRow(`SELECT user_version, sum(n) FROM pragma_user_version, t`).Scan(&version, &sum); err != nil {
			t.Fatal(err)
		}
		if version != step.version || sum != step.sum {
			t.Errorf("%s: got version %d and sum %d, want %d and %d", step.script, version, sum, step.version, step.sum)
		}
	}
}

func TestAnExtendedDropKeepsItsBytesOnce(t *testing.T) {
	l, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	want := []byte("\xff\xfeone\r\ntwo\r\n")
	if err := l.Drops.Update(t.Context(), time.Now(), func(tx *DropTx) error {
		shorter := &Drop{Content: NewContent(want[:7])}
		if err := tx.AddDrop(shorter); err != nil {
			return err
		}
		return tx.ExtendDrop(shorter, &Drop{Content: NewContent(want)})
	}); err != nil {
		t.Fatal(err)
	}
	stored, err := collect(t.Context(), l.readers, oneColumn[[]byte], `SELECT data FROM contents`)
	if err != nil || len(stored) != 1 {
		t.Fatalf("got %d contents and error %v, want 1", len(stored), err)
	}
	if got, err := zstd.DecodeTo(nil, stored[0]); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %q and error %v, want %q", got, err, want)
	}
}

func TestCutResultsAreReportedAsDamage(t *testing.T) {
	data := encodeResults([]Result{{Track: 300, Value: 1, HasSpread: true, Repetitions: []float64{1, 2}}})
	for n := 1; n < len(data); n++ {
		if _, err := decodeResults(data[:n]); err == nil {
			t.Errorf("%d of %d bytes were decoded", n, len(data))
		}
	}
}
