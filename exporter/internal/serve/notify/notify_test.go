package notify

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/retry"
)

func TestAnOutageAndARestartLoseNoMessage(t *testing.T) {
	var up atomic.Bool
	received := make(chan payload, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var p payload
		if err := json.NewDecoder(r.Body).Decode(&p); err != nil || !up.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		received <- p
	}))
	defer server.Close()

	dir := t.TempDir()
	l := ledgertest.Open(t, dir)
	n := New(new(config.Config).Destinations([]*url.URL{{Scheme: "http", Host: server.Listener.Addr().String(), Path: "/secret"}}), l.Outbox, nil, slog.New(slog.DiscardHandler))
	w := (*n.queues.Load())[0]
	firing := ledger.Alert{Name: "A", Summary: "worse in <!channel> & more", Description: "a → b", TriageURL: "http://own/?a|b&c"}
	ended := firing
	ended.EndedAt = time.Now()
	if err := l.AlertWriter.SetAlerts(t.Context(), time.Now(), nil, []ledger.Alert{firing, ended}); err != nil {
		t.Fatal(err)
	}
	if err := n.sync(t.Context(), w); err == nil || w.problem() == nil || strings.Contains(err.Error(), "secret") {
		t.Fatalf("got the error %v", err)
	}

	l.Close()
	n.outbox = ledgertest.Open(t, dir).Outbox
	up.Store(true)
	if err := errors.Join(n.sync(t.Context(), w), n.sync(t.Context(), w)); err != nil || len(received) != 2 {
		t.Fatalf("got %d messages and error %v, want 2", len(received), err)
	}
	const text = "worse in &lt;!channel&gt; &amp; more\na → b\n<http://own/?a%7Cb&amp;c|Triage>"
	if got := <-received; got.Status != "firing" || got.Text != text || got.Summary != firing.Summary {
		t.Errorf("got %+v, want the text %q", got, text)
	}
	if got := <-received; got.Status != "resolved" {
		t.Errorf("got %+v, want it resolved", got)
	}
}

func TestAWebhookThatAsksForTimeGetsItAndHoldsUpNoOther(t *testing.T) {
	var busy atomic.Bool
	received := map[string]*atomic.Int64{"/a": {}, "/b": {}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/a" && busy.Load() {
			w.Header().Set("Retry-After", "90")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		received[r.URL.Path].Add(1)
	}))
	defer server.Close()
	l, host := ledgertest.Open(t, t.TempDir()), server.Listener.Addr().String()
	n := New(new(config.Config).Destinations([]*url.URL{{Scheme: "http", Host: host, Path: "/a"}, {Scheme: "http", Host: host, Path: "/b"}}), l.Outbox, nil, slog.New(slog.DiscardHandler))
	// The first has no destinations, as an earlier release left it.
	if err := l.AlertWriter.SetAlerts(t.Context(), time.Now(), nil, []ledger.Alert{{Name: "A"}, {Name: "B", To: []string{"webhook", "webhook 2"}}}); err != nil {
		t.Fatal(err)
	}

	busy.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	retry.Forever(ctx, time.Second, func() error { return n.sync(ctx, (*n.queues.Load())[0]) }, func(_ error, pause time.Duration) {
		if cancel(); pause != 90*time.Second {
			t.Errorf("it pauses for %v", pause)
		}
	})
	if err := errors.Join(n.sync(t.Context(), (*n.queues.Load())[1]), n.sync(t.Context(), (*n.queues.Load())[1])); err != nil || received["/b"].Load() != 2 {
		t.Fatalf("the other got %d messages, and the error is %v", received["/b"].Load(), err)
	}
	restarted := New(n.Destinations(), l.Outbox, nil, n.log)
	if err := restarted.sync(t.Context(), (*restarted.queues.Load())[1]); err != nil || received["/b"].Load() != 2 {
		t.Fatalf("after a restart, the other has %d messages, and the error is %v", received["/b"].Load(), err)
	}
	busy.Store(false)
	err := n.sync(t.Context(), (*n.queues.Load())[0])
	if left, _ := l.Outbox.Messages(t.Context()); err != nil || received["/a"].Load() != 2 || len(left) > 0 || (*n.queues.Load())[0].problem() != nil {
		t.Errorf("it got %d messages, %d are left, and the error is %v", received["/a"].Load(), len(left), err)
	}
}

func TestAMessageIsDroppedAndLoggedOnlyForADestinationThatIsGone(t *testing.T) {
	var log strings.Builder
	l := ledgertest.Open(t, t.TempDir())
	n := New([]config.Destination{{Name: "here"}}, l.Outbox, nil, slog.New(slog.NewTextHandler(&log, nil)))
	messages := []ledger.Alert{{Summary: "unaddressed"}, {Summary: "both", To: []string{"gone", "here"}}, {Summary: "one", To: []string{"gone"}}}
	if err := errors.Join(l.AlertWriter.SetAlerts(t.Context(), time.Now(), nil, messages), n.dropOrphans(t.Context())); err != nil {
		t.Fatal(err)
	}
	left, err := l.Outbox.Messages(t.Context())
	if len(left) != 1 || strings.Join(left[0].Alert.To, ",") != "here" || strings.Count(log.String(), "Dropped") != len(messages) {
		t.Errorf("got %+v, the error %v and the log\n%s", left, err, &log)
	}
}

func TestAlertmanagerIsRemindedOfItsOwnAlertsWhileTheyFire(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var reminders atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var got []postableAlert
		if err := json.NewDecoder(r.Body).Decode(&got); ctx.Err() == nil && (err != nil || len(got) != 1 || got[0].Labels["alertname"] != "A" || time.Until(got[0].EndsAt) < 50*time.Minute) {
			t.Errorf("got %+v and the error %v", got, err)
		}
		if reminders.Add(1) == 5 {
			cancel()
		}
	}))
	defer server.Close()
	earlier := time.Now().Add(-time.Hour)
	alerts := map[string]ledger.Alert{
		"firing":    {Name: "A", To: []string{"am"}, StartedAt: earlier},
		"ended":     {Name: "B", To: []string{"am"}, StartedAt: earlier, EndedAt: earlier},
		"another's": {Name: "C", To: []string{"other"}, StartedAt: earlier},
	}
	d := config.Destination{Name: "am", Format: config.FormatAlertmanager, URL: config.URL{Value: &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}}}
	n := New([]config.Destination{d}, ledgertest.Open(t, t.TempDir()).Outbox, func() map[string]ledger.Alert { return alerts }, slog.New(slog.DiscardHandler))
	n.resendEvery = time.Millisecond
	if n.Run(ctx); reminders.Load() < 5 {
		t.Errorf("got %d reminders", reminders.Load())
	}
}
