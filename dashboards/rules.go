package dashboards

import (
	"fmt"
	"slices"

	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// toleratedOutage is how long an alert keeps firing while the daemon is down.
	// Without it, each restart would resolve the alert and then notify again. An alert
	// that really ends is reported as 0, and so still resolves at once.
	toleratedOutage = "1h"
	// sinkGracePeriod is how long a sink may be behind before it alerts. It must
	// exceed the 15 minutes for which the daemon may hold a run back.
	sinkGracePeriod = "20m"
)

// The severities.
const (
	info     = "info"
	warning  = "warning"
	critical = "critical"
)

// A rule is an alert rule, independent of the server that evaluates it. The labels
// of expr identify the alert, so none of them may change while it fires.
type rule struct {
	name, severity string
	// expr has a positive value for each alert.
	expr string
	// pending is the rule's "for" duration, if it has one.
	pending string
	// summary and description are templates. They use only $labels, the one feature
	// that Prometheus, vmalert and Grafana all support.
	summary, description string

	// textBy are the labels by which to look up the daemon's more detailed text in
	// bench_alert_info. It is nil if there is no such text.
	textBy []string
	// routedBy are the further labels by which to look in bench_routed_alert_info first.
	routedBy []string
	// links are the labels of bench_alert_info that hold a URL.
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
		textBy: incident, routedBy: routing, links: allLinks,
	}, {
		name: series.AlertDrift, severity: warning,
		expr:    openSteps(series.VerdictRegression, series.KindDrift),
		summary: suite + ": benchmarks slowly got worse", description: seeSteps,
		textBy: incident, routedBy: routing, links: allLinks,
	}, {
		name: series.AlertEnvironment, severity: info,
		expr:    openSteps(series.VerdictEnvironment, ""),
		summary: suite + ": benchmarks changed with the toolchain or machine", description: seeSteps,
		textBy: incident, routedBy: routing, links: []string{series.DashboardURL, series.TriageURL},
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
		description: "It is overdue by its usual schedule.",
		textBy:      runner,
	}, {
		name: series.AlertVanished, severity: warning,
		expr:        lastAboveZero(series.VanishedWorkloads, owned...),
		summary:     suite + ": workloads stopped giving results",
		description: askForText(series.AlertVanished),
		textBy:      owned, links: []string{series.DashboardURL},
	}, {
		name: series.AlertRejected, severity: warning,
		// Each file is an alert of its own, so that one which stays does not hide the next.
		expr:        fmt.Sprintf("(%s and on () %s)\nor on () %[2]s", lastAboveZero(series.RejectedFileInfo, series.File), lastAboveZero(series.RejectedFiles)),
		pending:     "5m",
		summary:     "benchtail cannot read files in its drop folder",
		description: `Run "benchtail runs" to see which, and why.`,
	}, {
		name: series.AlertSinkBehind, severity: warning,
		expr: sinkBehind(), pending: sinkGracePeriod,
		summary:     "benchtail cannot deliver results to " + alertLabel(series.Sink),
		description: `The server is away, refuses them or drops them. They are safe in the ledger: run "benchtail doctor".`,
	}, {
		name: series.AlertUnhealthy, severity: warning,
		expr: lastAboveZero(series.CheckFailing, series.Subject, series.Check), pending: "5m",
		summary:     "benchtail is unhealthy: " + alertLabel(series.Subject) + ", " + alertLabel(series.Check),
		description: `Run "benchtail doctor", or open the page's Status, for the cause and what to do.`,
	}, {
		name: series.AlertDown, severity: critical,
		expr: daemonDown(), pending: "10m",
		summary:     "benchtail is down, or is not scraped",
		description: "There are no metrics from " + alertLabelOr(instanceLabel, "any daemon") + ", so regressions go unnoticed.",
	}}
}

// lastAboveZero returns a query for the series of gauge whose last known value is
// above 0, keeping only the labels in identity.
func lastAboveZero(gauge string, identity ...string) string {
	return maxBy(lastKnown(gauge), identity...) + " > 0"
}

func lastKnown(selector string) string {
	return fmt.Sprintf("last_over_time(%s[%s])", selector, toleratedOutage)
}

// sinkBehind ignores pending entries while a sink is making progress, because a
// busy daemon always has some.
func sinkBehind() string {
	sending := maxBy(fmt.Sprintf("increase(%s[%s])", series.SinkSentSamples, sinkGracePeriod), series.Sink) + " > 0"
	return fmt.Sprintf("(%s unless %s)\nor %s\nor %s", lastAboveZero(series.SinkPending, series.Sink), sending,
		lastAboveZero(series.SinkRefusedSamples, series.Sink), lastAboveZero(series.SinkMissingSamples, series.Sink))
}

// daemonDown recognises a daemon by its metrics, because the user chooses the name
// of the scrape job. With several daemons, it fires for each one that is still a
// scrape target and is down.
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
