package notify

import (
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

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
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
	w := Webhook{URL: &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), Path: "/secret"}, Outbox: l.Outbox, Log: slog.New(slog.DiscardHandler)}
	firing := ledger.Alert{Name: "A", Summary: "worse in <!channel> & more", Description: "a → b", TriageURL: "http://own/?a|b&c"}
	ended := firing
	ended.EndedAt = time.Now()
	if err := l.AlertWriter.SetAlerts(t.Context(), time.Now(), nil, []ledger.Alert{firing, ended}); err != nil {
		t.Fatal(err)
	}
	if err := w.Sync(t.Context()); err == nil || strings.Contains(err.Error(), "secret") {
		t.Fatalf("got the error %v", err)
	}

	l.Close()
	w.Outbox = ledgertest.Open(t, dir).Outbox
	up.Store(true)
	if err := errors.Join(w.Sync(t.Context()), w.Sync(t.Context())); err != nil || len(received) != 2 {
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
