package daemon

import (
	"context"
	"errors"
	"math"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	dto "github.com/prometheus/client_model/go"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// newRegistry returns a registry with the health of the process and the ledger.
func newRegistry(l ledger.Results, version string) *prometheus.Registry {
	gauge := func(name string, labels prometheus.Labels, value func() float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: series.Help(name), ConstLabels: labels}, value)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		gauge(series.BuildInfo, prometheus.Labels{series.Version: version}, func() float64 { return 1 }),
		gauge(series.Tracks, nil, func() float64 { return float64(len(l.Tracks())) }),
		gauge(series.Runs, nil, func() (live float64) {
			for _, run := range l.Runs() {
				if run.Results > 0 {
					live++
				}
			}
			return live
		}),
		gauge(series.RejectedFiles, nil, func() float64 {
			rejections, err := l.Rejections(context.Background())
			if err != nil {
				return math.NaN()
			}
			return float64(len(rejections))
		}),
	)
	return registry
}

// joinGatherers joins two gatherers that have no metric in common. Unlike
// [prometheus.Gatherers], it does not check and sort every series again.
func joinGatherers(health, state prometheus.Gatherer) prometheus.GathererFunc {
	return func() ([]*dto.MetricFamily, error) {
		first, healthErr := health.Gather()
		second, stateErr := state.Gather()
		return append(first, second...), errors.Join(healthErr, stateErr)
	}
}
