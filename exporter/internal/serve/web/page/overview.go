package page

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const maxOnOverview = 4

func (s *Site) overview(r *http.Request) (view, error) {
	var body struct {
		// Undecided counts the incidents that need triage, and Waiting has the first few.
		// Others has the latest of the rest.
		Waiting, Others []incident
		Undecided       int
		Suites          []suiteSummary
		Rejected        int
		Unhealthy       []api.Sink
		Warnings        []history.Warning
		Failing         []health.Result
	}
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
}

func (s *Site) summarizeSuites(incidents []incident) []suiteSummary {
	byName := map[string]suiteSummary{}
	for _, run := range newestFirst(s.Ledger.Runs()) {
		if sum := byName[run.Suite]; run.Results > 0 {
			byName[run.Suite] = suiteSummary{Name: run.Suite, Runs: sum.Runs + 1, Newest: cmp.Or(sum.Newest, run)}
		}
	}
	workloads, seen := map[string]int{}, map[[3]string]bool{}
	for _, t := range s.Ledger.Tracks() {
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
	for name, sum := range byName {
		sum.Workloads, sum.Waiting = workloads[name], waiting[name]
		list = append(list, sum)
	}
	slices.SortFunc(list, func(a, b suiteSummary) int { return compareNames(a.Name, b.Name) })
	return list
}

func (s *Site) suites(*http.Request) (view, error) {
	return view{template: "suites", Title: "Suites", Section: "suites", Grafana: s.dashboard(series.OverviewDashboard), Body: s.summarizeSuites(s.listIncidents())}, nil
}
