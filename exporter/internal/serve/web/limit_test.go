package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
)

func TestQueriesTakeTurnsAndAreBoundedInSize(t *testing.T) {
	s := Server{Config: &config.Config{Limits: config.Limits{QueryLimits: config.QueryLimits{QueryConcurrency: 1, QueryTimeout: config.Duration{Duration: 50 * time.Millisecond}}}}}
	limited := s.queryLimiter()
	ask := func(form string, handle endpoint) string {
		req, reply := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(form)), httptest.NewRecorder()
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		limited(handle).ServeHTTP(reply, req)
		return reply.Body.String()
	}
	var meanwhile string
	ask("", func(http.ResponseWriter, *http.Request) error {
		meanwhile = ask("", constant(1))
		return nil
	})
	if !strings.Contains(meanwhile, "limits.query_concurrency") || !strings.Contains(meanwhile, `"timeout"`) {
		t.Errorf("beside another query: got %s", meanwhile)
	}
	if got := ask("", constant(1)); !strings.Contains(got, "success") {
		t.Errorf("after it: got %s", got)
	}
	slow := func(_ http.ResponseWriter, r *http.Request) error {
		<-r.Context().Done()
		return r.Context().Err()
	}
	if got := ask("", slow); !strings.Contains(got, "limits.query_timeout") || !strings.Contains(got, `"timeout"`) {
		t.Errorf("a slow query: got %s", got)
	}
	if got := ask("query="+strings.Repeat("1", maxFormBytes), constant(1)); !strings.Contains(got, "too large") {
		t.Errorf("a long query: got %s", got)
	}
}
