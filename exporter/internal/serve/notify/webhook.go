// Package notify sends alerts to webhooks, for installations without Prometheus
// and Alertmanager.
//
// Messages wait in the ledger's outbox, and are sent in order. One is removed only
// when every receiver has accepted it or permanently rejected it, so an outage or a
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
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/retry"
)

const timeout = 30 * time.Second

// A Webhook sends alerts to one receiver. Its URL is treated as a secret, because
// Slack's contain a token: errors name only the host.
type Webhook struct {
	URL *url.URL
	// sent is the id of the last message that it is done with.
	sent    atomic.Int64
	failure atomic.Pointer[error]
	wake    chan struct{}
}

// Problem returns why the last message that was tried has not been accepted, or nil.
func (w *Webhook) Problem() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// A Notifier sends the outbox to webhooks. One that is away does not hold up the others.
type Notifier struct {
	Webhooks []*Webhook
	outbox   ledger.Outbox
	log      *slog.Logger
}

// New returns a Notifier with a webhook for each URL.
func New(urls []*url.URL, outbox ledger.Outbox, log *slog.Logger) *Notifier {
	n := &Notifier{outbox: outbox, log: log}
	for _, u := range urls {
		n.Webhooks = append(n.Webhooks, &Webhook{URL: u, wake: make(chan struct{}, 1)})
	}
	return n
}

// Run sends messages in order until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	var senders sync.WaitGroup
	defer senders.Wait()
	for _, w := range n.Webhooks {
		senders.Go(func() {
			for ctx.Err() == nil {
				retry.Forever(ctx, time.Minute, func() error { return n.sync(ctx, w) }, func(err error, pause time.Duration) {
					n.log.Warn("Cannot send an alert; it waits in the ledger", "err", err, "retry_in", pause.Round(time.Millisecond))
				})
				select {
				case <-ctx.Done():
				case <-w.wake:
				}
			}
		})
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.outbox.Posted():
		}
		for _, w := range n.Webhooks {
			if len(w.wake) == 0 {
				w.wake <- struct{}{}
			}
		}
	}
}

// sync sends a webhook the messages that it has yet to get. It stops at the first error that is
// worth a retry. The last webhook to be done with a message removes it.
func (n *Notifier) sync(ctx context.Context, w *Webhook) error {
	messages, err := n.outbox.Messages(ctx)
	for _, m := range messages {
		if m.ID > w.sent.Load() {
			err := w.send(ctx, m)
			if w.failure.Store(&err); errors.As(err, new(refusal)) {
				n.log.Error("The webhook has permanently refused an alert", "summary", m.Alert.Summary, "err", err)
			} else if err != nil {
				return err
			}
			w.sent.Store(m.ID)
		}
		if !slices.ContainsFunc(n.Webhooks, func(other *Webhook) bool { return other.sent.Load() < m.ID }) {
			if err := n.outbox.Remove(ctx, m.ID); err != nil {
				return err
			}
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
		err = retry.AsAsked(fmt.Errorf("%s answered %s: %s", w.URL.Host, resp.Status, bytes.TrimSpace(reason)), resp.Header)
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
