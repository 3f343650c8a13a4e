package web

import (
	"encoding/json"
	"net/http/httptest"
	"testing"

	"github.com/prometheus/prometheus/promql"

	"github.com/benchtail/benchtail/exporter/internal/serve/query"
)

type longestWrite struct {
	*httptest.ResponseRecorder
	bytes int
}

func (w *longestWrite) Write(b []byte) (int, error) {
	w.bytes = max(w.bytes, len(b))
	return w.ResponseRecorder.Write(b)
}

func TestLongRepliesAreSentInPieces(t *testing.T) {
	const n = 100_000
	series, list := &longestWrite{ResponseRecorder: httptest.NewRecorder()}, &longestWrite{ResponseRecorder: httptest.NewRecorder()}
	writeAnswer(series, query.Answer{Value: promql.Matrix{{Floats: make([]promql.FPoint, n)}}}, 0)
	writeList(list, make([]string, n), 0, appendString)
	for _, w := range []*longestWrite{series, list} {
		if w.bytes > 2*flushBytes || w.Body.Len() < 3*n || !json.Valid(w.Body.Bytes()) {
			t.Errorf("got %d bytes, up to %d at once: %.80s", w.Body.Len(), w.bytes, w.Body)
		}
	}
}
