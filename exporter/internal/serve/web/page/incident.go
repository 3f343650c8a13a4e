package page

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const (
	stepsPerPage = 20
	maxCommits   = 50
	// runsAroundStep is how many runs on either side of a step its chart shows.
	runsAroundStep = 40
)

type incidentBody struct {
	incident
	// Commits are the last commits of its range, and Earlier counts the rest.
	Commits    []gitlog.Commit
	Earlier    int
	CompareURL string
	// Unsent names the destinations that its alert has not reached yet.
	Unsent []string
	// Advice says what makes its cause uncertain.
	Advice string
	// Removed reports that its commit is no longer on the branch.
	Removed bool
	// Bisected reports that its range is what a bisection has left of that between its runs.
	Bisected       bool
	ChangedDetails []ledger.DetailChange
	// ReadOnlyReason says why the page has no forms.
	ReadOnlyReason string
	// Form decides on all its steps at once. It is nil if none can be decided on.
	Form *form
	// Hidden counts those of them that the search leaves out.
	Hidden int
	// Decided is the id of the step or incident that was just decided on. Refusal says
	// why a submission was refused, if its form is no longer on the page.
	Decided, Refusal string
	// Decisions are those on any of its steps, oldest first.
	Decisions []pastDecision
	Search    search
	Cards     []stepCard
	Pager     pager
}

type stepCard struct {
	step
	// Base and Commit are set where its range is not the incident's.
	Base, Commit string
	Decided      bool
	// WhyNot says why it does not alert.
	WhyNot string
	// RecoveredBy is the step that undid it, and Undoes are those that it undid.
	RecoveredBy *relatedStep
	Undoes      []relatedStep
	Grafana     string
	Chart       *chart
	Functions   *functionsView
	Form        *form
}

type relatedStep struct {
	*ledger.Step
	Base, Commit string
}

func (s *Site) related(st *ledger.Step) relatedStep {
	base, commit := s.Ledger.Commits(st)
	return relatedStep{st, base, commit}
}

type pastDecision struct {
	*ledger.DecisionRecord
	// About names its steps, unless they are all that the incident has.
	About string
}

func (s *Site) decisionsOn(in incident) (list []pastDecision) {
	for _, d := range s.Ledger.DecisionsOn(in.Steps...) {
		var ids []string
		for _, st := range in.steps {
			if _, has := slices.BinarySearch(d.Steps, st.ID); has {
				ids = append(ids, st.ID.String())
			}
		}
		if len(ids) == len(in.steps) {
			ids = nil
		}
		list = append(list, pastDecision{d, display.Some(ids, 5)})
	}
	return list
}

func (s *Site) showIncident(w http.ResponseWriter, r *http.Request) {
	v, err := s.incident(w, r, r.PathValue("id"), refusal{})
	s.write(w, r, http.StatusOK, v, err)
}

func (s *Site) incident(w http.ResponseWriter, r *http.Request, id string, refused refusal) (view, error) {
	id = s.Ledger.ResolveIncident(id)
	all := s.Ledger.Incidents()
	i := slices.IndexFunc(all, func(in ledger.Incident) bool { return in.ID.String() == id })
	if i < 0 {
		return view{}, notFound("incident", id)
	}
	body := incidentBody{incident: s.describe(all[i], s.alertsByIncident()), Search: searchOf(r), Refusal: refused.reason}
	body.CompareURL = s.Alerter.CompareURL(body.Typical)
	commits := s.History.View().Commits(body.Typical)
	body.Advice, body.Removed = s.Alerter.Advice(body.Typical), s.History.View().Removed(body.Typical.Run)
	body.Bisected, body.ChangedDetails = s.Ledger.Bisected(body.Typical), s.Ledger.ChangedDetails(body.Typical)
	body.Earlier = max(len(commits)-maxCommits, 0)
	body.Commits, body.Decided = commits[body.Earlier:], r.URL.Query().Get("decided")

	var err error
	if body.Unsent, err = s.unsentOf(r.Context(), body.ID); err != nil {
		return view{}, err
	}

	reason, wantsToken := s.Guard(w, r)
	if !wantsToken {
		body.ReadOnlyReason = reason
	}
	body.Decisions = s.decisionsOn(body.incident)
	formFor := func(target, state string, steps ...*ledger.Step) *form {
		if body.ReadOnlyReason != "" || state == series.StateRecovered || state == ledger.StateRetired {
			return nil
		}
		f := &form{Target: target, Back: "incidents/" + id, WantsToken: wantsToken, Action: link("decide", "incident", id, "q", string(body.Search), "page", r.URL.Query().Get("page"))}
		if n := len(body.Decisions); n > 0 {
			f.Seen = body.Decisions[n-1].ID
		}
		f.CanReopen = slices.ContainsFunc(steps, func(st *ledger.Step) bool {
			return st.State == series.StateAcknowledged || st.State == series.StateDismissed
		})
		if target == refused.target {
			f.Note, f.Pressed, f.Refusal, body.Refusal = refused.note, refused.state, refused.reason, ""
		}
		return f
	}
	decidable := where(body.steps, func(st step) bool { return st.State != series.StateRecovered })
	found := func(st step) bool {
		return st.ID.String() == string(body.Search) || body.Search.matches(display.Track(st.Of.Track), st.Of.Toolchain, st.Of.Machine, st.State, st.Delta.Tone)
	}
	if body.Form = formFor(id, body.State, body.Steps...); body.Form != nil {
		body.Form.Steps, body.Hidden = len(decidable), len(decidable)-len(where(decidable, found))
	}

	// After a refusal the request's path is /decide, but the pager must link to the incident.
	listed := r.Clone(r.Context())
	listed.URL.Path, listed.URL.RawPath = "/incidents/"+id, ""
	var steps []step
	steps, body.Pager = paginate(listed, where(body.steps, found), stepsPerPage)
	whyNot := s.Explainer.Steps(time.Now())
	for _, st := range steps {
		card := stepCard{step: st, Decided: body.Decided == st.ID.String(), Grafana: s.trackDashboard(st.Of)}
		// The incident's own form serves where it has a single step.
		if len(body.steps) > 1 {
			card.Form = formFor(st.ID.String(), st.State, st.Step)
		}
		if later := s.Ledger.Recovery(st.Step); later != nil {
			card.RecoveredBy = new(s.related(later))
		}
		for _, earlier := range s.Ledger.Undone(st.Step) {
			card.Undoes = append(card.Undoes, s.related(earlier))
		}
		if undecided(st.State) && st.Delta.Tone != better {
			card.WhyNot = whyNot(st.Step)
		}
		if base, commit := s.Ledger.Commits(st.Step); base != body.Base || commit != body.Commit {
			card.Base, card.Commit = base, commit
		}
		if card.Chart, err = s.drawStep(r.Context(), st.Step); err != nil {
			return view{}, err
		}
		if card.Functions, err = s.functionsOf(r.Context(), st.Step, len(body.Cards) == 0); err != nil {
			return view{}, err
		}
		body.Cards = append(body.Cards, card)
	}
	return view{
		template: "incident", Title: "Incident " + id + " in " + body.Run.Suite, Section: "incidents", Body: body,
		Grafana: s.dashboard(series.SuiteDashboard, "var-"+series.Suite, body.Run.Suite, "var-"+series.Branch, body.Run.Branch),
	}, nil
}

func (s *Site) drawStep(ctx context.Context, st *ledger.Step) (*chart, error) {
	track := s.Ledger.Track(st.Track)
	b := s.branchOf(track)
	lines, err := read(ctx, b, []*ledger.Track{track}, b.All())
	if len(lines) == 0 {
		return nil, err
	}
	p := plot{line: lines[0]}
	from, to := len(p.points), len(p.points)
	if b.Rank(st.Run) != history.LeftOut {
		from, to = p.columnsOf(st)
		p.steps = []*ledger.Step{st}
	}
	p.points = p.points[max(from-runsAroundStep, 0):min(to+runsAroundStep, len(p.points))]
	return s.draw(p), err
}
