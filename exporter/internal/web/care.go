package web

import (
	"errors"
	"net/http"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// routeCare adds the routes that look after the ledger.
func (s *Server) routeCare(mux *http.ServeMux) {
	mux.HandleFunc("GET "+api.RetractionsPath, s.retractions)
	mux.HandleFunc("POST "+api.RetractionsPath, s.retract)
	mux.HandleFunc("POST "+api.RestorationsPath, s.restore)
	mux.HandleFunc("POST "+api.ReparsePath, s.reparse)
	mux.HandleFunc("POST "+api.BackupPath, s.backup)
}

// statusOf returns the status for a change that the ledger has not made.
func statusOf(err error) int {
	switch target, ok := errors.AsType[ledger.TargetError](err); {
	case errors.Is(err, ledger.ErrFull):
		return http.StatusInsufficientStorage
	case target.Ambiguous:
		return http.StatusConflict
	case ok:
		return http.StatusNotFound
	}
	return http.StatusServiceUnavailable
}

// writeFailure answers a request that the ledger could not carry out.
func writeFailure(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		err = errors.New("the daemon is stopping")
	}
	writeJSON(w, statusOf(err), api.Error{Error: err.Error()})
}
