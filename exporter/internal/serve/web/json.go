package web

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const maxJSONBytes = 1 << 20

// readJSON decodes the body of a request. If it cannot, it writes an error reply
// and returns false.
func readJSON(w http.ResponseWriter, r *http.Request, into any) (ok bool) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJSONBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err != nil {
		writeError(w, http.StatusBadRequest, "the body is not the JSON that this route takes: "+err.Error())
	}
	return err == nil
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	text, err := json.Marshal(body)
	if err != nil {
		writeError(w, http.StatusInternalServerError, "the reply cannot be written as JSON: "+err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // It fails only if the client has gone.
}

func writeError(w http.ResponseWriter, status int, text string) {
	writeJSON(w, status, api.Error{Error: text})
}

// statusOf returns the status for a request that the ledger could not carry out.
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

// writeFailure writes the error reply to a request that the ledger could not carry out.
func writeFailure(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		err = errors.New("the daemon is stopping")
	}
	writeError(w, statusOf(err), err.Error())
}
