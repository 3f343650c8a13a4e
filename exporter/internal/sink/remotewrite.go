package sink

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/exp/api/remote"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/prompb"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const writeTimeout = 30 * time.Second

// Prometheus returns the target for a Prometheus server with the given base URL.
func Prometheus(base *url.URL) (Target, error) {
	return remoteWriteTarget("prometheus", base.JoinPath("api/v1/write"))
}

// RemoteWrite returns the target for the endpoint of any remote-write receiver.
func RemoteWrite(endpoint *url.URL) (Target, error) {
	return remoteWriteTarget("remote_write", endpoint)
}

type remoteWriter struct {
	api *remote.API
	// status is that of the last reply, which the API's errors give only as text.
	status int
}

func remoteWriteTarget(name string, endpoint *url.URL) (Target, error) {
	w := new(remoteWriter)
	var err error
	w.api, err = remote.NewAPI(endpoint.String(),
		remote.WithAPIPath(""),
		remote.WithAPIHTTPClient(&http.Client{
			Transport: w,
			Timeout:   writeTimeout,
			// A redirected POST becomes a GET, and a login page would pass for success.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}),
		// Zero tries would mean endless ones. The sink does the waiting.
		remote.WithAPIBackoff(remote.BackoffConfig{Min: time.Millisecond, Max: time.Millisecond, MaxRetries: 1}),
	)
	address := url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: endpoint.Path}
	if endpoint.RawQuery != "" { // It may name a database, or hold a key.
		address.Fragment = fmt.Sprintf("%x", sha256.Sum256([]byte(endpoint.RawQuery)))
	}
	return Target{Name: name, address: address.String(), write: w.write}, err
}

// RoundTrip implements [http.RoundTripper].
func (w *remoteWriter) RoundTrip(req *http.Request) (*http.Response, error) {
	w.status = 0
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		w.status = resp.StatusCode
	}
	return resp, err
}

func (w *remoteWriter) write(ctx context.Context, run *ledger.Run, facts []ledger.Fact, results []trackResult) (int, error) {
	var req prompb.WriteRequest
	add := func(l labels.Labels, value float64) {
		req.Timeseries = append(req.Timeseries, prompb.TimeSeries{
			Labels:  prompb.FromLabels(l, nil),
			Samples: []prompb.Sample{{Timestamp: run.Time, Value: value}},
		})
	}
	for _, f := range facts {
		add(f.Labels, f.Value)
	}
	for _, r := range results {
		add(r.track.Series(series.Result.In(r.track.Unit), series.Commit, run.Commit), r.Value)
		add(r.track.Series(series.Track.In(r.track.Unit)), r.Value)
		if r.HasSpread {
			add(r.track.Series(series.Spread), r.Spread)
		}
	}
	if _, err := w.api.Write(ctx, remote.WriteV1MessageType, &req); err != nil {
		return 0, classify(w.status, fmt.Sprintf("%.500s", strings.TrimSpace(err.Error())))
	}
	return len(req.Timeseries), nil
}

// classify tells a refusal of the data from a fault that someone may mend, such
// as an outage, wrong credentials or a receiver that is switched off.
func classify(status int, message string) error {
	// Prometheus 2 says "too old" with a 500, which no retry mends.
	tooOld := strings.Contains(message, "too old sample")
	switch {
	case tooOld, status == http.StatusBadRequest && (strings.Contains(message, "out of bounds") || strings.Contains(message, "out of order")):
		return &refusal{reason: message, advice: "set storage.tsdb.out_of_order_time_window in prometheus.yml to more than the age of the history"}
	case status == http.StatusBadRequest && !strings.Contains(message, "HTTPS server"), status == http.StatusConflict:
		return &refusal{reason: message}
	}
	return errors.New(message)
}
