package dashboards

import (
	"fmt"
	"slices"

	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// outage is how long the daemon can be away before an alert resolves, only to
	// notify again on its return. One that ends is reported as 0, so it resolves at once.
	toleratedOutage = "1h"
	// sinkGracePeriod is longer than the 15 minutes for which a run may be held back.
	sinkGracePeriod = "20m"
)

// The severities.
const (
	info     = "info"
	warning  = "warning"
	critical = "critical"
)

// A rule is an alert as any server evaluates it. The labels of expr are its
// identity, so none of them may change while it fires.
type rule struct {
	name, severity string
	// expr has a positive value for each alert.
	expr string
	// pending is how long expr must hold first, if at all.
	pending string
	// summary and description are templates that use only $labels, which is all
	// that Prometheus, vmalert and Grafana agree on.
	summary, description string

	// textBy are the labels that find the daemon's own wording, if it has one.
	textBy []string
	// links are the labels of that wording that hold a URL.
	links []string
}

// rules lists the alerts. They keep the routing labels of the daemon's gauges.
func rules(routing []string) []rule {
	var (
		suite    = alertLabel(series.Suite)
		incident = []string{series.Suite, series.IncidentID}
		runner   = []string{series.Suite, series.Machine}
		// A suite has one such alert for each set of routing labels.
		owned = slices.Concat([]string{series.Suite}, routing)

		seeSteps = `Run "benchtail steps" to see incident ` + alertLabel(series.IncidentID) + "."
		allLinks = []string{series.DashboardURL, series.TriageURL, series.CompareURL}
	)
	openSteps := func(verdict, kind string) string {
		steps := selector{equal(series.Verdict, verdict), equal(series.Kind, kind)}.of(series.IncidentOpenSteps)
		return lastAboveZero(steps, slices.Concat(incident, routing)...)
	}
	return []rule{{
		name: series.AlertRegression, severity: warning,
		expr:    openSteps(series.VerdictRegression, ""),
		summary: suite + ": benchmarks got worse", description: seeSteps,
		textBy: incident, links: allLinks,
	}, {
		name: series.AlertDrift, severity: warning,
		expr:    openSteps(series.VerdictRegression, series.KindDrift),
		summary: suite + ": benchmarks slowly got worse", description: seeSteps,
		textBy: incident, links: allLinks,
	}, {
		name: series.AlertEnvironment, severity: info,
		expr:    openSteps(series.VerdictEnvironment, ""),
		summary: suite + ": benchmarks changed with the toolchain or machine", description: seeSteps,
		textBy: incident, links: []string{series.DashboardURL, series.TriageURL},
	}, {
		name: series.AlertBudget, severity: warning,
		expr:        lastAboveZero(series.OverBudgetTracks, owned...),
		summary:     suite + ": results are past budget",
		description: askForText(series.AlertBudget),
		textBy:      owned, links: []string{series.DashboardURL},
	}, {
		name: series.AlertSilent, severity: warning,
		expr:        lastAboveZero(series.RunnerSilent, slices.Concat(runner, routing)...),
		summary:     suite + ": no results from " + alertLabelOr(series.Machine, "its runner"),
		description: "It is overdue by its usual rhythm.",
		textBy:      runner,
	}, {
		name: series.AlertVanished, severity: warning,
		expr:        lastAboveZero(series.VanishedWorkloads, owned...),
		summary:     suite + ": workloads stopped giving results",
		description: askForText(series.AlertVanished),
		textBy:      owned, links: []string{series.DashboardURL},
	}, {
		name: series.AlertRejected, severity: warning,
		expr: lastAboveZero(series.RejectedFiles), pending: "5m",
		summary:     "benchtail cannot read files in its drop folder",
		description: `Run "benchtail runs" to see which, and why.`,
	}, {
		name: series.AlertSinkBehind, severity: warning,
		expr: sinkBehind(), pending: sinkGracePeriod,
		summary:     "benchtail cannot deliver results to " + alertLabel(series.Sink),
		description: `The server is away, refuses them or drops them. They are safe in the ledger: run "benchtail doctor".`,
	}, {
		name: series.AlertDown, severity: critical,
		expr: daemonDown(), pending: "10m",
		summary:     "benchtail is down, or is not scraped",
		description: "There are no metrics from " + alertLabelOr(instanceLabel, "any daemon") + ", so regressions go unnoticed.",
	}}
}

// held gives the gauges that were above 0 when last seen, by some of their labels.
func lastAboveZero(gauge string, identity ...string) string {
	return maxBy(lastKnown(gauge), identity...) + " > 0"
}

func lastKnown(selector string) string {
	return fmt.Sprintf("last_over_time(%s[%s])", selector, toleratedOutage)
}

// sinkBehind spares a sink that makes progress: a busy daemon always owes it something.
func sinkBehind() string {
	sending := maxBy(fmt.Sprintf("increase(%s[%s])", series.SinkSentSamples, sinkGracePeriod), series.Sink) + " > 0"
	return fmt.Sprintf("(%s unless %s)\nor %s\nor %s", lastAboveZero(series.SinkPending, series.Sink), sending,
		lastAboveZero(series.SinkRefusedSamples, series.Sink), lastAboveZero(series.SinkMissingSamples, series.Sink))
}

// daemonDown knows a daemon by its metrics, since the name of its job is the
// user's. With several, it names each that is still a target and fails.
func daemonDown() string {
	return fmt.Sprintf("absent(%[1]s)\nor on () count by (%[2]s) (up == 0 and on (job, %[2]s) last_over_time(%[1]s[7d]))",
		series.BuildInfo, instanceLabel)
}

func askForText(alert string) string {
	return "Query " + selector{equal(series.Alert, alert)}.of(series.AlertInfo) + " to see which."
}

func alertLabel(label string) string { return "{{ $labels." + label + " }}" }

func alertLabelOr(label, fallback string) string {
	return fmt.Sprintf("{{ or $labels.%s %q }}", label, fallback)
}
