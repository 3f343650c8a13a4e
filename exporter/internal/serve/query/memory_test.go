package query

import (
	"context"
	"errors"
	"strings"
	"testing"
)

const large, small = 5 << 20, 1 << 19

func taking(bytes float64) func(*account) error {
	return func(a *account) error { return a.take(bytes) }
}

func TestALargeQueryWaitsForItsTurnAndHoldsNothingMeanwhile(t *testing.T) {
	b := newBudget(10)
	refused, done := make(chan error, 2), make(chan error)
	if err := b.run(t.Context(), func(first *account) error {
		err := first.take(large)
		go func() {
			done <- b.run(t.Context(), func(a *account) error {
				err := errors.Join(a.take(small), a.take(large))
				refused <- err
				return err
			})
		}()
		if err := <-refused; !errors.Is(err, errMustWait) {
			t.Errorf("beside a large query, another got %v", err)
		}
		return errors.Join(err, b.run(t.Context(), taking(small)))
	}); err != nil {
		t.Fatal(err)
	}
	if err := <-done; err != nil {
		t.Errorf("in its turn: %v", err)
	}
	if b.smallUsed.Load() != 0 || len(b.turn) != 0 {
		t.Errorf("%d bytes and %d turns were not given back", b.smallUsed.Load(), len(b.turn))
	}
}

func TestQueriesTogetherStayWithinTheBudget(t *testing.T) {
	b := newBudget(10)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var (
		held    int
		another func(*account) error
	)
	another = func(a *account) error {
		if err := a.take(small); err != nil || held > 10<<20 {
			return err
		}
		held += small
		return b.run(ended, another)
	}
	err := b.run(t.Context(), func(a *account) error {
		held = int(a.room())
		return errors.Join(a.take(a.room()), b.run(ended, another))
	})
	if held != 10<<20 || !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "limits.query_memory_mib") {
		t.Errorf("they took %d bytes, and the next got %v", held, err)
	}
}
