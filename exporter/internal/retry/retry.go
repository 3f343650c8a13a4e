// Package retry repeats a failing operation with exponential backoff.
//
// It never gives up unless its context ends. It is meant for work that is stored
// in the ledger, which is safe to delay but must not be dropped.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// After wraps err so that [Forever] pauses for exactly d before the next try, as a
// Retry-After header asks.
func After(err error, d time.Duration) error {
	return delayed{err, &backoff.RetryAfterError{Duration: d}}
}

type delayed struct {
	error
	delay error
}

func (d delayed) Unwrap() []error { return []error{d.error, d.delay} }

// Forever calls work until it succeeds or ctx ends, with pauses that grow to about
// longest. After each error it calls failed with the error and the coming pause.
func Forever(ctx context.Context, longest time.Duration, work func() error, failed func(err error, pause time.Duration)) {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longest
	// With no limit on time or tries, the only error is the end of ctx.
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, work() },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(failed))
}
