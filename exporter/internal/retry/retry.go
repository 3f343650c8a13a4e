// Package retry repeats work that waits in the ledger until it is done.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// After returns err such that [Forever] pauses for exactly d before the next try.
func After(err error, d time.Duration) error {
	return delayed{err, &backoff.RetryAfterError{Duration: d}}
}

type delayed struct {
	error
	delay error
}

func (d delayed) Unwrap() []error { return []error{d.error, d.delay} }

// Forever repeats work until it succeeds or ctx ends, with pauses that grow to
// about longest. It tells failed of each error and of the pause that follows.
func Forever(ctx context.Context, longest time.Duration, work func() error, failed func(err error, pause time.Duration)) {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longest
	// With no limit on time or tries, the only error is the end of ctx.
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, work() },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(failed))
}
