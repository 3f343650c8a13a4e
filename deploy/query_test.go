package deploy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"
)

// nearly allows for rounding: in a change of unit, and in the order of a sum.
var nearly = cmp.Options{cmpopts.EquateApprox(1e-9, 0), cmpopts.EquateNaNs(), cmpopts.EquateEmpty()}

// An endpoint is a server that answers the Prometheus HTTP API.
type endpoint struct{ name, url string }

// A sample is one point of an answer.
type sample struct {
	Series string
	Time   int64 // in milliseconds
	Value  float64

	metric model.Metric
	// rank is the sample's position in the reply.
	rank int
}

func newSample(metric model.Metric, at model.Time, value model.SampleValue) sample {
	return sample{Series: metric.String(), Time: int64(at), Value: float64(value), metric: metric}
}

// sameSamples compares lists of samples that are in one order.
var sameSamples = cmp.Options{nearly, cmpopts.IgnoreUnexported(sample{})}

// alike is like sameSamples, with an absolute tolerance for VictoriaMetrics. It
// keeps 12 digits, and subtracting 1 from a ratio near 1 leaves fewer.
var alike = cmp.Options{cmpopts.EquateApprox(1e-9, 1e-10), cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(sample{})}

// sorted orders samples by series, and leaves those of a series as they came.
func sorted(samples []sample) []sample {
	for i := range samples {
		samples[i].rank = i
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return strings.Compare(a.Series, b.Series) })
	return samples
}

// An apiRequest is a request to the Prometheus HTTP API.
type apiRequest struct {
	route string
	form  url.Values
}

func (q apiRequest) String() string { return fmt.Sprint(q.route, q.form) }

func unix(t time.Time) string { return model.Time(t.UnixMilli()).String() }

func instant(expr string, at time.Time) apiRequest {
	return apiRequest{"query", url.Values{"query": {expr}, "time": {unix(at)}}}
}

func ranged(expr string, start, end time.Time, step string) apiRequest {
	return apiRequest{"query_range", url.Values{"query": {expr}, "start": {unix(start)}, "end": {unix(end)}, "step": {step}}}
}

// lookup returns a request for labels or series. It spans the whole history,
// because Prometheus applies a narrower time range only to whole blocks.
func lookup(route string, end time.Time, selectors ...string) apiRequest {
	return apiRequest{route, url.Values{"match[]": selectors, "start": {unix(end.Add(-365 * day))}, "end": {unix(end)}}}
}

// An answer is a reply without the parts that may differ between servers: the
// order of series, warnings, the text of an error, and the labels that a scrape
// adds.
type answer struct {
	Status                         int
	Outcome, ErrorType, ResultType string
	Samples                        []sample
	// Names are the label names, label values or series of a look-up.
	Names []string
}

func (a answer) empty() bool { return len(a.Samples)+len(a.Names) == 0 }

var scrapeLabels = []string{model.JobLabel, model.InstanceLabel}

func unscraped(m model.Metric) model.Metric {
	for _, name := range scrapeLabels {
		delete(m, model.LabelName(name))
	}
	return m
}

func (e endpoint) ask(t *testing.T, method string, q apiRequest) answer {
	t.Helper()
	var reply struct {
		Status, ErrorType string
		Data              json.RawMessage
	}
	status, body := e.request(t, method, "/api/v1/"+q.route, q.form)
	decode(t, body, &reply)
	a := answer{Status: status, Outcome: reply.Status, ErrorType: reply.ErrorType}
	switch {
	case status != http.StatusOK:
	case strings.HasPrefix(q.route, "query"):
		a.ResultType, a.Samples = decodeResult(t, reply.Data)
	case q.route == "series":
		var all []model.Metric
		decode(t, reply.Data, &all)
		for _, m := range all {
			a.Names = append(a.Names, unscraped(m).String())
		}
		slices.Sort(a.Names)
	default:
		decode(t, reply.Data, &a.Names)
		a.Names = slices.DeleteFunc(a.Names, func(name string) bool { return slices.Contains(scrapeLabels, name) })
	}
	return a
}

func decodeResult(t *testing.T, data []byte) (resultType string, samples []sample) {
	t.Helper()
	var result struct {
		ResultType model.ValueType
		Result     json.RawMessage
	}
	decode(t, data, &result)
	switch result.ResultType {
	case model.ValVector:
		var vector model.Vector
		decode(t, result.Result, &vector)
		for _, s := range vector {
			samples = append(samples, newSample(unscraped(s.Metric), s.Timestamp, s.Value))
		}
	case model.ValMatrix:
		var matrix model.Matrix
		decode(t, result.Result, &matrix)
		for _, stream := range matrix {
			s := newSample(unscraped(stream.Metric), 0, 0)
			for _, point := range stream.Values {
				s.Time, s.Value = int64(point.Timestamp), float64(point.Value)
				samples = append(samples, s)
			}
		}
	case model.ValScalar:
		var scalar model.Scalar
		decode(t, result.Result, &scalar)
		samples = []sample{newSample(nil, scalar.Timestamp, scalar.Value)}
	default:
		var text model.String
		decode(t, result.Result, &text)
		samples = []sample{{Series: text.Value, Time: int64(text.Timestamp)}}
	}
	return result.ResultType.String(), sorted(samples)
}

// query asks an instant query that must succeed.
func (e endpoint) query(t *testing.T, expr string, at time.Time) []sample {
	t.Helper()
	a := e.ask(t, http.MethodPost, instant(expr, at))
	if a.Status != http.StatusOK {
		t.Fatalf("%s: %s: %+v", e.name, expr, a)
	}
	return a.Samples
}

// history returns all samples of a selector.
func (e endpoint) history(t *testing.T, selector string) []sample {
	t.Helper()
	return e.query(t, selector+"[10y]", time.Now())
}

// request sends a form, in the body of a POST or else in the URL.
func (e endpoint) request(t *testing.T, method, path string, form url.Values) (status int, body []byte) {
	t.Helper()
	var (
		client = http.Client{Timeout: waitTimeout}
		resp   *http.Response
		err    error
	)
	if method == http.MethodPost {
		resp, err = client.PostForm(e.url+path, form)
	} else {
		resp, err = client.Get(e.url + path + "?" + form.Encode())
	}
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, body
}

func (e endpoint) get(t *testing.T, path string, reply any) {
	t.Helper()
	status, body := e.request(t, http.MethodGet, path, nil)
	if status != http.StatusOK {
		t.Fatalf("%s: %s: status %d: %s", e.name, path, status, body)
	}
	decode(t, body, reply)
}

func decode(t *testing.T, data []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatalf("%v in %.500s", err, data)
	}
}
