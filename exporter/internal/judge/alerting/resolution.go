package alerting

import (
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// resolution says why an incident's alert has ended, with each reason once.
func (al *Alerter) resolution(view *history.View, a ledger.Alert, now time.Time) string {
	if a.Steps == nil {
		return ""
	}
	var steps []*ledger.Step
	for _, s := range al.ledger.Steps() {
		if _, own := slices.BinarySearch(a.Steps, s.ID); own {
			steps = append(steps, s)
		}
	}
	// A step that joined after a decision has its time, though the record does not list it.
	deciders := map[int64]string{}
	for _, d := range al.ledger.DecisionsOn(steps...) {
		deciders[d.At.UnixMilli()] = d.By
	}
	var reasons []string
	for _, s := range steps {
		if reason := al.whyClosed(view, s, topicOf(a), deciders[s.Decision.At.UnixMilli()], now); reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if reasons == nil {
		return "what is still open does not alert"
	}
	return list(reasons)
}

func (al *Alerter) whyClosed(view *history.View, s *ledger.Step, t topic, decider string, now time.Time) string {
	switch {
	case s.State == series.StateAcknowledged || s.State == series.StateDismissed:
		return display.Decision(s.State, decider, s.Decision.Note, s.Decision.At)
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
