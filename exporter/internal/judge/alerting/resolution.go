package alerting

import (
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// resolution says why an incident's alert has ended, with each reason once.
func (al *Alerter) resolution(view *history.View, a ledger.Alert, now time.Time) string {
	var reasons []string
	steps := al.ledger.Steps()
	for _, id := range a.Steps {
		// A repair can leave an alert without its steps.
		if int(id) > len(steps) {
			continue
		}
		if reason := al.whyClosed(view, steps[id-1], topicOf(a), now); reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if len(a.Steps) > 0 && reasons == nil {
		return "what is still open does not alert"
	}
	return list(reasons)
}

func (al *Alerter) whyClosed(view *history.View, s *ledger.Step, t topic, now time.Time) string {
	switch {
	case s.State == series.StateAcknowledged || s.State == series.StateDismissed:
		if s.Decision.Note == "" {
			return s.State
		}
		return s.State + ": " + s.Decision.Note
	case s.State == series.StateRecovered:
		if by := al.ledger.Recovery(s); by != nil {
			return "recovered " + al.where(view, by)
		}
		return s.State
	case s.State == ledger.StateRetired:
		return "the results no longer show it"
	case al.muted(s.Track, now):
		return "muted: " + al.ledger.MuteOf(&al.ledger.Track(s.Track).Track, now).Reason
	case s.Incident.String() != t.incident:
		return fmt.Sprint("now part of incident ", s.Incident)
	case s.Verdict != t.verdict:
		return "its verdict is now " + s.Verdict
	}
	return ""
}
