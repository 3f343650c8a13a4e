package sink

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/prometheus/prometheus/prompb"

	"github.com/benchtail/benchtail/exporter/internal/config"
)

// victoriaTolerance allows for VictoriaMetrics, which keeps about 12 digits of a
// value. Any remote-write receiver may be one.
const victoriaTolerance = 1e-9

// A remoteWrite is any receiver of the remote-write protocol, version 1.
type remoteWrite struct {
	queryAPI
	endpoint *url.URL
}

func newRemoteWrite(c *config.Sink, client client) target {
	return target{
		server:   &remoteWrite{queryAPI{client, c.QueryURL.Value}, c.URL.Value},
		readable: c.QueryURL.Value != nil, tolerance: victoriaTolerance,
	}
}

var remoteWriteHeader = http.Header{
	"Content-Type":                      {"application/x-protobuf"},
	"Content-Encoding":                  {"snappy"},
	"X-Prometheus-Remote-Write-Version": {"0.1.0"},
}

// These are the messages with which Prometheus, Mimir and Thanos refuse a
// timestamp.
var (
	tooOld = []string{"too old sample", "out of bounds", "timestamp-too-old", "too far in the past", "too-far-in-past"}
	tooNew = []string{"too far in the future", "too-far-in-future"}
)

func (w *remoteWrite) write(ctx context.Context, at int64, samples []sample) error {
	body, err := encodeWrite(at, samples)
	if err != nil {
		return err
	}
	_, err = w.do(ctx, http.MethodPost, w.endpoint, remoteWriteHeader, body)
	switch status := statusOf(err); {
	case status != 0 && (errorContains(err, tooOld...) || errorContains(err, tooNew...)): // Prometheus 2 sends these with status 500.
		return &refusal{error: err, badTimestamp: true}
	case slices.Contains(refusingStatuses, status):
		return &refusal{error: err}
	}
	return err
}

// A writeBuffer is reusable memory for encoding a request, one series at a time.
type writeBuffer struct {
	labels []prompb.Label
	plain  []byte
}

var writeBuffers = sync.Pool{New: func() any { return new(writeBuffer) }}

func encodeWrite(at int64, samples []sample) ([]byte, error) {
	b := writeBuffers.Get().(*writeBuffer)
	defer writeBuffers.Put(b)
	b.plain = b.plain[:0]
	// Concatenated protobuf messages decode as one, so each series can be encoded as a
	// request of its own, reusing req.
	req := prompb.WriteRequest{Timeseries: []prompb.TimeSeries{{Samples: []prompb.Sample{{Timestamp: at}}}}}
	for _, s := range samples {
		b.labels = prompb.FromLabels(s.labels, b.labels)
		req.Timeseries[0].Labels, req.Timeseries[0].Samples[0].Value = b.labels, s.value
		end, size := len(b.plain), req.Size()
		b.plain = slices.Grow(b.plain, size)[:end+size]
		if _, err := req.MarshalToSizedBuffer(b.plain[end:]); err != nil {
			return nil, err
		}
	}
	return s2.EncodeSnappy(nil, b.plain), nil
}

// refusingStatuses mean that the data itself was rejected. Any other error may be
// temporary or fixable, so the write is tried again.
var refusingStatuses = []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

func (w *remoteWrite) probe(ctx context.Context) error {
	_, err := w.do(ctx, http.MethodPost, w.endpoint, remoteWriteHeader, s2.EncodeSnappy(nil, nil))
	return err
}

func (*remoteWrite) remove(context.Context, int64, []sample) error { return errors.ErrUnsupported }

func (*remoteWrite) explain(err error, history span) string {
	switch {
	case errorContains(err, tooOld...) || errorContains(err, "out of order", "out-of-order"):
		return "raise the receiver's out_of_order_time_window above the history's " + history.String() + ", or set the sink's max_age" +
			"; in Thanos that is --tsdb.out-of-order.time-window, and its compactor then needs --compact.enable-vertical-compaction"
	case errorContains(err, "series-per-user", "series-per-metric"):
		return "raise the receiver's limit on series, or set omit_commits: true on the sink"
	case statusOf(err) == http.StatusNotFound:
		return "give the sink the receiver's whole URL, such as one that ends in /api/v1/push"
	}
	return ""
}

func (*remoteWrite) whyMissing(history span) string {
	return "raise the store's retention above the history's " + history.String() +
		", or set the sink's max_age; in Mimir, set query_ingesters_within: 0s, or old samples show only hours later" +
		"; if the store adds labels of its own, list them in the sink's ignore_labels"
}

func (w *remoteWrite) examine(ctx context.Context, e *checkup) {
	e.note(checkRetention, "remote write does not report its retention or its out-of-order window", "make sure that both exceed "+e.history.String())
	if w.base != nil {
		w.examineState(ctx, e)
	}
}
