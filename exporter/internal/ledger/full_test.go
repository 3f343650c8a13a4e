package ledger

import (
	"crypto/rand"
	"errors"
	"testing"
	"time"
)

func TestAFullDiskIsAProblemUntilAChangeIsWritten(t *testing.T) {
	l, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	file := make([]byte, 1<<20)
	_, _ = rand.Read(file)
	add := func(tx *DropTx) error { return tx.AddDrop(&Drop{Content: NewContent(file)}) }
	for i, step := range []struct {
		pages         string
		change        func(*DropTx) error
		want, problem error
	}{
		{"1", add, ErrFull, ErrFull},
		{"1", func(*DropTx) error { return nil }, nil, ErrFull},
		{"10000", add, nil, nil},
	} {
		if _, err := l.writer.ExecContext(t.Context(), `PRAGMA max_page_count = `+step.pages); err != nil {
			t.Fatal(err)
		}
		if err := l.Drops.Update(t.Context(), time.Now(), step.change); !errors.Is(err, step.want) || !errors.Is(l.Problem(), step.problem) {
			t.Errorf("step %d: got the error %v and the problem %v, want %v and %v", i, err, l.Problem(), step.want, step.problem)
		}
	}
}
