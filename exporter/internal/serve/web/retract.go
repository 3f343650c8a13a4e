package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

func (s *Server) retractions(w http.ResponseWriter, r *http.Request) {
	list, err := s.Retractions.Active(r.Context())
	if err != nil {
		writeError(w, http.StatusInternalServerError, err.Error())
		return
	}
	writeJSON(w, http.StatusOK, api.Retractions{Retractions: s.wireRetractions(list)})
}

func (s *Server) retract(w http.ResponseWriter, r *http.Request) {
	var q api.Retract
	if !readJSON(w, r, &q) {
		return
	}
	if q.Reason = strings.TrimSpace(q.Reason); q.Reason == "" {
		writeError(w, http.StatusBadRequest, "a retraction needs a reason")
		return
	}
	s.correct(w, r, "Retracted results", func() ([]ledger.Retraction, []ledger.Change, error) {
		made, changes, err := s.Retractions.Retract(r.Context(), time.Now(), q.Target, q.Suite, ledger.Scope{Workloads: q.Workloads, Measures: q.Measures}, q.Reason)
		return []ledger.Retraction{made}, changes, err
	})
}

func (s *Server) restore(w http.ResponseWriter, r *http.Request) {
	var q api.Restore
	if readJSON(w, r, &q) {
		s.correct(w, r, "Restored results", func() ([]ledger.Retraction, []ledger.Change, error) {
			return s.Retractions.Restore(r.Context(), time.Now(), q.Target, q.Suite)
		})
	}
}

// correct runs a retraction or restoration, and replies once steps and alerts are
// up to date with it.
func (s *Server) correct(w http.ResponseWriter, r *http.Request, done string, change func() ([]ledger.Retraction, []ledger.Change, error)) {
	retractions, changes, err := change()
	if err != nil {
		writeFailure(w, r, err)
		return
	}
	for _, x := range retractions {
		s.Log.Info(done, "retraction", x.ID, "runs", x.Runs, "reason", x.Reason)
	}
	if err := s.rejudge(r); err != nil {
		writeError(w, statusOf(err), "the change is stored, but steps and alerts are not up to date with it yet: "+err.Error())
		return
	}
	reply := api.Correction{Retractions: s.wireRetractions(retractions), Runs: []api.CorrectedRun{}}
	for _, c := range changes {
		reply.Runs = append(reply.Runs, api.CorrectedRun{Run: wireRun(s.Ledger.Run(c.Run)), Changed: c.Results})
	}
	writeJSON(w, http.StatusOK, reply)
}

// rejudge brings steps and alerts up to date. It waits until the drop folder has
// been read once, since alerts based on part of a history could be wrong.
func (s *Server) rejudge(r *http.Request) error {
	select {
	case <-s.Ready:
		return s.Triage.Sync(r.Context(), time.Now())
	case <-r.Context().Done():
		return r.Context().Err()
	}
}

func (s *Server) wireRetractions(list []ledger.Retraction) []api.Retraction {
	wire, runs := []api.Retraction{}, s.Ledger.Runs()
	for _, x := range list {
		item := api.Retraction{
			ID: x.ID.String(), Runs: []string{}, Workloads: x.Workloads, Measures: x.Measures, Reason: x.Reason, At: x.At.UTC().Truncate(time.Millisecond),
		}
		for _, id := range x.Runs {
			// A run may be committed but not in the catalog yet.
			if item.Runs = append(item.Runs, id.String()); int(id) <= len(runs) {
				item.Suite, item.Commit = runs[id-1].Suite, runs[id-1].Commit
			}
		}
		wire = append(wire, item)
	}
	return wire
}
