package web

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const maxFormBytes = 4 << 20 // A dashboard's query may list thousands of workloads.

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
			return handle(w, r.WithContext(ctx))
		}), maxFormBytes)
	}
}
