package query

import (
	"context"
	"regexp"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// Gather returns the state metrics, as a [prometheus.Gatherer] does but unsorted:
// a registry's sorting and checking would be most of the cost of a scrape.
//
// It leaves out pull requests, since each would add a series for every track to
// the scraper's TSDB.
func (e *Engine) Gather() ([]*dto.MetricFamily, error) {
	return e.gather(func(*series.Family) bool { return true })
}

// GatherAlerts is Gather without the metrics that have a series for each track or
// group. What is left holds all that the rules read, and stays small however many
// tracks there are.
func (e *Engine) GatherAlerts() ([]*dto.MetricFamily, error) {
	return e.gather(func(f *series.Family) bool { return !slices.Contains(f.Labels, series.Group) })
}

func (e *Engine) gather(wanted func(*series.Family) bool) (families []*dto.MetricFamily, err error) {
	s := &selection{
		matchers: []*labels.Matcher{labels.MustNewMatcher(labels.MatchNotRegexp, series.Branch, regexp.QuoteMeta(result.PullRequestPrefix)+".*")},
		span:     ledger.Span{From: history.Never - 1, To: history.Never}, // Later than the end of anything that has ended.
		depth:    eachTrack,
	}
	pairs := labelPairs{}
	for i := range e.families {
		if s.family = &e.families[i]; s.family.Route != series.Scraped || !wanted(&s.family.Family) {
			continue
		}
		family := &dto.MetricFamily{Name: &s.family.Name, Help: &s.family.Help, Type: dto.MetricType_GAUGE.Enum()}
		s.visit = func(l labels.Labels, points []ledger.Point) error {
			family.Metric = append(family.Metric, &dto.Metric{Label: pairs.of(l), Gauge: &dto.Gauge{Value: new(points[len(points)-1].Value)}})
			return nil
		}
		if err := s.family.read(context.Background(), s); err != nil {
			return nil, err
		}
		if len(family.Metric) > 0 {
			families = append(families, family)
		}
	}
	return families, nil
}

// labelPairs interns label pairs to save memory, since most are shared by many series.
type labelPairs map[labels.Label]*dto.LabelPair

func (known labelPairs) of(series labels.Labels) []*dto.LabelPair {
	pairs := make([]*dto.LabelPair, 0, series.Len()-1)
	series.Range(func(l labels.Label) {
		if l.Name == model.MetricNameLabel {
			return
		}
		pair := known[l]
		if pair == nil {
			pair = &dto.LabelPair{Name: new(l.Name), Value: new(l.Value)}
			known[l] = pair
		}
		pairs = append(pairs, pair)
	})
	return pairs
}
