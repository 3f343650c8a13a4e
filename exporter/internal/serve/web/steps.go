package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const maxCommitsListed = 50

func (s *Server) steps(w http.ResponseWriter, r *http.Request) {
	all, err := strconv.ParseBool(cmp.Or(r.FormValue("all"), "false"))
	if err != nil {
		writeError(w, http.StatusBadRequest, invalidParameter("all", err).Error())
		return
	}
	writeJSON(w, http.StatusOK, api.Steps{Steps: s.listSteps(func(step *ledger.Step) bool {
		return all || step.State == series.StateOpen || step.State == series.StateSuspected
	})})
}

func (s *Server) decide(w http.ResponseWriter, r *http.Request) {
	var d api.Decision
	r.Body = http.MaxBytesReader(w, r.Body, api.MaxDecisionBytes)
	if !readJSON(w, r, &d) {
		return
	}
	if d.State != series.StateAcknowledged && d.State != series.StateDismissed {
		writeError(w, http.StatusBadRequest, fmt.Sprintf("the state is %q, and must be %s or %s", d.State, series.StateAcknowledged, series.StateDismissed))
		return
	}
	ids, err := s.Triage.Decide(r.Context(), d.Target, d.Suite, ledger.Decision{State: d.State, Note: d.Note, At: time.Now()})
	switch {
	case errors.As(err, new(triage.NoMatchError)):
		writeError(w, http.StatusNotFound, err.Error())
	case err != nil:
		writeFailure(w, r, err)
	default:
		writeJSON(w, http.StatusOK, api.Steps{Steps: s.listSteps(func(step *ledger.Step) bool {
			_, decided := slices.BinarySearch(ids, step.ID)
			return decided
		})})
	}
}

// listSteps returns the steps that are wanted and not retired, oldest first.
func (s *Server) listSteps(wanted func(*ledger.Step) bool) []api.Step {
	list, whyNot := []api.Step{}, s.explainer().Steps(time.Now())
	byIncident := map[string][]*ledger.Step{}
	for _, step := range s.Ledger.Steps() {
		if step.State != ledger.StateRetired && wanted(step) {
			list = append(list, s.wireStep(step, whyNot(step)))
			byIncident[step.Incident.String()] = append(byIncident[step.Incident.String()], step)
		}
	}
	costs := map[string]float64{}
	for id, steps := range byIncident {
		costs[id] = s.Ledger.CostOf(steps)
	}
	for i := range list {
		list[i].IncidentCost = costs[list[i].IncidentID]
	}
	slices.SortStableFunc(list, func(a, b api.Step) int { return a.Time.Compare(b.Time) })
	return list
}

func (s *Server) wireStep(step *ledger.Step, whyNot string) api.Step {
	track, commits := s.Ledger.Track(step.Track), s.History.View().Commits(step)
	wire := api.Step{
		ID: step.ID.String(), IncidentID: step.Incident.String(), Track: api.NewTrack(track.Track), Verdict: step.Verdict, State: step.State,
		Unit: track.Unit, Before: step.Before, After: step.After, Time: time.UnixMilli(s.Ledger.Run(step.Run).Time).UTC(),
		Confidence: step.Confidence, Drift: step.Drift, Alerting: s.Alerter.Pages(step, time.Now()), CommitCount: len(commits),
		AdjustedChange: step.Adjusted, Cost: s.Ledger.Cost(step), WhyNot: whyNot,
		Advice: s.Alerter.Advice(step), Note: step.Decision.Note, DecidedAt: step.Decision.At,
	}
	wire.BaseCommit, wire.Commit = s.Ledger.Commits(step)
	for _, p := range step.Phases {
		if p.Phase != "" {
			wire.Phases = append(wire.Phases, api.PhaseShare(p))
		}
	}
	for _, c := range commits[max(len(commits)-maxCommitsListed, 0):] {
		wire.Commits = append(wire.Commits, api.Commit{Commit: c.Hash, Subject: c.Subject})
	}
	return wire
}
