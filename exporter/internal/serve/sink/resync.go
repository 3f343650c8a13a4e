package sink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// Resync schedules the whole history to be sent again, including samples that the
// server refused before. A server that can be read back is sent only what it
// lacks, unless wiped says that it is empty.
func (s *Sink) Resync(ctx context.Context, wiped bool, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ledger.Update(ctx, now, func(tx *ledger.DeliveryTx) error { return s.startOver(tx, wiped) }); err != nil {
		return err
	}
	s.queue, s.unfinished, s.readAt = nil, nil, time.Time{}
	s.readErr.Store(nil)
	clear(s.logged)
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return nil
}

func (s *Sink) startOver(tx *ledger.DeliveryTx, wiped bool) error {
	if s.readable && !wiped {
		return tx.RecheckAll(s.key, true)
	}
	return tx.Rewind(s.key, wiped)
}

// ErrWriteOnly is the error that [Sink.Check] wraps if the sink cannot be read
// back.
var ErrWriteOnly = errors.New("it cannot be read back: give it a query_url")

// checkTime is about how long one call of Check takes.
const checkTime = time.Second

// Check compares runs in the ledger with the server's copies. It skips the first
// done runs and returns after about a second, so the caller repeats it until all
// are done. It writes nothing to the server.
func (s *Sink) Check(ctx context.Context, done int) (api.Checked, error) {
	if !s.readable {
		return api.Checked{}, fmt.Errorf("sink %s: %w", s.Name(), ErrWriteOnly)
	}
	runs := s.ledger.Runs()
	total := api.Checked{Done: max(done, 0), Runs: len(runs)}
	for began := time.Now(); total.Done < len(runs) && time.Since(began) < checkTime; total.Done++ {
		diff, err := s.check(ctx, runs[total.Done].ID, time.Now())
		if err != nil {
			return total, fmt.Errorf("sink %s: %w", s.Name(), err)
		}
		total.Samples += diff.wanted
		total.MissingSamples += len(diff.missing) + len(diff.refused)
		total.StaleSamples += len(diff.stale)
		if len(diff.missing)+len(diff.refused)+len(diff.stale) > 0 {
			total.DifferingRuns++
		}
	}
	return total, nil
}

func (s *Sink) check(ctx context.Context, run ledger.RunID, now time.Time) (difference, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, err := s.ledger.Delivery(ctx, s.key, run)
	if err != nil || !s.project.concerns(d, now) {
		return difference{}, err
	}
	diff, err := s.compare(ctx, d, now)
	if err != nil || d.Pending || !d.Copy.DueAt.IsZero() {
		return diff, err
	}
	// Record the outcome, so that a sink that differs is no longer reported as equal.
	if s.record(d, diff, now); d.Copy.Missing > 0 {
		d.Copy.Advice = resyncAdvice
	}
	return diff, s.update(ctx, now, d, (*ledger.DeliveryTx).PutCopy)
}
