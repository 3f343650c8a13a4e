package sink

import (
	"bytes"
	"context"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
)

// PushState periodically pushes the daemon's gauges to a VictoriaMetrics, in place
// of a scrape, until ctx ends. It returns at once unless the sink has push_state
// set.
func (s *Sink) PushState(ctx context.Context, g prometheus.Gatherer, instance string) {
	server, ok := s.server.(*victoriaMetrics)
	if !ok || !s.config.PushState {
		return
	}
	target := map[string]string{model.JobLabel: "benchtail", model.InstanceLabel: instance}
	maps.Copy(target, s.config.ExtraLabels)
	p := statePusher{server: server, batchSize: s.sending.BatchSamples, pushed: map[uint64]labels.Labels{}}
	for failing := false; ctx.Err() == nil; {
		gauges, err := gatherState(g, target)
		if err == nil {
			err = p.push(ctx, gauges, time.Now().UnixMilli())
		}
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Warn("Cannot push the state gauges", "err", err, "advice", s.adviseOn(err))
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(s.sending.StateInterval.Duration):
		}
	}
}

// gatherState returns benchtail's own series, with the labels of a scrape target.
func gatherState(g prometheus.Gatherer, target map[string]string) (samples []sample, err error) {
	gathered, err := g.Gather()
	for _, f := range gathered {
		if !strings.HasPrefix(f.GetName(), "bench") {
			continue
		}
		for _, m := range f.GetMetric() {
			var pairs []string
			for name, value := range target {
				pairs = append(pairs, name, value)
			}
			for _, l := range m.GetLabel() {
				if target[l.GetName()] == "" {
					pairs = append(pairs, l.GetName(), l.GetValue())
				}
			}
			add := func(suffix string, value float64) {
				samples = append(samples, sample{projection.Series(f.GetName()+suffix, pairs...), value})
			}
			switch f.GetType() {
			case dto.MetricType_HISTOGRAM:
				add("_sum", m.GetHistogram().GetSampleSum())
				add("_count", float64(m.GetHistogram().GetSampleCount()))
			case dto.MetricType_COUNTER:
				add("", m.GetCounter().GetValue())
			default:
				add("", m.GetGauge().GetValue())
			}
		}
	}
	return samples, err
}

type statePusher struct {
	server    *victoriaMetrics
	batchSize int
	// pushed holds the series that have been pushed and not yet marked as stale.
	pushed map[uint64]labels.Labels
}

func (p *statePusher) push(ctx context.Context, gauges []sample, at int64) error {
	endpoint := withParams(p.server.writeBase.JoinPath("api/v1/import/prometheus"), url.Values{"timestamp": {strconv.FormatInt(at, 10)}})
	for batch := range slices.Chunk(gauges, p.batchSize) {
		var text bytes.Buffer
		for _, s := range batch {
			metrics.WriteGaugeFloat64(&text, metricName(s.labels), s.value)
			p.pushed[s.series()] = s.labels
		}
		if _, err := p.server.do(ctx, http.MethodPost, endpoint, http.Header{"Content-Type": {"text/plain"}}, text.Bytes()); err != nil {
			return err
		}
	}
	return p.markStale(ctx, seriesOf(gauges), at)
}

// markStale writes a staleness marker for each series that has disappeared, as a
// scraper would. Without one, queries would return its last value for several more
// minutes. The text format cannot express the marker, so this uses remote write.
func (p *statePusher) markStale(ctx context.Context, current ledger.SeriesSet, at int64) error {
	var marks []sample
	for series, l := range p.pushed {
		if !current[series] {
			marks = append(marks, sample{l, math.Float64frombits(value.StaleNaN)})
		}
	}
	for batch := range slices.Chunk(marks, p.batchSize) {
		if err := p.server.write(ctx, at, batch); err != nil {
			return err
		}
		for _, s := range batch {
			delete(p.pushed, s.series())
		}
	}
	return nil
}

// labelEscaper escapes a label value for the text format, which the metrics
// library leaves to its caller.
var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func metricName(l labels.Labels) string {
	var pairs []string
	l.Range(func(l labels.Label) {
		if l.Name != nameLabel {
			pairs = append(pairs, l.Name+`="`+labelEscaper.Replace(l.Value)+`"`)
		}
	})
	return l.Get(nameLabel) + "{" + strings.Join(pairs, ",") + "}"
}
