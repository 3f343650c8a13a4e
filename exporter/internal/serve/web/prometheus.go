package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql"

	"github.com/benchtail/benchtail/exporter/internal/serve/query"
	"github.com/benchtail/benchtail/exporter/series"
)

// engineVersion is the Prometheus release whose PromQL engine is embedded. Grafana
// uses it to choose which routes to call.
const engineVersion = "3.16.0"

// routePrometheusAPI adds the part of the Prometheus HTTP API that Grafana calls.
func (s *Server) routePrometheusAPI(mux *http.ServeMux) {
	type buildInfo struct {
		Version string `json:"version"`
	}
	type rules struct {
		Groups []struct{} `json:"groups"`
	}
	limited := s.queryLimiter()
	for route, handle := range map[string]endpoint{
		"query":               s.query(parseInstantQuery),
		"query_range":         s.query(parseRangeQuery),
		"series":              s.series,
		"labels":              s.labelNames,
		"label/{name}/values": s.labelValues,
		"metadata":            metadata,
		"status/buildinfo":    constant(buildInfo{engineVersion}),
		"rules":               constant(rules{[]struct{}{}}),
		"query_exemplars":     constant([]struct{}{}),
	} {
		mux.Handle("GET /api/v1/"+route, limited(handle))
		mux.Handle("POST /api/v1/"+route, limited(handle))
	}
}

// An endpoint handles a request whose form has been parsed. If it returns an
// error, that is written in the format of the Prometheus API.
type endpoint func(http.ResponseWriter, *http.Request) error

type envelope struct {
	Status    string `json:"status"`
	Data      any    `json:"data,omitempty"`
	ErrorType string `json:"errorType,omitempty"`
	Error     string `json:"error,omitempty"`
}

func (handle endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := r.ParseForm()
	if err != nil {
		err = badData{fmt.Errorf("error parsing form values: %w", err)}
	} else {
		err = handle(w, r)
	}
	if err != nil {
		status, errorType := classify(err)
		writeJSON(w, status, envelope{Status: "error", ErrorType: errorType, Error: err.Error()})
	}
}

// badData wraps an error that is caused by an invalid request.
type badData struct{ error }

func classify(err error) (status int, errorType string) {
	const clientClosedRequest = 499
	switch {
	case errors.As(err, new(badData)):
		return http.StatusBadRequest, "bad_data"
	case errors.As(err, new(promql.ErrQueryTimeout)), errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable, "timeout"
	case errors.As(err, new(promql.ErrQueryCanceled)), errors.Is(err, context.Canceled):
		return clientClosedRequest, "canceled"
	}
	return http.StatusUnprocessableEntity, "execution"
}

func succeed(w http.ResponseWriter, data any) {
	writeJSON(w, http.StatusOK, envelope{Status: "success", Data: data})
}

func constant(data any) endpoint {
	return func(w http.ResponseWriter, _ *http.Request) error {
		succeed(w, data)
		return nil
	}
}

func (s *Server) query(parse func(*http.Request) (query.Request, error)) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		req, err := parse(r)
		if err != nil {
			return err
		}
		timeout, timeoutErr := parseDuration(r, "timeout")
		lookback, lookbackErr := parseDuration(r, "lookback_delta")
		limit, limitErr := parseLimit(r)
		if err := cmp.Or(timeoutErr, lookbackErr, limitErr); err != nil {
			return err
		}
		ctx := r.Context()
		if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		req.Expr, req.Lookback = r.Form.Get("query"), max(lookback, 0)
		err = s.Engine.Query(ctx, req, func(answer query.Answer) { writeAnswer(w, answer, limit) })
		if errors.As(err, new(query.InvalidError)) {
			return invalidParameter("query", err)
		}
		return err
	}
}

func (s *Server) series(w http.ResponseWriter, r *http.Request) error {
	if len(r.Form["match[]"]) == 0 {
		return badData{errors.New("no match[] parameter provided")}
	}
	return lookUp(s.Engine, w, r, s.Engine.Series, appendLabels)
}

func (s *Server) labelNames(w http.ResponseWriter, r *http.Request) error {
	return lookUp(s.Engine, w, r, s.Engine.LabelNames, appendString)
}

func (s *Server) labelValues(w http.ResponseWriter, r *http.Request) error {
	name := model.UnescapeName(r.PathValue("name"), model.ValueEncodingEscaping)
	find := func(ctx context.Context, l query.Lookup) ([]string, error) { return s.Engine.LabelValues(ctx, name, l) }
	return lookUp(s.Engine, w, r, find, appendString)
}

func lookUp[T any](e *query.Engine, w http.ResponseWriter, r *http.Request,
	find func(context.Context, query.Lookup) ([]T, error), appendItem func([]byte, T) []byte,
) error {
	span, spanErr := parseSpan(r)
	limit, limitErr := parseLimit(r)
	if err := cmp.Or(spanErr, limitErr); err != nil {
		return err
	}
	err := e.WithLookup(r.Context(), r.Form["match[]"], span, func(l query.Lookup) error {
		found, err := find(r.Context(), l)
		if err == nil {
			writeList(w, found, limit, appendItem)
		}
		return err
	})
	if errors.As(err, new(query.InvalidError)) {
		return invalidParameter("match[]", err)
	}
	return err
}

// truncate cuts a list to a limit, unless that is 0, and warns if it did.
func truncate[S ~[]T, T any](list S, limit int, warnings []string) (S, []string) {
	if limit == 0 || len(list) <= limit {
		return list, warnings
	}
	return list[:limit], append(warnings, "results truncated due to limit")
}

func metadata(w http.ResponseWriter, r *http.Request) error {
	type entry struct {
		Type string `json:"type"`
		Help string `json:"help"`
		Unit string `json:"unit"`
	}
	// As in Prometheus, and unlike on the other routes, 0 asks for nothing and a
	// negative number for everything.
	limit, err := strconv.Atoi(cmp.Or(r.Form.Get("limit"), "-1"))
	if err != nil {
		return invalidParameter("limit", errors.New("it must be a whole number"))
	}
	entries := map[string][]entry{}
	for _, f := range series.Families() {
		if len(entries) == limit {
			break
		}
		if wanted := r.Form.Get("metric"); f.Route != series.Health && (wanted == "" || wanted == f.Name) {
			entries[f.Name] = []entry{{Type: "gauge", Help: f.Help}}
		}
	}
	succeed(w, entries)
	return nil
}
