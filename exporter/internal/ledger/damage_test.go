package ledger_test

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

var flips = flag.Int("flips", 40, "how many bits of a ledger to flip, one at a time")

// filledLedger returns the file of a closed ledger with a few runs.
func filledLedger(t *testing.T) []byte {
	dir := t.TempDir()
	l := ledgertest.Open(t, dir)
	for day := range 12 {
		addBulkyRun(t, l, "main", day)
	}
	must(t, l.Close())
	data, err := os.ReadFile(filepath.Join(dir, "ledger.db"))
	must(t, err)
	return data
}

// An answer is the hash of what one kind of read gave, or its error.
type answer struct {
	hash [sha256.Size]byte
	err  error
}

// answers reads the labels, the chunks, the journal and the stored files.
func answers(t *testing.T, l *ledger.Ledger) (all []answer) {
	var text bytes.Buffer
	end := func(err error) {
		all = append(all, answer{sha256.Sum256(text.Bytes()), err})
		text.Reset()
	}
	end(json.NewEncoder(&text).Encode([]any{l.Tracks(), l.Runs()}))
	end(l.Points(t.Context(), l.Tracks(), ledger.Always(), func(track *ledger.Track, points []ledger.Point) error {
		_, err := fmt.Fprintln(&text, track.ID, points)
		return err
	}))
	for id := 1; id <= 12; id++ {
		results, err := l.Measurements(t.Context(), ledger.RunID(id))
		fmt.Fprintln(&text, results)
		end(err)
		drop, err := l.Drops.NextDrop(t.Context(), ledger.DropID(id-1), "")
		end(errors.Join(err, json.NewEncoder(&text).Encode(drop)))
	}
	return all
}

func TestAFlippedBitGivesTheRightAnswersOrAnError(t *testing.T) {
	sound := filledLedger(t)
	want := answers(t, ledgertest.Open(t, folderWith(t, sound)))
	// These are in the header: of the page size, the room for checksums and the schema's version.
	bits := []int{16*8 + 5, 20*8 + 3, 20 * 8, 63*8 + 2}
	for random := rand.New(rand.NewPCG(1, 2)); len(bits) < *flips; {
		bits = append(bits, random.IntN(len(sound)*8))
	}
	var wrong, unnoticed, refused, failed int
	dir := t.TempDir()
	path := filepath.Join(dir, "ledger.db")
	for _, bit := range bits {
		flipped := bytes.Clone(sound)
		flipped[bit/8] ^= 1 << (bit % 8)
		must(t, os.WriteFile(path, flipped, 0o600))
		l, err := ledger.Open(t.Context(), dir)
		if err != nil {
			refused++
		} else {
			isWrong := false
			for i, got := range answers(t, l) {
				isWrong = isWrong || got.err == nil && got != want[i]
				if got.err != nil && (!errors.Is(got.err, ledger.ErrDamaged) || !errors.Is(l.Problem(), ledger.ErrDamaged)) {
					t.Errorf("bit %d: a read gave %v, and the problem is %v", bit, got.err, l.Problem())
				}
			}
			if isWrong {
				wrong++
			}
			if l.Problem() != nil {
				failed++
			}
			err = l.Check(t.Context())
			must(t, l.Close())
		}
		if !errors.Is(err, ledger.ErrDamaged) {
			unnoticed++
		}
		repaired, err := ledger.Repair(t.Context(), dir, ledgertest.Day(99), nil)
		if now, _ := os.ReadFile(path); err != nil || repaired != (ledger.Repaired{Corrected: 1}) || !bytes.Equal(now, sound) {
			t.Errorf("bit %d: the repair gave %+v and the error %v, or another file than there was", bit, repaired, err)
		}
	}
	t.Logf("of %d flips, %d kept the ledger from opening and %d failed a read", len(bits), refused, failed)
	if wrong+unnoticed > 0 {
		t.Errorf("of %d flips, %d gave wrong answers and %d were not found to be damage", len(bits), wrong, unnoticed)
	}
}

func TestDamageUnderAnOpenLedgerIsFoundAndStopsChanges(t *testing.T) {
	for _, name := range []string{"ledger.db", "ledger.db-wal"} {
		t.Run(name, func(t *testing.T) {
			dir := folderWith(t, filledLedger(t))
			l, path := ledgertest.Open(t, dir), filepath.Join(dir, name)
			addBulkyRun(t, l, "main", 20)
			must(t, l.Check(t.Context()))

			// A failing disk changes no modification time.
			info, err := os.Stat(path)
			must(t, err)
			data, err := os.ReadFile(path)
			must(t, err)
			data[len(data)/2] ^= 1
			must(t, os.WriteFile(path, data, 0o600))
			must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))

			must(t, l.Problem())
			if err := l.Backup(t.Context(), io.Discard, func(int64) {}); (name == "ledger.db") != errors.Is(err, ledger.ErrDamaged) {
				t.Errorf("the backup gave %v; it must fail unless the bit could be corrected", err)
			}
			for i, err := range []error{l.Problem(), l.Check(t.Context()), addEmptyRun(t, l)} {
				if !errors.Is(err, ledger.ErrDamaged) || !strings.Contains(err.Error(), "benchtail repair") {
					t.Errorf("call %d: got %v, want ErrDamaged with advice", i, err)
				}
			}
			must(t, l.Close())
			_, err = ledger.Repair(t.Context(), dir, ledgertest.Day(99), nil)
			must(t, err)
			if n := countPoints(t, ledgertest.Open(t, dir)); n != 13*500 {
				t.Errorf("%d results are left, want %d", n, 13*500)
			}
		})
	}
}

func TestADamagedBackupFailsItsCheck(t *testing.T) {
	data := filledLedger(t)
	data[len(data)-100] ^= 1
	if _, err := ledger.CheckBackup(t.Context(), filepath.Join(folderWith(t, data), "ledger.db")); err == nil {
		t.Error("it passed")
	}
}

// docs/data.md gives this as the way to edit a ledger by hand.
func TestACopyWithoutChecksumsGetsThemAgain(t *testing.T) {
	db, err := sql.Open("sqlite", filepath.Join(folderWith(t, filledLedger(t)), "ledger.db"))
	must(t, err)
	defer db.Close()
	dir := t.TempDir()
	_, err = db.Exec(`UPDATE runs SET tag = 'edited'; VACUUM INTO ?`, "file:"+filepath.Join(dir, "ledger.db")+"?reserve=0")
	must(t, err)
	l := ledgertest.Open(t, dir)
	if must(t, l.Check(t.Context())); l.Run(1).Tag != "edited" {
		t.Errorf("got the run %+v", l.Run(1))
	}
}

// SQLite avoids writing free pages where it can, and one that it left out would have no checksum.
func TestPagesThatAreFreedAtOnceAreNoDamage(t *testing.T) {
	dir, file := t.TempDir(), make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file)
	l := ledgertest.Open(t, dir)
	for _, size := range []int{100_000, len(file)} {
		must(t, l.Drops.Update(t.Context(), ledgertest.Day(0), func(tx *ledger.DropTx) error {
			large := &ledger.Drop{Content: ledger.NewContent(file[:size])}
			return errors.Join(tx.AddDrop(large), tx.ExtendDrop(large, &ledger.Drop{Content: ledger.NewContent(nil)}))
		}))
		must(t, l.Check(t.Context()))
	}
	must(t, l.Close())
	must(t, ledgertest.Open(t, dir).Check(t.Context()))
}

func TestALedgerThatIsCutShortIsDamaged(t *testing.T) {
	data := filledLedger(t)
	for _, cut := range []int{100, 8192} {
		dir := folderWith(t, data[:len(data)-cut])
		l, err := ledger.Open(t.Context(), dir)
		if err == nil {
			err = errors.Join(l.Check(t.Context()), l.Close())
		}
		if !errors.Is(err, ledger.ErrDamaged) {
			t.Errorf("without its last %d bytes: got %v", cut, err)
		}
	}
}

func TestAnEmptyFileIsNoNewLedger(t *testing.T) {
	dir := folderWith(t, nil)
	_, openErr := ledger.Open(t.Context(), dir)
	_, repairErr := ledger.Repair(t.Context(), dir, time.Now(), nil)
	if !errors.Is(openErr, ledger.ErrDamaged) || !errors.Is(repairErr, ledger.ErrDamaged) {
		t.Errorf("got the errors %v and %v", openErr, repairErr)
	}
}
