package sink

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/series"
)

// Status reports the sink's state, and how the server differs from the ledger.
func (s *Sink) Status(ctx context.Context) (api.Sink, error) {
	status, _, err := s.status(ctx)
	return status, err
}

func (s *Sink) status(ctx context.Context) (status api.Sink, pendingEntries int, err error) {
	stored, err := s.ledger.SinkStatus(ctx, s.key, toleratedMismatches)
	head, _ := s.ledger.Head()
	status = api.Sink{
		Name: s.Name(), Kind: s.config.Kind, Reason: stored.Reason, Advice: stored.Advice,
		Readable: s.readable, Deletes: s.config.AllowDeletes, Journal: head, SentCursor: stored.Sent,
		PendingRuns: stored.PendingRuns, BusyRuns: stored.PendingRuns,
		Difference:     api.Difference{MissingSamples: stored.Missing, StaleSamples: stored.Stale},
		RefusedSamples: stored.Refused,
	}
	if s.readable {
		status.VerifiedCursor, status.UnverifiedRuns = stored.Verified, stored.UnverifiedRuns
		status.BusyRuns += stored.CheckingRuns
	}
	writeErr, readErr := s.writeErr.Load(), s.readErr.Load()
	switch {
	case writeErr != nil:
		status.State, status.Reason, status.Advice = api.SinkFailing, (*writeErr).Error(), s.adviseOn(*writeErr)
		if unauthorized(*writeErr) {
			status.State = api.SinkPaused
		} else if errors.Is(*writeErr, errNoAnswer) {
			status.Reason = "it is unreachable: " + status.Reason
		}
	case readErr != nil:
		status.State, status.Reason, status.Advice = api.SinkFailing, "it cannot be read back: "+(*readErr).Error(), s.adviseOn(*readErr)
	case stored.Missing+stored.Stale+stored.Refused > 0:
		status.State = api.SinkDiffers
	case status.PendingRuns > 0:
		status.State = api.SinkBehind
	case status.UnverifiedRuns > 0:
		status.State = api.SinkUnverified
	case s.readable:
		status.State = api.SinkEqual
	default:
		status.State = api.SinkSent
	}
	return status, stored.PendingEntries, err
}

// Problem returns why the server cannot be written to or read back, or nil.
func (s *Sink) Problem() error {
	for _, err := range []*error{s.writeErr.Load(), s.readErr.Load()} {
		if err != nil {
			return *err
		}
	}
	return nil
}

// Describe implements [prometheus.Collector].
func (s *Sink) Describe(ch chan<- *prometheus.Desc) { prometheus.DescribeByCollect(s, ch) }

// Collect implements [prometheus.Collector].
func (s *Sink) Collect(ch chan<- prometheus.Metric) {
	report := func(name string, kind prometheus.ValueType, value float64) {
		desc := prometheus.NewDesc(name, series.Help(name), nil, prometheus.Labels{series.Sink: s.Name()})
		ch <- prometheus.MustNewConstMetric(desc, kind, value)
	}
	report(series.SinkSentSamples, prometheus.CounterValue, float64(s.sent.Load()))
	report(series.SinkFailures, prometheus.CounterValue, float64(s.failures.Load()))

	status, pendingEntries, err := s.status(context.Background())
	if err != nil {
		ch <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	oneIf := map[bool]int{true: 1}
	for name, value := range map[string]int{
		series.SinkPending:        pendingEntries,
		series.SinkUnverifiedRuns: status.UnverifiedRuns,
		series.SinkMissingSamples: status.MissingSamples,
		series.SinkStaleSamples:   status.StaleSamples,
		series.SinkRefusedSamples: status.RefusedSamples,
		series.SinkDiffers:        oneIf[!status.InSync()],
		series.SinkPaused:         oneIf[status.State == api.SinkPaused],
	} {
		report(name, prometheus.GaugeValue, float64(value))
	}
}
