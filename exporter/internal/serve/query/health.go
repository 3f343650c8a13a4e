package query

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
)

// ExposeHealth adds the engine's own metrics to registry, and makes the registry's
// health metrics available to queries. No history is kept: each series appears to
// have had its current value ever since this call. It must be called before any
// query.
func (e *Engine) ExposeHealth(registry *prometheus.Registry) {
	registry.MustRegister(e.duration)
	since := time.Now().UnixMilli()
	add := func(f series.Family, suffix string, value func(*dto.Metric) float64) {
		name := f.Name
		f.Name += suffix
		e.families = append(e.families, family{Family: f, read: func(_ context.Context, s *selection) error {
			metrics, err := gather(registry, name)
			for _, m := range metrics {
				var pairs []string
				for _, l := range m.GetLabel() {
					pairs = append(pairs, l.GetName(), l.GetValue())
				}
				if err := s.emitState(projection.Series(f.Name, pairs...), since, value(m)); err != nil {
					return err
				}
			}
			return err
		}})
	}
	for _, f := range series.Families() {
		switch {
		case f.Name == series.QueryDuration:
			add(f, "_sum", func(m *dto.Metric) float64 { return m.GetHistogram().GetSampleSum() })
			add(f, "_count", func(m *dto.Metric) float64 { return float64(m.GetHistogram().GetSampleCount()) })
		case f.Route == series.Health:
			// A metric is either a gauge or a counter, and the other getter returns 0.
			add(f, "", func(m *dto.Metric) float64 { return m.GetGauge().GetValue() + m.GetCounter().GetValue() })
		}
	}
}

func gather(g prometheus.Gatherer, name string) ([]*dto.Metric, error) {
	families, err := g.Gather()
	for _, f := range families {
		if f.GetName() == name {
			return f.GetMetric(), nil
		}
	}
	return nil, err
}
