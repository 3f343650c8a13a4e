package ledger_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func addEmptyRun(t *testing.T, l *ledger.Ledger) error {
	return l.Drops.Update(t.Context(), ledgertest.Day(0), func(tx *ledger.DropTx) error {
		_, err := tx.AddRun(ledgertest.Labels("a"), "", ledgertest.Day(0))
		return err
	})
}

// folderWith returns a new data folder whose ledger has the given bytes.
func folderWith(t *testing.T, data []byte) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "ledger.db"), data, 0o600))
	return dir
}

func TestNothingIsAcknowledgedOnceTheFilesAreGone(t *testing.T) {
	for name, harm := range map[string]func(path string) error{
		"folder deleted": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"file deleted":   os.Remove,
		"log deleted":    func(path string) error { return os.Remove(path + "-wal") },
		"file replaced":  func(path string) error { return errors.Join(os.Remove(path), os.WriteFile(path, nil, 0o600)) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			l := ledgertest.Open(t, dir)
			addBulkyRun(t, l, "main", 1)
			must(t, l.Problem())
			during := l.Drops.Update(t.Context(), ledgertest.Day(2), func(*ledger.DropTx) error { return harm(filepath.Join(dir, "ledger.db")) })
			for i, err := range []error{during, addEmptyRun(t, l), l.Problem(), l.Check(t.Context())} {
				if !errors.Is(err, ledger.ErrGone) {
					t.Errorf("call %d: got %v, want ErrGone", i, err)
				}
			}

			// The advice must work even while no reader is free.
			var saved bytes.Buffer
			must(t, l.Points(t.Context(), l.Tracks()[:1], ledger.Always(), func(*ledger.Track, []ledger.Point) error {
				return l.Backup(t.Context(), &saved, func(int64) {})
			}))
			if n := countPoints(t, ledgertest.Open(t, folderWith(t, saved.Bytes()))); n != 500 {
				t.Errorf("the backup has %d results, want 500", n)
			}
		})
	}
}

func TestAFileCopiedOverTheLedgerIsNotRead(t *testing.T) {
	dir := t.TempDir()
	l := ledgertest.Open(t, dir)
	addBulkyRun(t, l, "main", 1)
	var saved bytes.Buffer
	must(t, l.Backup(t.Context(), &saved, func(int64) {}))
	addBulkyRun(t, l, "main", 2)
	must(t, os.WriteFile(filepath.Join(dir, "ledger.db"), saved.Bytes(), 0o600))
	_, readErr := l.Measurements(t.Context(), 1)
	for i, err := range []error{readErr, addEmptyRun(t, l), l.Problem(), l.Backup(t.Context(), &saved, func(int64) {})} {
		if !errors.Is(err, ledger.ErrGone) {
			t.Errorf("call %d: got %v, want ErrGone", i, err)
		}
	}
}

func TestTheLedgerMayBeALink(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	must(t, ledgertest.Open(t, elsewhere).Close())
	if err := os.Symlink(filepath.Join(elsewhere, "ledger.db"), filepath.Join(dir, "ledger.db")); err != nil {
		t.Skip(err)
	}
	l := ledgertest.Open(t, dir)
	must(t, errors.Join(addEmptyRun(t, l), l.Close()))
	if runs := ledgertest.Open(t, elsewhere).Runs(); len(runs) != 1 {
		t.Errorf("the link's target has %d runs, want 1", len(runs))
	}
}
