package ledger

import (
	"context"
	"maps"
	"reflect"
	"time"

	"github.com/benchtail/benchtail/exporter/series"
)

// An Alert is something that is, or lately was, worth telling someone.
type Alert struct {
	// Name is empty where it is only shown, as an improvement is.
	Name string `json:"name,omitempty"`
	// Family is the gauge that shows it with Labels and Value, if there is one.
	// Labels stay as they were when it began, lest it fire again.
	Family string            `json:"family,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Value  float64           `json:"value"`
	// Since is the time that it is about, in Unix milliseconds.
	Since int64 `json:"since"`

	Summary      string `json:"summary"`
	Description  string `json:"description,omitempty"`
	DashboardURL string `json:"dashboard_url,omitempty"`
	TriageURL    string `json:"triage_url,omitempty"`
	CompareURL   string `json:"compare_url,omitempty"`

	StartedAt time.Time `json:"started_at"`
	// EndedAt is zero while it fires.
	EndedAt time.Time `json:"ended_at,omitzero"`
}

// Identity returns the labels that tell it from other alerts of its name.
func (a *Alert) Identity() map[string]string {
	labels := maps.Clone(a.Labels)
	delete(labels, series.Verdict)
	delete(labels, series.Kind)
	return labels
}

// Alerts returns the alerts, by a key that is the caller's to choose.
func (c *catalog) Alerts() map[string]Alert {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.alerts
}

func (ch *changes) loadAlerts(ctx context.Context, db queryer) error {
	type row struct {
		key   string
		alert Alert
	}
	rows, err := collect(ctx, db, func(r *row) []any { return []any{&r.key, fromJSON{&r.alert}} }, `SELECT key, alert FROM alerts`)
	ch.alerts = map[string]Alert{}
	for _, r := range rows {
		ch.alerts[r.key] = r.alert
	}
	return err
}

// SetAlerts replaces all alerts.
func (tx *Tx) SetAlerts(alerts map[string]Alert) error {
	tx.changes.alerts = alerts
	for key := range tx.catalog.alerts {
		if _, kept := alerts[key]; !kept {
			if err := tx.exec(`DELETE FROM alerts WHERE key = ?`, key); err != nil {
				return err
			}
		}
	}
	for key, a := range alerts {
		if !reflect.DeepEqual(a, tx.catalog.alerts[key]) {
			if err := tx.exec(`INSERT OR REPLACE INTO alerts VALUES (?, ?)`, key, toJSON{a}); err != nil {
				return err
			}
		}
	}
	return nil
}

// A Message is an alert as it was when it began or ended.
type Message struct {
	ID    int64
	Alert Alert
}

// Post adds a message to the outbox.
func (tx *Tx) Post(a Alert) error {
	tx.changes.posted = true
	return tx.exec(`INSERT INTO outbox (alert) VALUES (?)`, toJSON{a})
}

// Posted receives once after any number of messages have been posted.
func (c *catalog) Posted() <-chan struct{} { return c.posted }

// Outbox returns the messages that have yet to be taken, oldest first.
func (l *Ledger) Outbox(ctx context.Context) ([]Message, error) {
	return collect(ctx, l.readers, func(m *Message) []any { return []any{&m.ID, fromJSON{&m.Alert}} }, `SELECT id, alert FROM outbox ORDER BY id`)
}

// Taken removes a message from the outbox.
func (tx *Tx) Taken(id int64) error { return tx.exec(`DELETE FROM outbox WHERE id = ?`, id) }
