package query

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
)

// ExposeHealth adds the engine's own health to a registry, and lets queries read
// the daemon's from it. No past is kept: each series has had its present value
// since this call, which must precede all queries.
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
			// A metric is one or the other, and the one that it is not gives 0.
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
