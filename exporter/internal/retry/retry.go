// Package retry repeats a failing operation with exponential backoff.
//
// It never gives up unless its context ends. It is meant for work that is stored
// in the ledger, which is safe to delay but must not be dropped.
package retry

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// longestAsked is the longest pause that a server can ask for.
const longestAsked = time.Hour

// AsAsked wraps err so that [Forever] pauses for as long as the reply's Retry-After header asks, if it has one.
func AsAsked(err error, reply http.Header) error {
	seconds, _ := strconv.ParseInt(reply.Get("Retry-After"), 10, 32) // An invalid value gives 0.
	pause := time.Duration(seconds) * time.Second
	if at, err := http.ParseTime(reply.Get("Retry-After")); err == nil {
		pause = time.Until(at)
	}
	if pause <= 0 {
		return err
	}
	return delayed{err, &backoff.RetryAfterError{Duration: min(pause, longestAsked)}}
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
