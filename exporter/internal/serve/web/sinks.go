package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/serve/sink"
)

func (s *Server) sinks(w http.ResponseWriter, r *http.Request) { writeSinks(w, r, s.Sinks) }

func (s *Server) doctor(w http.ResponseWriter, r *http.Request) {
	writeJSON(w, http.StatusOK, api.Findings{Findings: s.Doctor(r.Context())})
}

func statusOfSinks(ctx context.Context, sinks []*sink.Sink) ([]api.Sink, error) {
	list := []api.Sink{}
	for _, s := range sinks {
		status, err := s.Status(ctx)
		if err != nil {
			return nil, err
		}
		list = append(list, status)
	}
	return list, nil
}

func writeSinks(w http.ResponseWriter, r *http.Request, sinks []*sink.Sink) {
	list, err := statusOfSinks(r.Context(), sinks)
	if err != nil {
		writeError(w, http.StatusInternalServerError, err.Error())
		return
	}
	writeJSON(w, http.StatusOK, api.Sinks{Sinks: list})
}

// findSink returns the sink with a name. If there is none, it writes an error
// reply and returns nil.
func (s *Server) findSink(w http.ResponseWriter, name string) *sink.Sink {
	var names []string
	for _, one := range s.Sinks {
		names = append(names, one.Name())
	}
	i := slices.Index(names, name)
	if i < 0 {
		writeError(w, http.StatusNotFound, fmt.Sprintf("there is no sink %q among [%s]", name, strings.Join(names, ", ")))
		return nil
	}
	return s.Sinks[i]
}

func (s *Server) resync(w http.ResponseWriter, r *http.Request) {
	var request api.Resync
	if !readJSON(w, r, &request) {
		return
	}
	sinks := s.Sinks
	if request.Sink != "" {
		if sinks = []*sink.Sink{s.findSink(w, request.Sink)}; sinks[0] == nil {
			return
		}
	} else if request.Wiped && len(sinks) > 1 {
		writeError(w, http.StatusBadRequest, "name the sink that has been wiped")
		return
	}
	for _, one := range sinks {
		if err := one.Resync(r.Context(), request.Wiped, time.Now()); err != nil {
			writeFailure(w, r, err)
			return
		}
	}
	writeSinks(w, r, sinks)
}

func (s *Server) check(w http.ResponseWriter, r *http.Request) {
	var request api.Check
	if !readJSON(w, r, &request) {
		return
	}
	one := s.findSink(w, request.Sink)
	if one == nil {
		return
	}
	switch checked, err := one.Check(r.Context(), request.Done); {
	case errors.Is(err, sink.ErrWriteOnly):
		writeError(w, http.StatusConflict, err.Error())
	case err != nil:
		writeError(w, http.StatusBadGateway, err.Error())
	default:
		writeJSON(w, http.StatusOK, checked)
	}
}
