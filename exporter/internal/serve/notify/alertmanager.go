package notify

import (
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const (
	alertmanagerPath = "/api/v2/alerts"
	// toleratedOutage is how long Alertmanager keeps an alert firing without word from
	// the daemon. The rules allow the same.
	toleratedOutage = time.Hour
	// resolvedFor is how long Alertmanager asks its clients to repeat a resolution.
	resolvedFor = 5 * time.Minute
)

// A postableAlert has the labels and annotations that the rules would give an alert.
type postableAlert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  annotations       `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL,omitempty"`
}

type annotations struct {
	Summary      string `json:"summary"`
	Description  string `json:"description,omitempty"`
	Resolution   string `json:"resolution,omitempty"`
	DashboardURL string `json:"dashboard_url,omitempty"`
	TriageURL    string `json:"triage_url,omitempty"`
	CompareURL   string `json:"compare_url,omitempty"`
}

// forAlertmanager has an alert that still fires expire at the given time.
func forAlertmanager(a ledger.Alert, end time.Time) postableAlert {
	if !a.EndedAt.IsZero() {
		end = a.EndedAt
	}
	// If the clock was set back, Alertmanager would refuse it for good.
	if end.Before(a.StartedAt) {
		a.StartedAt = end
	}
	return postableAlert{
		Labels: a.AllLabels(), StartsAt: a.StartedAt, EndsAt: end, GeneratorURL: a.TriageURL,
		Annotations: annotations{a.Summary, a.Description, a.Resolution, a.DashboardURL, a.TriageURL, a.CompareURL},
	}
}

// reminder returns the alerts to send a destination again. Alertmanager lets them expire
// otherwise, and forgets them when it restarts.
func reminder(alerts map[string]ledger.Alert, destination string, now time.Time) (body []postableAlert) {
	for _, a := range alerts {
		if slices.Contains(a.To, destination) && (a.Fires() || now.Sub(a.EndedAt) < resolvedFor) {
			body = append(body, forAlertmanager(a, now.Add(toleratedOutage)))
		}
	}
	return body
}
