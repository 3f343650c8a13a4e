package deploy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestIncidentNotifiesAndResolves runs the shipped servers against a stand-in
// for the daemon, so that it can close an incident at will.
func TestIncidentNotifiesAndResolves(t *testing.T) {
	t.Parallel()
	type notification struct {
		Status      string            `json:"status"`
		GroupLabels map[string]string `json:"groupLabels"`
		Annotations struct {
			Summary string `json:"summary"`
		} `json:"commonAnnotations"`
	}
	var latest atomic.Pointer[notification]
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			t.Errorf("decode notification: %v", err)
		}
		latest.Store(&n)
	}))
	t.Cleanup(webhook.Close)

	var openSteps atomic.Int64
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintln(w, `bench_incident_info{suite="a\\b",incident_id="i3",base_commit="0a1",commit="0b2",state="open"} 1`)
		fmt.Fprintln(w, `bench_incident_open_steps{suite="a\\b",incident_id="i3",verdict="regression"}`, openSteps.Load())
	}))
	t.Cleanup(daemon.Close)

	startPrometheus(t, daemon.Listener.Addr().String(), startAlertmanager(t, webhook.URL))

	expect := func(status string) {
		want := notification{Status: status, GroupLabels: map[string]string{"suite": `a\b`, "incident_id": "i3"}}
		want.Annotations.Summary = `a\b got worse in 0a1..0b2: 2 open steps`
		eventually(t, "a notification that is "+status, func() error {
			if diff := cmp.Diff(&want, latest.Load()); diff != "" {
				return errors.New(diff)
			}
			return nil
		})
	}
	openSteps.Store(2)
	expect("firing")
	openSteps.Store(0)
	expect("resolved")
}
