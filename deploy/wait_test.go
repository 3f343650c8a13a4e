package deploy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// waitTimeout limits every wait. Only a failing test reaches it.
const waitTimeout = 90 * time.Second

// eventually polls cond until it returns nil, or fails with its last error.
func eventually(t *testing.T, what string, cond func() error) {
	t.Helper()
	start, deadline := time.Now(), time.After(waitTimeout)
	for {
		began := time.Now()
		err := cond()
		if err == nil {
			return
		}
		// Poll less often if polls are slow or the wait is long, to leave CPU time for the
		// process being waited for.
		pause := max(50*time.Millisecond, 2*time.Since(began), min(time.Since(start)/10, time.Second))
		select {
		case <-deadline:
			t.Fatalf("waited %v for %s: %v", waitTimeout, what, err)
		case <-time.After(pause):
		}
	}
}

// eventuallyEqual waits until get returns want.
func eventuallyEqual[T any](t *testing.T, what string, want T, get func() T, opts ...cmp.Option) {
	t.Helper()
	eventually(t, what, func() error {
		if diff := cmp.Diff(want, get(), opts...); diff != "" {
			return fmt.Errorf("(-want +got):\n%s", diff)
		}
		return nil
	})
}
