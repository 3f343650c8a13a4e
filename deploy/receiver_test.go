package deploy_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// A receiver is a webhook that keeps the messages it takes.
type receiver[M any] struct {
	url string
	// While down is set, messages are only counted as refused.
	down    atomic.Bool
	refused atomic.Int64

	mu       sync.Mutex
	messages []M
}

func startReceiver[M any](t *testing.T) *receiver[M] {
	t.Helper()
	r := new(receiver[M])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if r.down.Load() {
			r.refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		var m M
		if err := json.NewDecoder(req.Body).Decode(&m); err != nil {
			t.Errorf("decode a message: %v", err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.messages = append(r.messages, m)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver[M]) received() []M {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.messages)
}
