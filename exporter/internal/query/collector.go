package query

import (
	"context"
	"regexp"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// Describe implements [prometheus.Collector]. It describes nothing, since the
// series of a family differ in which labels they have.
func (e *Engine) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector]. It leaves out pull requests, each
// of which would add a series for every track to whatever scrapes it.
func (e *Engine) Collect(ch chan<- prometheus.Metric) {
	s := &selection{
		matchers: []*labels.Matcher{labels.MustNewMatcher(labels.MatchNotRegexp, series.Branch, regexp.QuoteMeta(result.PullRequestPrefix)+".*")},
		span:     ledger.Always(),
		depth:    eachTrack,
	}
	for i := range e.families {
		if s.family = &e.families[i]; s.family.Route != series.Scraped {
			continue
		}
		desc := prometheus.NewDesc(s.family.Name, s.family.Help, nil, nil)
		s.visit = func(l labels.Labels, points []ledger.Point) error {
			ch <- gauge{desc, l, points[len(points)-1].Value}
			return nil
		}
		if err := s.family.read(context.Background(), s); err != nil {
			ch <- prometheus.NewInvalidMetric(desc, err)
		}
	}
}

type gauge struct {
	desc   *prometheus.Desc
	labels labels.Labels
	value  float64
}

func (g gauge) Desc() *prometheus.Desc { return g.desc }

func (g gauge) Write(out *dto.Metric) error {
	g.labels.Range(func(l labels.Label) {
		if l.Name != model.MetricNameLabel {
			out.Label = append(out.Label, &dto.LabelPair{Name: &l.Name, Value: &l.Value})
		}
	})
	out.Gauge = &dto.Gauge{Value: &g.value}
	return nil
}
