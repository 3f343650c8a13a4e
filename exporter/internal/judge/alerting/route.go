package alerting

import (
	"fmt"
	"slices"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// checkRouting names the check that every alert has a destination.
const checkRouting = "routing"

func (al *Alerter) destinations() []config.Destination {
	if al.Destinations == nil {
		return nil
	}
	return al.Destinations()
}

// route returns the names of the destinations that an alert matches.
func route(a ledger.Alert, destinations []config.Destination) (names []string) {
	all := a.AllLabels()
	for _, d := range destinations {
		if a.Name != "" && d.Matches(all) {
			names = append(names, d.Name)
		}
	}
	return names
}

// toldOf returns the destinations that have been told of a firing alert. An earlier
// release kept no list, and told the webhooks.
func toldOf(a ledger.Alert, destinations []config.Destination) []string {
	if a.To != nil {
		return a.To
	}
	return route(a, slices.DeleteFunc(slices.Clone(destinations), func(d config.Destination) bool { return !d.FromFlag }))
}

// Unrouted returns an error that names the firing alerts that match no destination, or nil.
func (al *Alerter) Unrouted() error {
	var lost []string
	destinations := al.destinations()
	for _, a := range al.ledger.Alerts() {
		// The alert about this very check would keep it failing for good.
		own := a.Name == series.AlertUnhealthy && a.Labels[series.Check] == checkRouting
		if a.Name != "" && a.Fires() && !own && route(a, destinations) == nil {
			lost = append(lost, a.Name+labels.FromMap(a.Identity()).String())
		}
	}
	if lost == nil {
		return nil
	}
	slices.Sort(lost)
	return fmt.Errorf("no destination gets %s: %s", display.Count(len(lost), "alert"), list(lost))
}

// RoutingCheck fails while an alert reaches no one. With no destination at all it
// passes, since alerts are then left to the rules.
func (al *Alerter) RoutingCheck() health.Check {
	return health.Check{
		Subject: "alerts", Name: checkRouting,
		OK: "notify leaves out no alert that fires", Advice: "add an entry to notify that matches, or one with no match, and send SIGHUP",
		Problem: func() error {
			if len(al.destinations()) == 0 {
				return nil
			}
			return al.Unrouted()
		},
	}
}
