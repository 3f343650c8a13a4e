// Package alerting decides what fires, words it, and labels it for routing.
//
// An alert's name and labels never change while it fires, and it is announced once
// when it begins and once when it ends, also across restarts.
package alerting

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// endedHold is how long the gauge of an alert that has ended stays at 0. Rules
// look back so as to ride out a restart, and only a 0 resolves them at once.
const endedHold = 24 * time.Hour

// Options are the settings of an [Alerter].
type Options struct {
	Config *config.Config
	// OwnURL and GrafanaURL are where the links in alerts lead.
	OwnURL, GrafanaURL string
	// Post has each alert put in the outbox when it begins and when it ends.
	Post bool
	// Health is optional.
	Health *health.List
}

// An Alerter keeps the alerts of a ledger.
type Alerter struct {
	Options
	ledger  ledger.AlertWriter
	history *history.History
}

// New returns an Alerter for l.
func New(l ledger.AlertWriter, h *history.History, o Options) *Alerter { return &Alerter{o, l, h} }

func (al *Alerter) judgingOf(track *ledger.Track) config.Judging {
	return al.Config.JudgingOf(&track.Track, al.ledger.MeasureOf(track).Better)
}

// Update works out what is firing, and records what has begun and ended.
func (al *Alerter) Update(ctx context.Context, view *history.View, now time.Time) error {
	now = now.UTC().Truncate(time.Millisecond)
	firing := map[string]ledger.Alert{}
	al.findIncidents(firing, view, now)
	al.findOverBudget(firing, now)
	al.findVanished(firing, view, now)
	al.findSilent(firing, view, now)
	al.findOverdue(firing, now)
	al.findUnhealthy(firing, now)
	if err := al.findRejections(ctx, firing); err != nil {
		return err
	}

	old := al.ledger.Alerts()
	alerts, news := make(map[string]ledger.Alert, len(firing)), []ledger.Alert(nil)
	for _, key := range slices.Sorted(maps.Keys(firing)) {
		a, before := firing[key], old[key]
		if a.StartedAt = now; !before.StartedAt.IsZero() && before.EndedAt.IsZero() {
			a.Name, a.Labels, a.StartedAt = before.Name, before.Labels, before.StartedAt
			if a.FirstSummary, a.FirstDescription = firstText(before); hasNewFiles(a, before) {
				a.FirstSummary, a.FirstDescription = a.Summary, a.Description
				news = append(news, a)
			}
		} else {
			a.FirstSummary, a.FirstDescription = a.Summary, a.Description
			news = append(news, a)
		}
		alerts[key] = a
	}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		a := old[key]
		if _, fires := firing[key]; fires {
			continue
		}
		if a.EndedAt.IsZero() {
			a.EndedAt, a.Value, a.Tracks = now, 0, nil
			news = append(news, a)
		}
		if now.Sub(a.EndedAt) < endedHold {
			alerts[key] = a
		}
	}
	if reflect.DeepEqual(alerts, old) {
		return nil
	}
	news = slices.DeleteFunc(news, func(a ledger.Alert) bool { return !al.Post || a.Name == "" })
	for i := range news {
		// A resolution says what the receiver was told had begun.
		news[i].Summary, news[i].Description = firstText(news[i])
	}
	return al.ledger.SetAlerts(ctx, now, alerts, news)
}

// firstText returns an alert's text as it began. One from an earlier release has only its last.
func firstText(a ledger.Alert) (summary, description string) {
	if a.FirstSummary == "" {
		return a.Summary, a.Description
	}
	return a.FirstSummary, a.FirstDescription
}

// findIncidents adds an alert for each incident and verdict that has a step that alerts.
func (al *Alerter) findIncidents(firing map[string]ledger.Alert, view *history.View, now time.Time) {
	for _, in := range al.ledger.Incidents() {
		open := map[string][]*ledger.Step{}
		for _, s := range in.Steps {
			if s.State == series.StateOpen && !al.muted(s.Track, now) {
				open[s.Verdict] = append(open[s.Verdict], s)
			}
		}
		for verdict, steps := range open {
			if slices.ContainsFunc(steps, func(s *ledger.Step) bool { return s.Alert == ledger.Alerting }) {
				key := in.ID.String() + " " + verdict
				firing[key] = al.incidentAlert(view, &in, steps, al.ledger.Alerts()[key].Workloads)
			}
		}
	}
}

// withLabels returns routing labels together with names and values in turn.
func withLabels(routing map[string]string, pairs ...string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, routing)
	for i := 0; i < len(pairs); i += 2 {
		labels[pairs[i]] = pairs[i+1]
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}
