// Package alerting decides what fires, words it and labels it for routing.
package alerting

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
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
}

// An Alerter keeps the alerts of a ledger.
type Alerter struct {
	Options
	ledger  ledger.AlertWriter
	history *history.History
}

// New returns an Alerter for l.
func New(l ledger.AlertWriter, h *history.History, o Options) *Alerter { return &Alerter{o, l, h} }

func (t *Alerter) judgingOf(track *ledger.Track) config.Judging {
	return t.Config.JudgingOf(&track.Track, t.ledger.MeasureOf(track).Better)
}

// Update works out what is firing, and records what has begun and ended.
func (t *Alerter) Update(ctx context.Context, o *history.View, now time.Time) error {
	now = now.UTC().Truncate(time.Millisecond)
	firing := map[string]ledger.Alert{}
	t.findIncidents(firing)
	t.findOverBudget(firing, now)
	t.findVanished(firing, o, now)
	t.findSilent(firing, o, now)
	if err := t.findRejections(ctx, firing); err != nil {
		return err
	}

	old := t.ledger.Alerts()
	alerts, news := make(map[string]ledger.Alert, len(firing)), []ledger.Alert(nil)
	for _, key := range slices.Sorted(maps.Keys(firing)) {
		a, before := firing[key], old[key]
		if a.StartedAt = now; !before.StartedAt.IsZero() && before.EndedAt.IsZero() {
			a.Name, a.Labels, a.StartedAt = before.Name, before.Labels, before.StartedAt
		} else {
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
			a.EndedAt, a.Value = now, 0
			news = append(news, a)
		}
		if now.Sub(a.EndedAt) < endedHold {
			alerts[key] = a
		}
	}
	if reflect.DeepEqual(alerts, old) {
		return nil
	}
	news = slices.DeleteFunc(news, func(a ledger.Alert) bool { return !t.Post || a.Name == "" })
	return t.ledger.SetAlerts(ctx, now, alerts, news)
}

// findIncidents adds an alert for each incident and verdict that has a step that alerts.
func (t *Alerter) findIncidents(firing map[string]ledger.Alert) {
	for _, in := range t.ledger.Incidents() {
		open := map[string][]*ledger.Step{}
		for _, s := range in.Steps {
			if s.State == series.StateOpen {
				open[s.Verdict] = append(open[s.Verdict], s)
			}
		}
		for verdict, steps := range open {
			if slices.ContainsFunc(steps, func(s *ledger.Step) bool { return s.News == ledger.Alerting }) {
				firing[in.ID.String()+" "+verdict] = t.incidentAlert(&in, steps)
			}
		}
	}
}

func (t *Alerter) findRejections(ctx context.Context, firing map[string]ledger.Alert) error {
	rejections, err := t.ledger.Rejections(ctx)
	if len(rejections) > 0 {
		causes := make([]string, len(rejections))
		for i, r := range rejections {
			causes[i] = r.Cause
		}
		// Its gauge is among the daemon's health.
		firing[series.AlertRejected] = ledger.Alert{
			Name: series.AlertRejected, Value: float64(len(rejections)), Description: list(causes),
			Summary: fmt.Sprintf("benchtail cannot read %s in its drop folder", display.Count(len(rejections), "file")),
		}
	}
	return err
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
