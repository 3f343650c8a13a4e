package alerting

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// The gauges of these alerts are among the daemon's health, so they have no family here.
const (
	// unhealthyFor is how long a check must fail to alert, as in the rule for Prometheus.
	unhealthyFor = 5 * time.Minute
	// maxRemembered is how many rejected files an alert knows by name.
	maxRemembered = 1000
)

func (al *Alerter) findUnhealthy(firing map[string]ledger.Alert, now time.Time) {
	if al.Health == nil {
		return
	}
	for _, r := range al.Health.Run(now) {
		key := fmt.Sprintf("%s %q %q", series.AlertUnhealthy, r.Subject, r.Name)
		// One that fired before a restart does not wait again.
		before, known := al.ledger.Alerts()[key]
		if r.Err != nil && (now.Sub(r.Since) >= unhealthyFor || known && before.EndedAt.IsZero()) {
			firing[key] = ledger.Alert{
				Name: series.AlertUnhealthy, Value: 1, Labels: withLabels(nil, series.Subject, r.Subject, series.Check, r.Name),
				Summary:     fmt.Sprintf("benchtail is unhealthy: %s, %s", r.Subject, r.Name),
				Description: list([]string{r.Err.Error()}) + ". To do: " + r.Advice,
			}
		}
	}
}

func (al *Alerter) findRejections(ctx context.Context, firing map[string]ledger.Alert) error {
	rejections, err := al.ledger.Rejections(ctx)
	if len(rejections) == 0 {
		return err
	}
	a := ledger.Alert{
		Name: series.AlertRejected, Value: float64(len(rejections)),
		Summary: fmt.Sprintf("benchtail cannot read %s in its drop folder", display.Count(len(rejections), "file")),
	}
	var added, known []string
	for _, r := range rejections[:min(len(rejections), maxRemembered)] {
		if a.Files = append(a.Files, r.Path); slices.Contains(al.ledger.Alerts()[series.AlertRejected].Files, r.Path) {
			known = append(known, r.Cause)
		} else {
			added = append(added, r.Cause)
		}
	}
	a.Description = list(append(added, known...))
	firing[series.AlertRejected] = a
	return err
}

// hasNewFiles reports whether an alert that goes on firing is about a file that it was not about before.
// One from an earlier release names none, and is not repeated for that.
func hasNewFiles(a, before ledger.Alert) bool {
	return len(before.Files) > 0 && (a.Value > before.Value || slices.ContainsFunc(a.Files, func(name string) bool { return !slices.Contains(before.Files, name) }))
}
