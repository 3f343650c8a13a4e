package deploy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// TestIncidentNotifiesAndResolves runs the shipped servers against a stand-in
// for the daemon, so that it can close an incident at will.
func TestIncidentNotifiesAndResolves(t *testing.T) {
	t.Parallel()
	var openSteps atomic.Int64
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintln(w, `bench_incident_info{suite="a\\b",incident_id="i3",base_commit="0a1",commit="0b2",state="open"} 1`)
		fmt.Fprintln(w, `bench_incident_open_steps{suite="a\\b",incident_id="i3",verdict="regression"}`, openSteps.Load())
	}))
	t.Cleanup(daemon.Close)

	alertmanager, sent := startAlertmanager(t)
	startPrometheus(t, daemon.Listener.Addr().String(), alertmanager)

	var want []notification
	expect := func(status string) {
		want = append(want, notification{
			Status:      status,
			GroupLabels: map[string]string{"suite": `a\b`, "incident_id": "i3"},
			Annotations: annotations{Summary: `a\b got worse in 0a1..0b2: 2 open steps`},
		})
		eventuallyEqual(t, "a notification that is "+status, want, sent)
	}
	openSteps.Store(2)
	expect("firing")
	openSteps.Store(0)
	expect("resolved")
}
