package web

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/query"
)

const (
	// maxSteps is Prometheus's limit on the points of a series in a range query.
	maxSteps = 11000
	// maxSeconds bounds times, so that they fit an int64 as milliseconds, with room to spare.
	maxSeconds = 1e14
)

func invalidParameter(name string, err error) error {
	return badData{fmt.Errorf("invalid parameter %q: %w", name, err)}
}

func parseInstantQuery(r *http.Request) (query.Request, error) {
	at, err := parseTime(r, "time", time.Now())
	return query.Request{End: at}, err
}

func parseRangeQuery(r *http.Request) (query.Request, error) {
	start, startErr := parseTime(r, "start", time.Time{})
	end, endErr := parseTime(r, "end", time.Time{})
	step, stepErr := parseDuration(r, "step")
	req := query.Request{Start: start, End: end, Step: step}
	switch err := cmp.Or(startErr, endErr, stepErr); {
	case err != nil:
		return req, err
	case end.Before(start):
		return req, invalidParameter("end", errors.New("it is before the start"))
	case step < time.Millisecond:
		return req, invalidParameter("step", errors.New("it must be at least 1ms"))
	case (end.UnixMilli()-start.UnixMilli())/step.Milliseconds() > maxSteps:
		return req, badData{fmt.Errorf("the range has more than %d steps: use a larger step", maxSteps)}
	}
	return req, nil
}

func parseSpan(r *http.Request) (ledger.Span, error) {
	start, startErr := parseTime(r, "start", time.Unix(-maxSeconds, 0))
	end, endErr := parseTime(r, "end", time.Unix(maxSeconds, 0))
	return ledger.Span{From: start.UnixMilli(), To: end.UnixMilli()}, cmp.Or(startErr, endErr)
}

// parseTime reads a parameter in Unix seconds or RFC 3339. If fallback is zero,
// the parameter is required.
func parseTime(r *http.Request, name string, fallback time.Time) (time.Time, error) {
	value := r.Form.Get(name)
	if value == "" && !fallback.IsZero() {
		return fallback, nil
	}
	if s, err := strconv.ParseFloat(value, 64); err == nil && !math.IsNaN(s) {
		return time.UnixMilli(int64(math.Round(min(max(s, -maxSeconds), maxSeconds) * 1000))), nil
	}
	t, err := time.Parse(time.RFC3339Nano, value)
	if err != nil {
		return t, invalidParameter(name, fmt.Errorf("%q is neither Unix seconds nor an RFC 3339 time", value))
	}
	return t, nil
}

// parseDuration reads seconds or a PromQL duration. A missing one is 0.
func parseDuration(r *http.Request, name string) (time.Duration, error) {
	value := cmp.Or(r.Form.Get(name), "0")
	if s, err := strconv.ParseFloat(value, 64); err == nil && math.Abs(s) < time.Duration(math.MaxInt64).Seconds() {
		return time.Duration(s * float64(time.Second)), nil
	}
	d, err := model.ParseDuration(value)
	if err != nil {
		return 0, invalidParameter(name, fmt.Errorf("%q is neither seconds nor a duration such as 5m", value))
	}
	return time.Duration(d), nil
}

// parseLimit returns 0 for no limit.
func parseLimit(r *http.Request) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "0"))
	if err != nil || limit < 0 {
		return 0, invalidParameter("limit", errors.New("it must be a whole number, 0 or more"))
	}
	return limit, nil
}
