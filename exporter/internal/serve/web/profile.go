package web

import (
	"fmt"
	"mime"
	"net/http"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// profile answers with a profile's file. A browser must save it, and never show it: its bytes are a stranger's.
func (s *Server) profile(w http.ResponseWriter, r *http.Request) error {
	name, data, err := s.Ledger.ProfileFile(r.Context(), ledger.ParseProfileID(r.PathValue("id")))
	if err != nil {
		writeError(w, statusOf(err), err.Error())
		return nil
	} else if data == nil {
		writeError(w, http.StatusNotFound, fmt.Sprintf("there is no profile %q, or it has expired", r.PathValue("id")))
		return nil
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": r.PathValue("id") + "-" + name}))
	_, _ = w.Write(data) // It fails only if the client has gone.
	return nil
}
