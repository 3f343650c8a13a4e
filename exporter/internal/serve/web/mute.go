package web

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

func (s *Server) mutes(w http.ResponseWriter, _ *http.Request) {
	reply := api.Mutes{Mutes: []api.Mute{}}
	for _, m := range s.Ledger.Mutes() {
		reply.Mutes = append(reply.Mutes, wireMute(m))
	}
	writeJSON(w, http.StatusOK, reply)
}

func (s *Server) mute(w http.ResponseWriter, r *http.Request) {
	var request api.NewMute
	r.Body = http.MaxBytesReader(w, r.Body, api.MaxDecisionBytes)
	if !readJSON(w, r, &request) {
		return
	}
	labels := map[string]string{series.Workload: request.Target}
	if steps := s.stepsNamed(request.Target); len(steps) > 0 && steps[0].ID.String() == request.Target {
		labels = alerting.MuteLabels(&s.Ledger.Track(steps[0].Track).Track)
	}
	maps.Copy(labels, request.Labels)
	m, err := s.Alerter.Mute(r.Context(), ledger.Mute{Labels: labels, Reason: request.Reason, CreatedAt: time.Now(), EndsAt: request.Until})
	s.writeMute(w, r, m, err)
}

func (s *Server) unmute(w http.ResponseWriter, r *http.Request) {
	var request api.Unmute
	r.Body = http.MaxBytesReader(w, r.Body, api.MaxDecisionBytes)
	if readJSON(w, r, &request) {
		m, err := s.Alerter.Unmute(r.Context(), request.ID, time.Now())
		s.writeMute(w, r, m, err)
	}
}

// followMutes brings the alerts up to date. Until the drop folder has been read once, that is
// left to the first judging, since alerts based on part of a history could be wrong.
func (s *Server) followMutes(ctx context.Context) error {
	select {
	case <-s.Ready:
		return s.Triage.Sync(ctx, time.Now())
	default:
		return nil
	}
}

// writeMute replies once the alerts follow a mute that has begun or ended.
func (s *Server) writeMute(w http.ResponseWriter, r *http.Request, m *ledger.Mute, err error) {
	if err == nil {
		err = s.followMutes(r.Context())
	}
	switch {
	case errors.As(err, new(alerting.MuteError)):
		writeError(w, http.StatusBadRequest, err.Error())
	case err != nil:
		writeFailure(w, r, err)
	default:
		writeJSON(w, http.StatusOK, wireMute(m))
	}
}

func wireMute(m *ledger.Mute) api.Mute {
	return api.Mute{ID: m.ID.String(), Labels: m.Labels, Reason: m.Reason, CreatedAt: m.CreatedAt, Until: m.EndsAt, Ended: !m.InForce(time.Now())}
}
