package page

import (
	"errors"
	"net/http"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// A muteForm mutes a track, or ends its mute.
type muteForm struct {
	Track ledger.TrackID
	// Mute is the one in force, if any.
	Mute *ledger.Mute
	// Reason and Until are what was typed, and Refusal why that was refused.
	Reason, Until, Refusal string
	WantsToken             bool
	// ReadOnlyReason says why there is no form.
	ReadOnlyReason string
}

func (s *Site) muteFormOf(w http.ResponseWriter, r *http.Request, t *ledger.Track, refusal string) muteForm {
	f := muteForm{Track: t.ID, Mute: s.Ledger.MuteOf(&t.Track, time.Now()), Refusal: refusal, Reason: r.PostFormValue("reason"), Until: r.PostFormValue("until")}
	if f.ReadOnlyReason, f.WantsToken = s.Guard(w, r); f.WantsToken {
		f.ReadOnlyReason = ""
	}
	return f
}

// mute begins or ends the mute of a track, and leads back to its page.
func (s *Site) mute(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, api.MaxDecisionBytes)
	if err := r.ParseForm(); err != nil {
		s.write(w, r, 0, view{}, httpError{http.StatusBadRequest, "The form cannot be read: " + err.Error()})
		return
	}
	track, err := s.trackOf(r.URL.Query().Get("track"))
	if err != nil {
		s.write(w, r, 0, view{}, err)
		return
	}
	if status, reason := s.recordMute(w, r, track); status != 0 {
		v, err := s.workload(w, r, track, reason)
		s.write(w, r, status, v, err)
		return
	}
	// http.Redirect would make the address absolute, and so lose a proxy's prefix.
	w.Header().Set("Location", trackLink(track)+"#alerts")
	w.WriteHeader(http.StatusSeeOther)
}

// recordMute returns the status and reason of a failure, or a status of 0.
func (s *Site) recordMute(w http.ResponseWriter, r *http.Request, t *ledger.Track) (status int, reason string) {
	if reason, _ := s.Guard(w, r); reason != "" {
		return http.StatusForbidden, reason
	}
	now := time.Now()
	until, err := api.ParseUntil(r.PostForm.Get("until"), now)
	if err != nil {
		return http.StatusBadRequest, err.Error()
	}
	if id := r.PostForm.Get("unmute"); id != "" {
		_, err = s.Alerter.Unmute(r.Context(), id, now)
	} else {
		_, err = s.Alerter.Mute(r.Context(), ledger.Mute{Labels: alerting.MuteLabels(&t.Track), Reason: r.PostForm.Get("reason"), CreatedAt: now, EndsAt: until})
	}
	if err == nil {
		err = s.FollowMutes(r.Context())
	}
	switch {
	case errors.As(err, new(alerting.MuteError)):
		return http.StatusBadRequest, err.Error()
	case err != nil:
		return s.StatusOf(err), err.Error()
	}
	return 0, ""
}

// A muteRow is a mute that is in force, with the newest track that it covers.
type muteRow struct {
	*ledger.Mute
	Track *ledger.Track
}

func (s *Site) listMutes() (rows []muteRow) {
	for _, m := range s.Ledger.Mutes() {
		if !m.InForce(time.Now()) {
			continue
		}
		row := muteRow{Mute: m}
		for _, t := range s.Ledger.TracksOf(m.Labels[series.Workload]) {
			if m.Covers(&t.Track) && (row.Track == nil || !ledger.IsPullRequest(t.Branch)) {
				row.Track = t
			}
		}
		rows = append(rows, row)
	}
	return rows
}
