package page

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	incidentsPerPage = 50
	// alertingNow is offered beside the states of an incident.
	alertingNow = "alerting"
)

// An incident is a [ledger.Incident] prepared for display.
type incident struct {
	ledger.Incident
	// Lead is the worst of the steps that Headline counts. The range, from Base to Commit, is of those too.
	Lead         step
	Headline     string
	Base, Commit string
	// Elsewhere counts the steps that have another range.
	Elsewhere int
	// Unproven reports that it needs triage, but has too little evidence for an alert.
	Unproven bool
	// Muted reports that all its undecided steps are muted.
	Muted bool
	Alert alertState
	// Cost is that of its undecided steps, summed over their workloads.
	Cost  float64
	Chart *chart
	// steps are its steps that are not retired, the most important first.
	steps []step
}

// A step is a [ledger.Step] prepared for display.
type step struct {
	*ledger.Step
	Of    *ledger.Track
	Delta delta
	// Cost is its size as a fraction of its whole workload.
	Cost float64
}

func undecided(state string) bool { return state == series.StateOpen || state == series.StateSuspected }

// needsTriage reports whether someone should look at it. An improvement can be left as it is.
func (in incident) needsTriage() bool {
	return undecided(in.State) && !in.Muted && in.Lead.Verdict != series.VerdictImprovement
}

func (s *Site) describe(stored ledger.Incident, alerts map[string]alertState) incident {
	in := incident{Incident: stored, Alert: alerts[stored.ID.String()]}
	in.Base, in.Commit = s.Ledger.Commits(stored.Typical)
	for _, st := range stored.Steps {
		if st.State != ledger.StateRetired {
			in.steps = append(in.steps, step{st, s.Ledger.Track(st.Track), stepDelta(st), s.Ledger.Cost(st)})
		}
	}
	if len(in.steps) == 0 {
		return in
	}
	// The order ignores states, so that a decision does not move a step to another
	// page. A total comes before its phases, which cost about as much.
	totals := map[[2]string]float64{}
	for _, st := range in.steps {
		if st.Of.Phase == result.TotalPhase {
			totals[[2]string{workloadName(st.Of.Key), st.Of.Measure}] = st.Cost
		}
	}
	cost := func(st step) float64 {
		return min(st.Cost, cmp.Or(totals[[2]string{workloadName(st.Of.Key), st.Of.Measure}], st.Cost))
	}
	slices.SortStableFunc(in.steps, func(a, b step) int {
		return cmp.Or(
			trueFirst(a.Delta.Tone == worse, b.Delta.Tone == worse), trueFirst(a.Delta.Tone != better, b.Delta.Tone != better),
			trueFirst(a.Of.Measure == result.Time, b.Of.Measure == result.Time), cmp.Compare(cost(b), cost(a)),
			trueFirst(a.Of.Phase == result.TotalPhase, b.Of.Phase == result.TotalPhase), cmp.Compare(b.Cost, a.Cost),
		)
	})
	// While any step waits for a decision, the incident is described by those that do and are not muted.
	current := where(in.steps, func(st step) bool { return st.State == in.State || undecided(st.State) })
	if undecided(in.State) {
		unmuted := where(current, func(st step) bool { return s.Ledger.MuteOf(&st.Of.Track, time.Now()) == nil })
		if in.Muted = len(unmuted) == 0; !in.Muted {
			current = unmuted
		}
	}
	in.Lead = current[0]
	var counted []*ledger.Step
	for _, st := range where(current, func(st step) bool { return st.Verdict == in.Lead.Verdict }) {
		counted = append(counted, st.Step)
	}
	in.Typical = s.Ledger.StandIn(ledger.TypicalStep(counted), counted)
	in.BaseRun, in.Run = s.Ledger.Run(in.Typical.BaseRun), s.Ledger.Run(in.Typical.Run)
	in.Base, in.Commit = s.Ledger.Commits(in.Typical)
	var waiting []*ledger.Step
	for _, st := range current {
		if base, commit := s.Ledger.Commits(st.Step); base != in.Base || commit != in.Commit {
			in.Elsewhere++
		}
		if undecided(st.State) && !in.Muted {
			waiting = append(waiting, st.Step)
		}
	}
	in.Unproven = in.needsTriage() && !slices.ContainsFunc(current, func(st step) bool {
		return st.Alert != ledger.Unproven && st.Delta.Tone != better
	})
	in.Cost = s.Ledger.CostOf(waiting)
	in.Headline = headline(in.Lead, current)
	return in
}

func headline(lead step, steps []step) string {
	// A workload counts once, for the first verdict that is asked about.
	names := map[string]bool{}
	workloads := func(verdict string) int {
		before := len(names)
		for _, st := range steps {
			if st.Verdict == verdict {
				names[workloadName(st.Of.Key)] = true
			}
		}
		return len(names) - before
	}
	count, what := display.Count(workloads(lead.Verdict), "workload"), "changed"
	switch tone := lead.Delta.Tone; {
	case lead.Verdict == series.VerdictEnvironment:
		what = "changed with the toolchain or machine"
	case tone != "" && lead.Drift:
		what = "slowly got " + tone
	case tone != "":
		what = "got " + tone
	}
	if n := workloads(series.VerdictImprovement); n > 0 && lead.Delta.Tone != better {
		what += fmt.Sprintf(", and %d got better", n)
	}
	return count + " " + what
}

// listIncidents returns the incidents that are not retired: first those that alert, then
// the proven ones that need triage, then the unproven ones, then the rest. Each group
// has regressions first, then the costliest, and then the newest.
func (s *Site) listIncidents() (list []incident) {
	alerts := s.alertsByIncident()
	for _, stored := range s.Ledger.Incidents() {
		if stored.State != ledger.StateRetired {
			list = append(list, s.describe(stored, alerts))
		}
	}
	slices.SortStableFunc(list, func(a, b incident) int {
		return cmp.Or(
			trueFirst(a.Alert.Fires, b.Alert.Fires), trueFirst(a.needsTriage(), b.needsTriage()), trueFirst(!a.Unproven, !b.Unproven),
			trueFirst(a.Lead.Delta.Tone == worse, b.Lead.Delta.Tone == worse), cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Run.Time, a.Run.Time),
		)
	})
	return list
}

func (s *Site) incidents(r *http.Request) (view, error) {
	body := struct {
		Search search
		State  choice
		Rows   []incident
		Pager  pager
	}{Search: searchOf(r), State: choose(r, "state", "State", "any", "any", alertingNow,
		series.StateOpen, series.StateSuspected, series.StateAcknowledged, series.StateDismissed, series.StateRecovered)}
	body.Rows, body.Pager = paginate(r, where(s.listIncidents(), func(in incident) bool {
		wanted := body.State.Value
		return (wanted == "any" || wanted == in.State || wanted == alertingNow && in.Alert.Fires) && s.finds(body.Search, in)
	}), incidentsPerPage)
	return view{template: "incidents", Title: "Incidents", Section: "incidents", Grafana: s.dashboard(series.OverviewDashboard), Body: body}, nil
}
