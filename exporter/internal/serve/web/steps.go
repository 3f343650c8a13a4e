package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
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
	user, _, _ := r.BasicAuth()
	request := triage.Request{Target: d.Target, Suite: d.Suite, State: d.State, Note: d.Note, By: cmp.Or(user, d.By), At: time.Now()}
	if err := request.Validate(); err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	ids, err := s.Triage.Decide(r.Context(), request)
	s.writeChangedSteps(w, r, err, func(step *ledger.Step) bool {
		_, decided := slices.BinarySearch(ids, step.ID)
		return decided
	})
}

func (s *Server) narrow(w http.ResponseWriter, r *http.Request) {
	var b api.Bisection
	if !readJSON(w, r, &b) {
		return
	}
	// These are stored with each step, and the commits become labels.
	const maxCommit, maxText = 64, 200
	if len(b.StepIDs) == 0 || b.Commit == "" || b.BaseCommit == "" || b.Commit == b.BaseCommit || strings.Trim(b.Commit+b.BaseCommit, "0123456789abcdef") != "" ||
		max(len(b.Commit), len(b.BaseCommit)) > maxCommit {
		writeError(w, http.StatusBadRequest, "a bisection needs step_ids, and two different hashes as base_commit and commit")
		return
	}
	found := ledger.Bisection{Base: b.BaseCommit, Commit: b.Commit, Subject: fmt.Sprintf("%.*s", maxText, b.Subject), Author: fmt.Sprintf("%.*s", maxText, b.Author)}
	err := s.Triage.Narrow(r.Context(), b.StepIDs, found, time.Now())
	s.writeChangedSteps(w, r, err, func(step *ledger.Step) bool { return slices.Contains(b.StepIDs, step.ID.String()) })
}

// writeChangedSteps answers a request to change steps, with those steps or with its error.
func (s *Server) writeChangedSteps(w http.ResponseWriter, r *http.Request, err error, changed func(*ledger.Step) bool) {
	switch {
	case errors.As(err, new(triage.NoMatchError)):
		writeError(w, http.StatusNotFound, err.Error())
	case err != nil:
		writeFailure(w, r, err)
	default:
		writeJSON(w, http.StatusOK, api.Steps{Steps: s.listSteps(changed)})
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
	for _, change := range s.Ledger.ChangedDetails(step) {
		wire.ChangedDetails = append(wire.ChangedDetails, api.DetailChange(change))
	}
	if wire.Bisected = s.Ledger.Bisected(step); wire.Bisected {
		wire.RunsBaseCommit, wire.RunsCommit = s.Ledger.Commits(step.Unbisected())
	}
	for _, d := range s.Ledger.DecisionsOn(step) {
		wire.Decisions = append(wire.Decisions, api.PastDecision{State: d.State, Note: d.Note, By: d.By, At: d.At})
	}
	if later := s.Ledger.Recovery(step); later != nil {
		wire.RecoveredBy = later.ID.String()
		_, wire.RecoveredAt = s.Ledger.Commits(later)
	}
	for _, earlier := range s.Ledger.Undone(step) {
		wire.Undoes = append(wire.Undoes, earlier.ID.String())
	}
	for _, p := range step.Phases {
		if p.Phase != "" {
			wire.Phases = append(wire.Phases, api.PhaseShare(p))
		}
	}
	for _, c := range commits[max(len(commits)-maxCommitsListed, 0):] {
		wire.Commits = append(wire.Commits, api.Commit{Commit: c.Hash, Subject: c.Subject, Author: c.Author})
	}
	return wire
}
