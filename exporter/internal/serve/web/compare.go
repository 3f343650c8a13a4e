package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/judge/gather"
	"github.com/benchtail/benchtail/parsers/result"
)

// maxHeads bounds the work of a comparison, which grows with the square of the
// number of heads.
const maxHeads = 12

func (s *Server) compare(w http.ResponseWriter, r *http.Request) error {
	report, err := s.compareSides(r.Context(), r.Form.Get("suite"), r.Form.Get("base"), r.Form["head"]...)
	return writeComparison(w, report, err)
}

func (s *Server) side(w http.ResponseWriter, r *http.Request) error {
	var head result.Labels
	for _, label := range r.Form["head"] {
		name, value, _ := strings.Cut(label, "=")
		if err := labeling.Set(&head, name, value); err != nil {
			return badData{err}
		}
	}
	side, err := s.stored().Side(r.Context(), r.Form.Get("suite"), r.Form.Get("side"), head)
	return writeComparison(w, side, err)
}

func (s *Server) stored() gather.Stored {
	return gather.Stored{Ledger: s.Ledger, Config: s.Config, History: s.History}
}

// compareSides compares sides such as "r12", "main", "pr/7" or "toolchain=go1.26".
// The suite may be empty. [compareStatus] gives the status for its error.
func (s *Server) compareSides(ctx context.Context, suite, base string, heads ...string) (*compare.Report, error) {
	if base == "" || len(heads) == 0 || len(heads) > maxHeads {
		return nil, badData{fmt.Errorf("give a base, and from 1 to %d heads", maxHeads)}
	}
	sides, err := s.stored().Sides(ctx, suite, append([]string{base}, heads...))
	if err != nil {
		return nil, err
	}
	report, err := compare.Sides(ctx, sides...)
	if err != nil {
		return nil, err
	}
	return report, s.Functions.AddTo(ctx, report, sides)
}

func compareStatus(err error) int {
	sideErr, ok := errors.AsType[gather.Error](err)
	switch {
	case ok && sideErr.Absent:
		return http.StatusNotFound
	case ok:
		return http.StatusBadRequest
	}
	status, _ := classify(err)
	return status
}

func writeComparison(w http.ResponseWriter, reply any, err error) error {
	if err != nil {
		writeError(w, compareStatus(err), err.Error())
	} else {
		writeJSON(w, http.StatusOK, reply)
	}
	return nil
}
