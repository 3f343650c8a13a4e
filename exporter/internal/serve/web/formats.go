package web

import (
	"net/http"

	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

func (s *Server) formats(w http.ResponseWriter, _ *http.Request) {
	text, err := yaml.Marshal(s.Ingester.Reader().Formats())
	if err != nil {
		writeJSON(w, http.StatusInternalServerError, api.Error{Error: err.Error()})
		return
	}
	writeJSON(w, http.StatusOK, api.Formats{YAML: string(text)})
}
