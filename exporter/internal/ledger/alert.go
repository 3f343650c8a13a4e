package ledger

import (
	"context"
	"maps"
	"reflect"
	"time"

	"github.com/benchtail/benchtail/exporter/series"
)

// An Alert is a notification that is firing, or that ended recently.
type Alert struct {
	// Name is empty for one that has a gauge but notifies nobody, such as an improvement.
	Name string `json:"name,omitempty"`
	// Family names the gauge that exposes it with Labels and Value, if there is one.
	// Labels never change while it fires, since new labels would count as a new alert.
	Family string            `json:"family,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Value  float64           `json:"value"`
	// Since is when the event that it reports happened, in Unix milliseconds.
	Since int64 `json:"since"`

	Summary      string `json:"summary"`
	Description  string `json:"description,omitempty"`
	DashboardURL string `json:"dashboard_url,omitempty"`
	TriageURL    string `json:"triage_url,omitempty"`
	CompareURL   string `json:"compare_url,omitempty"`

	// Tracks are the tracks that it is about. They stay live while it fires.
	Tracks []TrackID `json:"tracks,omitempty"`
	// Files are the rejected ones that it is about.
	Files []string `json:"files,omitempty"`
	// Workloads is the largest number of workloads that an incident's alert has covered.
	Workloads int `json:"workloads,omitempty"`
	// FirstSummary and FirstDescription are its text when it began to fire. The
	// message that resolves it repeats them.
	FirstSummary     string `json:"first_summary,omitempty"`
	FirstDescription string `json:"first_description,omitempty"`

	// Steps are all that an incident's alert has covered since it began.
	Steps []StepID `json:"steps,omitempty"`
	// Incident is the text for the whole incident, of which the alert may cover only one team's workloads.
	Incident IncidentText `json:"incident,omitzero"`
	// Resolution says why an incident's alert has ended.
	Resolution string `json:"resolution,omitempty"`
	// To names the destinations that have been told of it or, in a [Message], those that have
	// yet to get that. It is nil only if an earlier release wrote it.
	To []string `json:"to,omitzero"`

	StartedAt time.Time `json:"started_at"`
	// EndedAt is zero while it fires.
	EndedAt time.Time `json:"ended_at,omitzero"`
}

// An IncidentText has the fields of an [Alert] that differ between the alerts of one incident.
type IncidentText struct {
	Summary      string `json:"summary,omitempty"`
	Description  string `json:"description,omitempty"`
	DashboardURL string `json:"dashboard_url,omitempty"`
	CompareURL   string `json:"compare_url,omitempty"`
	Workloads    int    `json:"workloads,omitempty"`
}

// Fires reports whether it has begun and not ended.
func (a *Alert) Fires() bool { return !a.StartedAt.IsZero() && a.EndedAt.IsZero() }

// AllLabels returns its identity with the labels that a rule would add.
func (a *Alert) AllLabels() map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, a.Identity())
	if labels["alertname"], labels["severity"] = a.Name, "warning"; a.Name == series.AlertEnvironment {
		labels["severity"] = "info"
	}
	return labels
}

// Identity returns the labels that tell it from other alerts of its name.
func (a *Alert) Identity() map[string]string {
	labels := maps.Clone(a.Labels)
	delete(labels, series.Verdict)
	delete(labels, series.Kind)
	return labels
}

// Alerts returns the alerts, under the keys that [AlertWriter.SetAlerts] was given.
func (l Findings) Alerts() map[string]Alert {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.alerts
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

// SetAlerts replaces all alerts and adds messages to the outbox, in one transaction.
func (l AlertWriter) SetAlerts(ctx context.Context, now time.Time, alerts map[string]Alert, messages []Alert) error {
	return l.update(ctx, now, func(tx *transaction) error {
		tx.changes.posted = len(messages) > 0
		for _, a := range messages {
			if err := tx.exec(`INSERT INTO outbox (alert) VALUES (?)`, toJSON{a}); err != nil {
				return err
			}
		}
		return tx.setAlerts(alerts)
	})
}

func (tx *transaction) setAlerts(alerts map[string]Alert) error {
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
