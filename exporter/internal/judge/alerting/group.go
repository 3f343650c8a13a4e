package alerting

import (
	"cmp"
	"fmt"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// groups gather tracks into one alert for each suite and set of routing labels.
type groups map[string]*group

type group struct {
	labels map[string]string
	first  *ledger.Track
	tracks []ledger.TrackID
	items  []string
}

func (r groups) add(track *ledger.Track, routing map[string]string, item string) {
	labels := withLabels(routing, series.Suite, track.Suite)
	key := fmt.Sprintf("%q", labels)
	if r[key] == nil {
		r[key] = &group{labels: labels, first: track}
	}
	r[key].tracks, r[key].items = append(r[key].tracks, track.ID), append(r[key].items, item)
}

func (al *Alerter) fire(firing map[string]ledger.Alert, r groups, name, family, noun, predicate string) {
	for key, e := range r {
		if name == series.AlertVanished {
			e.tracks = nil // That they have ended is just what it says.
		}
		firing[name+" "+key] = ledger.Alert{
			Tracks: e.tracks,
			Name:   name, Family: family, Labels: e.labels, Value: float64(len(e.items)), DashboardURL: al.DashboardURL(e.first),
			Summary: fmt.Sprintf("%s: %s %s", e.first.Suite, display.Count(len(e.items), noun), predicate), Description: list(e.items),
		}
	}
}

// isNews reports whether a run was made within the maximum age.
func (al *Alerter) isNews(run *ledger.Run, now time.Time) bool {
	return now.Sub(madeAt(run)) < al.Config.Alerts.MaxAge.Duration
}

func madeAt(run *ledger.Run) time.Time { return cmp.Or(run.RunTime, time.UnixMilli(run.Time)) }
