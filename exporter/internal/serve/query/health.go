package query

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
)

// counterHistory is how long the past values of the daemon's counters are kept, in memory.
const counterHistory = 7 * 24 * time.Hour

// counters has the values that each counter has had, so that queries can ask for rates.
type counters struct {
	mu sync.Mutex
	// past has, by the series' labels, the first value and each change. The slices are never modified.
	past map[string][]ledger.Point
	// started is when all were 0, and recordedAt the time of the last record.
	started, recordedAt int64
	families            []family
}

// ExposeHealth adds the engine's own metrics to registry, and makes the registry's health metrics
// available to queries. A gauge appears to have had its current value ever since this call, and a
// counter has the history that [Engine.RecordCounters] gives it. It must be called before any query.
func (e *Engine) ExposeHealth(registry *prometheus.Registry) {
	registry.MustRegister(e.duration)
	since := time.Now().UnixMilli()
	e.counters.started, e.counters.recordedAt = since, since-1
	add := func(f series.Family, suffix string, value func(*dto.Metric) float64) {
		name, isCounter := f.Name, suffix != "" || strings.HasSuffix(f.Name, "_total")
		f.Name += suffix
		added := family{Family: f, read: func(_ context.Context, s *selection) error {
			metrics, err := gather(registry, name)
			for _, m := range metrics {
				var pairs []string
				for _, l := range m.GetLabel() {
					pairs = append(pairs, l.GetName(), l.GetValue())
				}
				l, points := projection.Series(f.Name, pairs...), []ledger.Point{{Time: since, Value: value(m)}}
				if isCounter {
					points = e.counters.upTo(l, value(m))
				}
				if err := s.emitUntil(l, points, history.Never); err != nil {
					return err
				}
			}
			return err
		}}
		if e.families = append(e.families, added); isCounter {
			e.counters.families = append(e.counters.families, added)
		}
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

// upTo returns a counter's history, with its present value as of just after the last record.
func (c *counters) upTo(l labels.Labels, present float64) []ledger.Point {
	c.mu.Lock()
	defer c.mu.Unlock()
	points := c.past[l.String()]
	if points == nil {
		points = []ledger.Point{{Time: c.started - scrapeInterval.Milliseconds()}}
	}
	if points[len(points)-1].Value == present {
		return points
	}
	return append(slices.Clip(points), ledger.Point{Time: c.recordedAt + 1, Value: present})
}

// RecordCounters scrapes the daemon's own counters until ctx ends.
func (e *Engine) RecordCounters(ctx context.Context) {
	for tick := time.Tick(scrapeInterval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-tick:
			e.counters.record(ctx, now)
		}
	}
}

func (c *counters) record(ctx context.Context, now time.Time) {
	// Stamp it like the simulated scrapes between changes, or a rate would count some time twice.
	past, at := map[string][]ledger.Point{}, max(now.Truncate(scrapeInterval).UnixMilli(), c.recordedAt+1)
	s := &selection{span: ledger.Always(), visit: func(l labels.Labels, points []ledger.Point) error {
		if last := &points[len(points)-1]; last.Time > c.recordedAt {
			last.Time = at
		}
		for len(points) > 1 && points[1].Time < now.Add(-counterHistory).UnixMilli() {
			points = points[1:]
		}
		past[l.String()] = points
		return nil
	}}
	for _, f := range c.families {
		if f.read(ctx, s) != nil {
			return // The next record takes in what this one has missed.
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.past, c.recordedAt = past, at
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
