package page

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const maxOnOverview = 4

type overviewBody struct {
	// Waiting has the first few incidents that need triage, and MoreAlerting any others that alert.
	// Undecided counts all that need triage. Others has the latest of the rest.
	Waiting, MoreAlerting, Others []incident
	Undecided                     int
	Alerts                        []suiteAlert
	Suites                        []suiteSummary
	Rejected                      int
	Unhealthy                     []api.Sink
	Warnings                      []history.Warning
	Failing                       []health.Result
	// Verdict answers whether anything is wrong, and Tone is its CSS class.
	Verdict, Tone string
}

// judge sets the verdict, given the number of incidents that alert.
func (b *overviewBody) judge(alerting int) {
	var parts []string
	add := func(n int, noun, what, tone string) {
		if n > 0 {
			parts, b.Tone = append(parts, display.Count(n, noun)+" "+what), cmp.Or(b.Tone, tone)
		}
	}
	add(alerting+len(b.Alerts), "alert", "firing", "bad")
	add(min(b.Rejected, 1)+len(b.Unhealthy)+len(b.Failing), "fault", "in benchtail", "bad")
	add(b.Undecided-alerting, "incident", "to look at", "warn")
	add(len(b.Warnings), "warning", "about labels or history", "warn")
	unjudged := 0
	for _, suite := range b.Suites {
		unjudged += suite.Unjudged
	}
	add(unjudged, "workload", "too new to judge", "warn")
	b.Verdict, b.Tone = cmp.Or(strings.Join(parts, ", "), "All is well"), cmp.Or(b.Tone, "good")
}

func (s *Site) overview(r *http.Request) (view, error) {
	body := overviewBody{Alerts: s.suiteAlerts()}
	rejections, err := s.Ledger.Rejections(r.Context())
	sinks, sinksErr := s.Sinks(r.Context())
	if err := cmp.Or(err, sinksErr); err != nil {
		return view{}, err
	}
	body.Rejected, body.Unhealthy = len(rejections), where(sinks, isUnhealthy)

	// A sink has a notice of its own.
	body.Failing = where(s.Health.Run(time.Now()), func(r health.Result) bool { return r.Err != nil && !strings.HasPrefix(r.Subject, "sink ") })
	body.Warnings = s.History.View().Warnings()
	all := s.listIncidents()
	body.Suites = s.summarizeSuites(all)
	waiting := where(all, incident.needsTriage)
	body.Undecided, body.Waiting = len(waiting), firstOf(waiting, maxOnOverview)
	fires := func(in incident) bool { return in.Alert.Fires }
	body.MoreAlerting = where(waiting[len(body.Waiting):], fires)
	body.judge(len(where(waiting, fires)))
	body.Others = firstOf(slices.DeleteFunc(all, incident.needsTriage), maxOnOverview)
	for i, in := range body.Waiting {
		if body.Waiting[i].Chart, err = s.drawStep(r.Context(), in.Lead.Step); err != nil {
			return view{}, err
		}
	}
	return view{template: "overview", Title: "Overview", Section: "overview", Grafana: s.dashboard(series.OverviewDashboard), Body: body}, nil
}

// A suiteSummary is a row in the table of suites.
type suiteSummary struct {
	Name                     string
	Workloads, Runs, Waiting int
	Newest                   *ledger.Run
	coverage
}

func (s *Site) summarizeSuites(incidents []incident) []suiteSummary {
	byName := map[string]suiteSummary{}
	for _, run := range newestFirst(s.Ledger.Runs()) {
		if sum := byName[run.Suite]; run.Results > 0 {
			byName[run.Suite] = suiteSummary{Name: run.Suite, Runs: sum.Runs + 1, Newest: cmp.Or(sum.Newest, run)}
		}
	}
	workloads, seen := map[string]int{}, map[[3]string]bool{}
	past, onTrunk := s.History.View(), map[string][]*ledger.Track{}
	for _, t := range s.Ledger.Tracks() {
		if t.Branch == past.Trunk(t.Suite) {
			onTrunk[t.Suite] = append(onTrunk[t.Suite], t)
		}
		if key := [3]string{t.Suite, t.Group, t.Workload}; !seen[key] {
			seen[key] = true
			workloads[t.Suite]++
		}
	}
	waiting := map[string]int{}
	for _, in := range where(incidents, incident.needsTriage) {
		waiting[in.Run.Suite]++
	}
	var list []suiteSummary
	live := past.Liveness()
	for name, sum := range byName {
		sum.Workloads, sum.Waiting = workloads[name], waiting[name]
		sum.coverage = s.coverageOf(topLevelTracks(onTrunk[name]), live)
		list = append(list, sum)
	}
	slices.SortFunc(list, func(a, b suiteSummary) int { return compareNames(a.Name, b.Name) })
	return list
}

func (s *Site) suites(*http.Request) (view, error) {
	return view{template: "suites", Title: "Suites", Section: "suites", Grafana: s.dashboard(series.OverviewDashboard), Body: s.summarizeSuites(s.listIncidents())}, nil
}
