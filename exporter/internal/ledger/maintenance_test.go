package ledger_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/parsers/result"
)

// addBulkyRun adds 500 results, from a file that does not compress.
func addBulkyRun(t *testing.T, l *ledger.Ledger, branch string, day int) {
	t.Helper()
	labels, samples, file := ledgertest.Labels(fmt.Sprint(day)), make([]result.Sample, 500), make([]byte, 20_000)
	labels.Branch = branch
	_, _ = rand.Read(file)
	for i := range samples {
		samples[i] = ledgertest.Time(fmt.Sprint("w", i), float64(day))
	}
	if err := l.Drops.Update(t.Context(), ledgertest.Day(day), func(tx *ledger.DropTx) error {
		drop := ledger.Drop{Content: ledger.NewContent(file), Sidecars: map[string]ledger.Content{"shared": ledger.NewContent([]byte("{}"))}}
		run, err := tx.AddRun(labels, "", ledgertest.Day(day))
		if err != nil {
			return err
		}
		part, err := tx.AddPart(run.ID, time.Time{})
		if err != nil {
			return err
		}
		if err := tx.AddDrop(&drop); err != nil {
			return err
		}
		return tx.Set(part, drop.ID, samples)
	}); err != nil {
		t.Fatal(err)
	}
}

func countPoints(t *testing.T, l *ledger.Ledger) (n int) {
	t.Helper()
	if err := l.Points(t.Context(), l.Tracks(), ledger.Always(), func(_ *ledger.Track, points []ledger.Point) error {
		n += len(points)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestExpiryGivesTheSpaceBack(t *testing.T) {
	dir := t.TempDir()
	l := ledgertest.Open(t, dir)
	size := func() int64 {
		info, err := os.Stat(filepath.Join(dir, "ledger.db"))
		if err != nil {
			t.Fatal(err)
		}
		return info.Size()
	}
	reopen := func() {
		if err := l.Close(); err != nil {
			t.Fatal(err)
		}
		l = ledgertest.Open(t, dir)
	}
	addBulkyRun(t, l, "main", 0)
	addBulkyRun(t, l, "pr/1", 100)
	reopen()
	small := size()
	for day := 1; day <= 40; day++ {
		addBulkyRun(t, l, "pr/1", day)
	}
	reopen()
	large := size()
	head, _ := l.Head()

	if n, err := l.ExpirePullRequests(t.Context(), ledgertest.Day(101), 30*24*time.Hour); n != 40 || err != nil {
		t.Fatalf("%d runs expired, with error %v; want 40", n, err)
	}
	if left := size() - small; left > (large-small)/10 {
		t.Errorf("%d of their %d bytes are left", left, large-small)
	}
	reopen()
	if now, _ := l.Head(); now != head+40 || !l.Run(3).Expired || l.Run(2).Expired || countPoints(t, l) != 1000 {
		t.Errorf("got %d new journal entries, %d points and the run %+v", now-head, countPoints(t, l), l.Run(3))
	}
	must(t, l.Check(t.Context()))
	if _, err := l.TouchedTracks(t.Context(), 0, head+40); err != nil {
		t.Error(err)
	}
	if d, err := l.Drops.NextDrop(t.Context(), 1, ""); err != nil || len(d.Files) != 2 {
		t.Errorf("got error %v, or a drop that has lost a file", err)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestABackupIsOfOneMomentWhileChangesGoOn(t *testing.T) {
	l, dir := ledgertest.Open(t, t.TempDir()), t.TempDir()
	for day := range 3 {
		addBulkyRun(t, l, "pr/1", day)
	}
	var (
		copied []byte
		stated int64
		pages  int
	)
	if err := l.Backup(t.Context(), writerFunc(func(page []byte) (int, error) {
		if pages++; pages%10 == 1 {
			addBulkyRun(t, l, "main", 10+pages)
			if _, err := l.ExpirePullRequests(t.Context(), ledgertest.Day(100), time.Hour); err != nil {
				return 0, err
			}
		}
		copied = append(copied, page...)
		return len(page), nil
	}), func(size int64) { stated = size }); err != nil || int64(len(copied)) != stated {
		t.Fatalf("got %d of %d bytes, and error %v", len(copied), stated, err)
	}

	path := filepath.Join(dir, "ledger.db")
	for _, data := range [][]byte{nil, copied[:len(copied)-8192], copied} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if runs, err := ledger.CheckBackup(t.Context(), path); (err == nil && runs == 3) != (len(data) == len(copied)) {
			t.Errorf("%d of %d bytes: got %d runs and error %v", len(data), len(copied), runs, err)
		}
	}
	restored := ledgertest.Open(t, dir)
	addBulkyRun(t, restored, "main", 5)
	if n := countPoints(t, restored); n != 2000 {
		t.Errorf("got %d points, want those of 3 runs and a new one", n)
	}
}
