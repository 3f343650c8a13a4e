package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// A miss is a selector that had no sample in any window that a query looked at.
type miss struct {
	matchers []*labels.Matcher
	window   time.Duration
	end      int64
}

// errFound stops a read early, once it has found what it was looking for.
var errFound = errors.New("enough")

// adviseOnSparse explains an empty answer. History has only one sample for each
// run, so a query's window easily misses them all. For the first selector that has
// samples at other times, it suggests a query that would find them. It returns ""
// if there is no such selector.
func (e *Engine) adviseOnSparse(ctx context.Context, missed []miss) (string, error) {
	for _, m := range missed {
		var advice string
		s := &selection{matchers: m.matchers, span: ledger.Always(), depth: eachTrack}
		s.visit = func(_ labels.Labels, points []ledger.Point) error {
			if s.family.Route != series.Pushed {
				return nil
			}
			advice = m.advice(s.family, points[len(points)-1].Time)
			return errFound
		}
		if err := e.selectAll(ctx, s); errors.Is(err, errFound) {
			return advice, nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

func (m miss) advice(f *family, sampleTime int64) string {
	found := fmt.Sprintf("%s has one sample for each run, and none in the %s that this query looks back; there is one at %s.",
		f.Name, model.Duration(m.window), time.UnixMilli(sampleTime).UTC().Format(time.RFC3339))
	if sampleTime > m.end {
		return found + " Ask at a later time."
	}
	const day, margin = 24 * 60 * 60 * 1000, 30
	ranged := fmt.Sprintf("%s[%dd]", m.selector(f.Name), (m.end-sampleTime)/day+margin)
	if f.latest == "" || slices.ContainsFunc(m.matchers, func(m *labels.Matcher) bool { return m.Name == series.Commit }) {
		return fmt.Sprintf("%s Ask for last_over_time(%s), or for %s as an instant query.", found, ranged, ranged)
	}
	return fmt.Sprintf("%s Ask for %s to get the newest values, or for %s as an instant query to get each result.",
		found, m.selector(f.latest), ranged)
}

// selector formats the missed selector with another metric name.
func (m miss) selector(name string) string {
	var matchers []string
	for _, matcher := range m.matchers {
		if matcher.Name != model.MetricNameLabel {
			matchers = append(matchers, matcher.String())
		}
	}
	if len(matchers) == 0 {
		return name
	}
	return name + "{" + strings.Join(matchers, ",") + "}"
}
