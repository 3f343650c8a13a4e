// Package alerting decides what fires, words it, and labels it for routing.
//
// An alert's name and labels never change while it fires, and it is announced once
// when it begins and once when it ends, also across restarts.
package alerting

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/functions"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// endedHold is how long the gauge of an alert that has ended stays at 0. Rules
// look back so as to ride out a restart, and only a 0 resolves them at once.
const endedHold = 24 * time.Hour

// Options are the settings of an [Alerter].
type Options struct {
	Config *config.Config
	// OwnURL and GrafanaURL are where the links in alerts lead.
	OwnURL, GrafanaURL string
	// Destinations returns where alerts are sent now. It is optional.
	Destinations func() []config.Destination
	// Health is optional.
	Health *health.List
	// Functions, if set, names the top function of a step that has profiles.
	Functions *functions.Finder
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
	texts := al.findIncidents(firing, view, now)
	al.findOverBudget(firing, now)
	al.findVanished(firing, view, now)
	al.findSilent(firing, view, now)
	al.findOverdue(firing, now)
	al.findUnhealthy(firing, now)
	if err := al.findRejections(ctx, firing); err != nil {
		return err
	}

	old, destinations := al.ledger.Alerts(), al.destinations()
	alerts, news := make(map[string]ledger.Alert, len(firing)), []ledger.Alert(nil)
	tell := func(a ledger.Alert, to []string) {
		if a.To, a.Steps, a.Incident = to, nil, (ledger.IncidentText{}); len(to) > 0 {
			news = append(news, a)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(firing)) {
		a, before := firing[key], old[key]
		var told []string
		a.StartedAt, a.FirstSummary, a.FirstDescription = now, a.Summary, a.Description
		if before.Fires() {
			a.Name, a.Labels, a.StartedAt = before.Name, before.Labels, before.StartedAt
			if !hasNewFiles(a, before) {
				a.FirstSummary, a.FirstDescription = firstText(before)
				told = stillTold(before, destinations)
			}
		}
		// A destination that is added while an alert fires is told too.
		untold := slices.DeleteFunc(route(a, destinations), func(name string) bool { return slices.Contains(told, name) })
		tell(a, untold)
		a.To, a.Incident = append(append([]string{}, told...), untold...), texts[topicOf(a)]
		alerts[key] = a
	}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		a := old[key]
		if _, fires := firing[key]; fires {
			continue
		}
		if a.EndedAt.IsZero() {
			told := stillTold(a, destinations)
			a.EndedAt, a.Value, a.Tracks, a.Steps, a.Resolution = now, 0, nil, nil, al.resolution(view, a, now)
			// A resolution says what the receiver was told had begun, even if it no longer matches.
			message := a
			message.Summary, message.Description = firstText(a)
			tell(message, told)
		}
		// A rule may read the incident's text from any of its alerts, so an ended one keeps up.
		if a.Incident = cmp.Or(texts[topicOf(a)], a.Incident); now.Sub(a.EndedAt) < endedHold {
			alerts[key] = a
		}
	}
	if reflect.DeepEqual(alerts, old) {
		return nil
	}
	return al.ledger.SetAlerts(ctx, now, alerts, news)
}

// stillTold returns the destinations that know of an alert. One that is gone is forgotten, since
// its messages are dropped, and so it is told again if it returns.
func stillTold(a ledger.Alert, destinations []config.Destination) []string {
	return slices.DeleteFunc(slices.Clone(toldOf(a, destinations)), func(name string) bool {
		return !slices.ContainsFunc(destinations, func(d config.Destination) bool { return d.Name == name })
	})
}

// firstText returns an alert's text as it began. One from an earlier release has only its last.
func firstText(a ledger.Alert) (summary, description string) {
	if a.FirstSummary == "" {
		return a.Summary, a.Description
	}
	return a.FirstSummary, a.FirstDescription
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
