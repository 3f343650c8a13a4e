package web

import (
	"net/http"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

func (s *Server) testNotify(w http.ResponseWriter, r *http.Request) {
	var request api.TestNotify
	if readJSON(w, r, &request) {
		writeJSON(w, http.StatusOK, api.Findings{Findings: s.SendTest(r.Context(), request.Labels)})
	}
}
