// Package notify sends alerts to a webhook, for installations without Prometheus
// and Alertmanager.
//
// Messages wait in the ledger's outbox, and are sent in order. One is removed only
// when the receiver has accepted it or permanently rejected it, so an outage or a
// restart loses none. A message may be sent twice, with the same id.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/retry"
)

const timeout = 30 * time.Second

// A Webhook sends alerts to one receiver. Its URL is treated as a secret, because
// Slack's contain a token: errors name only the host.
type Webhook struct {
	URL    *url.URL
	Outbox ledger.Outbox
	Log    *slog.Logger
}

// Run sends messages in order until ctx ends.
func (w *Webhook) Run(ctx context.Context) {
	for ctx.Err() == nil {
		retry.Forever(ctx, time.Minute, func() error { return w.Sync(ctx) }, func(err error, pause time.Duration) {
			w.Log.Warn("Cannot send an alert; it waits in the ledger", "err", err, "retry_in", pause.Round(time.Millisecond))
		})
		select {
		case <-ctx.Done():
		case <-w.Outbox.Posted():
		}
	}
}

// Sync sends the messages in the outbox. It stops at the first error that is worth
// a retry.
func (w *Webhook) Sync(ctx context.Context) error {
	messages, err := w.Outbox.Messages(ctx)
	for _, m := range messages {
		if err := w.send(ctx, m); errors.As(err, new(refusal)) {
			w.Log.Error("The webhook has permanently refused an alert", "summary", m.Alert.Summary, "err", err)
		} else if err != nil {
			return err
		}
		if err := w.Outbox.Remove(ctx, m.ID); err != nil {
			return err
		}
	}
	return err
}

func (w *Webhook) send(ctx context.Context, m ledger.Message) error {
	body, err := json.Marshal(newPayload(m))
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL is not valid")
	}
	req.Header.Set("Content-Type", "application/json")
	// Follow no redirects: they turn a POST into a GET, and a login page would then
	// look like success.
	client := http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return fmt.Errorf("%s: %w", w.URL.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		reason, _ := io.ReadAll(io.LimitReader(resp.Body, 200)) // If this fails, the status is enough.
		err = fmt.Errorf("%s answered %s: %s", w.URL.Host, resp.Status, bytes.TrimSpace(reason))
	}
	if resp.StatusCode == http.StatusRequestEntityTooLarge || resp.StatusCode == http.StatusUnprocessableEntity {
		return refusal{err}
	}
	return err
}

// A refusal is a permanent rejection of one message, which is dropped so that it
// does not block the rest. Status 400 does not count, because a wrong URL gets it
// too.
type refusal struct{ error }

// A payload is the body of a request. Slack reads only Text; the other fields are
// for generic receivers.
type payload struct {
	Text string `json:"text"`
	// ID is the same if the message is sent again.
	ID           int64             `json:"id"`
	Status       string            `json:"status"`
	Alert        string            `json:"alert"`
	Labels       map[string]string `json:"labels,omitempty"`
	Summary      string            `json:"summary"`
	Description  string            `json:"description,omitempty"`
	DashboardURL string            `json:"dashboard_url,omitempty"`
	TriageURL    string            `json:"triage_url,omitempty"`
	CompareURL   string            `json:"compare_url,omitempty"`
	StartedAt    time.Time         `json:"started_at"`
	EndedAt      time.Time         `json:"ended_at,omitzero"`
}

// slackText escapes text for Slack, so that a commit's subject cannot mention a
// channel or forge a link.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func newPayload(m ledger.Message) payload {
	a := m.Alert
	p := payload{
		ID: m.ID, Status: "firing", Alert: a.Name, Labels: a.Identity(), Summary: a.Summary, Description: a.Description,
		DashboardURL: a.DashboardURL, TriageURL: a.TriageURL, CompareURL: a.CompareURL, StartedAt: a.StartedAt, EndedAt: a.EndedAt,
	}
	if !a.EndedAt.IsZero() {
		p.Status, p.Text = "resolved", "Resolved: "+slackText.Replace(a.Summary)
		return p
	}
	var links []string
	for _, link := range [][2]string{{a.TriageURL, "Triage"}, {a.DashboardURL, "Dashboard"}, {a.CompareURL, "Commits"}} {
		if link[0] != "" {
			links = append(links, fmt.Sprintf("<%s|%s>", strings.ReplaceAll(slackText.Replace(link[0]), "|", "%7C"), link[1]))
		}
	}
	p.Text = strings.TrimSpace(slackText.Replace(a.Summary+"\n"+a.Description) + "\n" + strings.Join(links, " · "))
	return p
}
