package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// maxFormBytes lets a query list thousands of workloads. Each slot may hold a few
// copies of that much, outside the memory that queries share.
const maxFormBytes = 1 << 20

// queryLimiter returns middleware that limits the size, duration and concurrency
// of requests. Each limiter has its own slots. Waiting for a slot counts towards
// the timeout.
func (s *Server) queryLimiter() func(endpoint) http.Handler {
	slots := make(chan struct{}, s.Config.Limits.QueryConcurrency)
	return func(handle endpoint) http.Handler {
		return http.MaxBytesHandler(endpoint(func(w http.ResponseWriter, r *http.Request) error {
			ctx, cancel := context.WithTimeout(r.Context(), s.Config.Limits.QueryTimeout.Duration)
			defer cancel()
			select {
			case slots <- struct{}{}:
				defer func() { <-slots }()
			case <-ctx.Done():
				return fmt.Errorf("waiting for one of %d query slots (limits.query_concurrency): %w", cap(slots), ctx.Err())
			}
			// A client that does not read its answer must not keep its slot.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(2 * s.Config.Limits.QueryTimeout.Duration)) // Not every writer has deadlines.
			err := handle(w, r.WithContext(ctx))
			if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return fmt.Errorf("no answer within %s (limits.query_timeout): %w", s.Config.Limits.QueryTimeout.Duration, err)
			}
			return err
		}), maxFormBytes)
	}
}
