package page

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const maxFormBytes = 64 << 10

// A form acknowledges, dismisses or reopens a step or an incident.
type form struct {
	Action, Back, Target, Note string
	// Steps counts those of an incident's form.
	Steps int
	// Seen is the last decision that the page shows.
	Seen      ledger.DecisionID
	CanReopen bool
	// Refusal says why the last submission was refused, and Pressed which state it asked for. The form
	// then has only that button, so that Enter in a field cannot press another.
	Refusal, Pressed string
	WantsToken       bool
}

// A button asks for a state.
type button struct{ State, Label string }

// Buttons returns those that the form offers.
func (f form) Buttons() []button {
	all := []button{{series.StateAcknowledged, "Acknowledge"}, {series.StateDismissed, "Dismiss"}, {series.StateOpen, "Reopen"}}
	if pressed := where(all, func(b button) bool { return b.State == f.Pressed }); pressed != nil {
		return pressed
	}
	return where(all, func(b button) bool { return b.State != series.StateOpen || f.CanReopen })
}

// A refusal is a refused submission. Its form is shown again, with the note filled in.
type refusal struct{ target, note, state, reason string }

func (s *Site) decide(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		s.write(w, r, 0, view{}, httpError{http.StatusBadRequest, "The form cannot be read: " + err.Error()})
		return
	}
	query := r.URL.Query()
	id, target, note := query.Get("incident"), r.PostForm.Get("target"), strings.TrimSpace(r.PostForm.Get("note"))
	if status, reason := s.record(w, r, id, target, note); status != 0 {
		v, err := s.incident(w, r, id, refusal{target, note, r.PostForm.Get("state"), reason})
		s.write(w, r, status, v, err)
		return
	}
	// http.Redirect would make the address absolute, and so lose a proxy's prefix.
	back := link("incidents/"+url.PathEscape(id), "q", query.Get("q"), "page", query.Get("page"), "decided", target)
	if target != id {
		back += "#" + target
	}
	w.Header().Set("Location", back)
	w.WriteHeader(http.StatusSeeOther)
}

// record stores a decision. It returns the status and reason of a failure, or a status of 0.
func (s *Site) record(w http.ResponseWriter, r *http.Request, incident, target, note string) (status int, reason string) {
	// Never reply with 401, which makes a browser forget its basic-auth password.
	if reason, _ := s.Guard(w, r); reason != "" {
		return http.StatusForbidden, reason
	}
	request := triage.Request{Target: target, State: r.PostForm.Get("state"), Note: note, At: time.Now()}
	if request.By, _, _ = r.BasicAuth(); request.Validate() != nil {
		return http.StatusBadRequest, "a step can only be acknowledged, dismissed or reopened"
	}
	if seen, err := strconv.ParseInt(r.PostForm.Get("seen"), 10, 64); err == nil {
		request.Seen = new(ledger.DecisionID(seen))
	}
	if len(note) > api.MaxDecisionBytes {
		return http.StatusBadRequest, "the note is too long"
	}
	if !slices.ContainsFunc(s.Ledger.Steps(), func(st *ledger.Step) bool {
		return st.Incident.String() == incident && (target == incident || target == st.ID.String())
	}) {
		return http.StatusConflict, "that step is not in this incident"
	}
	switch _, err := s.Triage.Decide(r.Context(), request); {
	case errors.As(err, new(triage.ConflictError)):
		return http.StatusConflict, err.Error() + ". To replace that, send this again"
	case errors.As(err, new(triage.NoMatchError)):
		return http.StatusConflict, target + " has recovered or is no longer detected"
	case err != nil:
		return s.StatusOf(err), err.Error()
	}
	return 0, ""
}
