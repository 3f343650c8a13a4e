package alerting

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// A topic is the steps of one verdict in one incident. It has an alert for each set of routing labels.
type topic struct{ incident, verdict string }

func topicOf(a ledger.Alert) topic {
	return topic{a.Labels[series.IncidentID], a.Labels[series.Verdict]}
}

// findIncidents adds the alerts of incidents, and returns the text of each topic that has any.
func (al *Alerter) findIncidents(firing map[string]ledger.Alert, view *history.View, now time.Time) map[topic]ledger.IncidentText {
	old := map[topic]map[string]ledger.Alert{}
	for key, a := range al.ledger.Alerts() {
		if old[topicOf(a)] == nil {
			old[topicOf(a)] = map[string]ledger.Alert{}
		}
		old[topicOf(a)][key] = a
	}
	texts := map[topic]ledger.IncidentText{}
	for _, in := range al.ledger.Incidents() {
		open := map[topic][]*ledger.Step{}
		for _, s := range in.Steps {
			if s.State == series.StateOpen && !al.muted(s.Track, now) {
				t := topic{in.ID.String(), s.Verdict}
				open[t] = append(open[t], s)
			}
		}
		for t, steps := range open {
			if !slices.ContainsFunc(steps, isAlerting) {
				continue
			}
			workloads := 0
			for _, a := range old[t] {
				if a.Fires() {
					workloads = max(workloads, a.Workloads, a.Incident.Workloads)
				}
			}
			whole := al.incidentAlert(view, &in, steps, workloads)
			texts[t] = ledger.IncidentText{
				Summary: whole.Summary, Description: whole.Description, DashboardURL: whole.DashboardURL, CompareURL: whole.CompareURL, Workloads: whole.Workloads,
			}
			for key, own := range al.divide(t, steps, old[t]) {
				if slices.ContainsFunc(own, isAlerting) {
					firing[key] = al.routedAlert(view, &in, own, old[t][key])
				}
			}
		}
	}
	return texts
}

func isAlerting(s *ledger.Step) bool { return s.Alert == ledger.Alerting }

// divide returns a topic's steps by the key of their alert. A step stays with the alert that fires
// for it, so that a change of alert_labels neither ends nor repeats one.
func (al *Alerter) divide(t topic, steps []*ledger.Step, old map[string]ledger.Alert) map[string][]*ledger.Step {
	byStep, byLabels := map[ledger.StepID]string{}, map[string]string{}
	for key, a := range old {
		// An ended alert's key is used again too, or two gauges would have the same labels.
		byLabels[fmt.Sprintf("%q", withLabels(a.Identity(), series.Suite, "", series.IncidentID, ""))] = key
		if !a.Fires() {
			continue
		}
		// One from an earlier release lists no steps, and stands for all.
		if a.Steps == nil {
			return map[string][]*ledger.Step{key: steps}
		}
		for _, id := range a.Steps {
			byStep[id] = key
		}
	}
	divided := map[string][]*ledger.Step{}
	for _, s := range steps {
		key, known := byStep[s.ID]
		if !known {
			labels := fmt.Sprintf("%q", withLabels(al.routingOf(s)))
			if key, known = byLabels[labels]; !known {
				key = t.incident + " " + t.verdict + " " + labels
			}
		}
		divided[key] = append(divided[key], s)
	}
	return divided
}

func (al *Alerter) routingOf(s *ledger.Step) map[string]string {
	return al.judgingOf(al.ledger.Track(s.Track)).AlertLabels
}

// routedAlert is the alert of steps that share their routing labels. While it fires, it remembers
// those that have closed, so that it can say why it ends.
func (al *Alerter) routedAlert(view *history.View, in *ledger.Incident, steps []*ledger.Step, before ledger.Alert) ledger.Alert {
	if !before.Fires() {
		before = ledger.Alert{}
	}
	a := al.incidentAlert(view, in, steps, before.Workloads)
	maps.Copy(a.Labels, withLabels(al.routingOf(steps[0])))
	a.Steps = slices.Clone(before.Steps)
	for _, s := range steps {
		a.Steps = append(a.Steps, s.ID)
	}
	slices.Sort(a.Steps)
	a.Steps = slices.Compact(a.Steps)
	return a
}
