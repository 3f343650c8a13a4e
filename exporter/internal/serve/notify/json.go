package notify

import (
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A payload is the body in the format json. Slack reads only Text; the other fields are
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
	Resolution   string            `json:"resolution,omitempty"`
	DashboardURL string            `json:"dashboard_url,omitempty"`
	TriageURL    string            `json:"triage_url,omitempty"`
	CompareURL   string            `json:"compare_url,omitempty"`
	StartedAt    time.Time         `json:"started_at"`
	EndedAt      time.Time         `json:"ended_at,omitzero"`
}

func newPayload(m ledger.Message) payload {
	a, c := m.Alert, chatOf(m.Alert)
	p := payload{
		Text: strings.TrimSpace(slackText.Replace(c.title+"\n"+c.text) + "\n" + slackLinks(c.links)),
		ID:   m.ID, Status: "firing", Alert: a.Name, Labels: a.Identity(), Summary: a.Summary, Description: a.Description, Resolution: a.Resolution,
		DashboardURL: a.DashboardURL, TriageURL: a.TriageURL, CompareURL: a.CompareURL, StartedAt: a.StartedAt, EndedAt: a.EndedAt,
	}
	if !a.EndedAt.IsZero() {
		p.Status = "resolved"
	}
	return p
}
