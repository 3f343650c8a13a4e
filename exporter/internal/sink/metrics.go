package sink

import (
	"context"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/series"
)

type counters struct{ sent, failures atomic.Int64 }

// Describe implements [prometheus.Collector].
func (s *Sink) Describe(ch chan<- *prometheus.Desc) { prometheus.DescribeByCollect(s, ch) }

// Collect implements [prometheus.Collector].
func (s *Sink) Collect(ch chan<- prometheus.Metric) {
	report := func(name string, kind prometheus.ValueType, value int64) {
		desc := prometheus.NewDesc(name, series.Help(name), nil, prometheus.Labels{series.Sink: s.target.Name})
		ch <- prometheus.MustNewConstMetric(desc, kind, float64(value))
	}
	report(series.SinkSentSamples, prometheus.CounterValue, s.sent.Load())
	report(series.SinkFailures, prometheus.CounterValue, s.failures.Load())

	status, err := s.ledger.SinkStatus(context.Background(), s.target.address)
	if err != nil {
		ch <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	report(series.SinkPending, prometheus.GaugeValue, status.Pending)
	report(series.SinkRefusedResults, prometheus.GaugeValue, status.Refused)
	report(series.SinkStaleResults, prometheus.GaugeValue, status.Stale)
}
