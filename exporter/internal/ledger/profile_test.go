package ledger_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestRepairLosesOnlyTheDamagedProfile(t *testing.T) {
	dir := folderWith(t, filledLedger(t))
	l, files := ledgertest.Open(t, dir), map[string][]byte{"lost": make([]byte, 50_000), "kept": make([]byte, 50_000)}
	random := rand.NewChaCha8([32]byte{})
	for name, data := range files {
		_, _ = random.Read(data) // Such bytes are stored as they are, and so can be found.
		must(t, l.Drops.Update(t.Context(), ledgertest.Day(0), func(tx *ledger.DropTx) error {
			p, err := tx.PutProfile(ledger.Place{Name: name}, result.Labels{}, ledger.NewContent(data))
			return errors.Join(err, tx.AttachProfile(p.ID, 1, 0))
		}))
	}
	must(t, l.Close())
	path := filepath.Join(dir, "ledger.db")
	stored, err := os.ReadFile(path)
	must(t, err)
	_, rest, _ := bytes.Cut(stored, files["lost"][30_000:30_016])
	clear(rest[:16])
	must(t, os.WriteFile(path, stored, 0o600))

	repaired, err := ledger.Repair(t.Context(), dir, ledgertest.Day(99), nil)
	must(t, err)
	l = ledgertest.Open(t, dir)
	left, err := l.Profiles(t.Context(), l.Run(1))
	if err != nil || len(left) != 1 || repaired.LostProfiles != 1 {
		t.Fatalf("the repair gave %+v, and left %+v with the error %v", repaired, left, err)
	}
	if _, data, err := l.ProfileFile(t.Context(), left[0].ID); !bytes.Equal(data, files["kept"]) {
		t.Errorf("the other profile has changed, with the error %v", err)
	}
}
