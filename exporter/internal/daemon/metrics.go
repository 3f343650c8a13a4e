package daemon

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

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
		rejections{l},
	)
	return registry
}

// maxNamed is how many rejected files get a series, and so an alert, of their own.
const maxNamed = 10

var (
	rejectedCount = prometheus.NewDesc(series.RejectedFiles, series.Help(series.RejectedFiles), nil, nil)
	rejectedFile  = prometheus.NewDesc(series.RejectedFileInfo, series.Help(series.RejectedFileInfo), []string{series.File}, nil)
)

// rejections collects the number of rejected files, and the names of the last.
type rejections struct{ ledger ledger.Results }

func (rejections) Describe(ch chan<- *prometheus.Desc) {
	ch <- rejectedCount
	ch <- rejectedFile
}

func (c rejections) Collect(ch chan<- prometheus.Metric) {
	all, err := c.ledger.Rejections(context.Background())
	count := float64(len(all))
	if err != nil {
		count = math.NaN()
	}
	ch <- prometheus.MustNewConstMetric(rejectedCount, prometheus.GaugeValue, count)
	slices.SortStableFunc(all, func(a, b ledger.Rejection) int { return b.At.Compare(a.At) })
	for _, r := range all[:min(len(all), maxNamed)] {
		// Quoting keeps apart names that are not valid UTF-8.
		name := strconv.Quote(r.Path)
		ch <- prometheus.MustNewConstMetric(rejectedFile, prometheus.GaugeValue, 1, name[1:len(name)-1])
	}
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
