package sink

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/prompb"

	"github.com/benchtail/benchtail/exporter/internal/config"
)

// lossy is the tolerance for VictoriaMetrics, which keeps about 12 digits.
const lossy = 1e-9

// A remoteWrite is any receiver of the remote-write protocol, version 1.
type remoteWrite struct {
	queryAPI
	endpoint *url.URL
}

func newRemoteWrite(c *config.Sink, client client) target {
	return target{
		server:   &remoteWrite{queryAPI{client, c.QueryURL.Value}, c.URL.Value},
		readable: c.QueryURL.Value != nil, tolerance: lossy,
	}
}

var remoteWriteHeader = http.Header{
	"Content-Type":                      {"application/x-protobuf"},
	"Content-Encoding":                  {"snappy"},
	"X-Prometheus-Remote-Write-Version": {"0.1.0"},
}

// These are how Prometheus, Mimir and Thanos refuse a timestamp.
var (
	tooOld = []string{"too old sample", "out of bounds", "timestamp-too-old"}
	tooNew = []string{"too far in the future", "too-far-in-future"}
)

func (w *remoteWrite) write(ctx context.Context, at int64, samples []sample) error {
	req := prompb.WriteRequest{Timeseries: make([]prompb.TimeSeries, len(samples))}
	points, pairs := make([]prompb.Sample, len(samples)), make([]prompb.Label, 0, 12*len(samples))
	for i, s := range samples {
		first := len(pairs)
		s.labels.Range(func(l labels.Label) { pairs = append(pairs, prompb.Label{Name: l.Name, Value: l.Value}) })
		points[i] = prompb.Sample{Timestamp: at, Value: s.value}
		req.Timeseries[i] = prompb.TimeSeries{Labels: pairs[first:], Samples: points[i : i+1]}
	}
	body, err := req.Marshal()
	if err != nil {
		return err
	}
	_, err = w.do(ctx, http.MethodPost, w.endpoint, remoteWriteHeader, snappy.Encode(nil, body))
	switch status := statusOf(err); {
	case status != 0 && (says(err, tooOld...) || says(err, tooNew...)): // Prometheus 2 says so with a 500.
		return &refusal{error: err, ofTime: true}
	case slices.Contains(refusingStatuses, status):
		return &refusal{error: err}
	}
	return err
}

// refusingStatuses are about the data. Any other fault may pass, or be mended.
var refusingStatuses = []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

func (w *remoteWrite) probe(ctx context.Context) error {
	_, err := w.do(ctx, http.MethodPost, w.endpoint, remoteWriteHeader, snappy.Encode(nil, nil))
	return err
}

func (*remoteWrite) remove(context.Context, int64, []sample) error { return errors.ErrUnsupported }

func (*remoteWrite) explain(err error, history span) string {
	switch {
	case says(err, tooOld...) || says(err, "out of order", "out-of-order"):
		return "raise the receiver's out_of_order_time_window above the history's " + history.String() + ", or set the sink's max_age"
	case says(err, "series-per-user", "series-per-metric"):
		return "raise the receiver's limit on series, or set omit_commits: true on the sink"
	case statusOf(err) == http.StatusNotFound:
		return "give the sink the receiver's whole URL, such as one that ends in /api/v1/push"
	}
	return ""
}

func (*remoteWrite) whyMissing(history span) string {
	return "raise the store's retention above the history's " + history.String() +
		", or set the sink's max_age; if the store adds labels of its own, list them in the sink's ignore_labels"
}

func (w *remoteWrite) examine(ctx context.Context, e *exam) {
	e.note(checkRetention, "remote write does not tell its retention or its out-of-order window", "see that both exceed "+e.history.String())
	if w.base != nil {
		w.examineState(ctx, e)
	}
}
