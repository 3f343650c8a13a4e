package sink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const (
	nameLabel = model.MetricNameLabel
	// deleteBatch is the most series in one request to delete.
	deleteBatch = 100
)

// A queryAPI is the Prometheus HTTP API of a server.
type queryAPI struct {
	client
	base *url.URL
}

// An apiReply is a reply of that API.
type apiReply[T any] struct {
	Status string `json:"status"`
	// Partial is set by a VictoriaMetrics cluster when one of its nodes did not
	// answer.
	Partial bool `json:"isPartial"`
	Data    T    `json:"data"`
}

func (r *apiReply[T]) check(err error) error {
	if err == nil && (r.Status != "success" || r.Partial) {
		return errors.New("the reply is not a complete answer of the Prometheus API")
	}
	return err
}

type queryData[T any] struct {
	Result []T `json:"result"`
}

func timestamp(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.RFC3339Nano) }

func matcher(name, value string) string { return fmt.Sprintf("%s=%q", name, value) }

func (q queryAPI) read(ctx context.Context, run *ledger.Run) (samples []sample, err error) {
	runner := strings.Join([]string{
		matcher(series.Suite, run.Suite), matcher(series.Branch, run.Branch),
		matcher(series.Toolchain, run.Toolchain), matcher(series.Machine, run.Machine),
	}, ",")
	// Metrics that have a commit label are selected by it. Otherwise the server would
	// scan every series that the suite has ever had.
	for _, selector := range []string{
		fmt.Sprintf(`%s=~"%s_.+|%s|%s|%s",%s`, nameLabel, series.Result, series.RunInfo, series.RunTimestamp, series.RunWarning, matcher(series.Commit, run.Commit)),
		fmt.Sprintf(`%s=~"%s_.+|%s"`, nameLabel, series.Track, series.Spread),
	} {
		var reply apiReply[queryData[struct {
			Metric map[string]string  `json:"metric"`
			Values []model.SamplePair `json:"values"`
		}]]
		// Servers differ by a millisecond in where a range begins and ends, so ask for a
		// wider one and filter the points.
		form := url.Values{"query": {"{" + selector + "," + runner + "}[4ms]"}, "time": {timestamp(run.Time + 2)}}
		if err := reply.check(q.post(ctx, q.base.JoinPath("api/v1/query"), form, &reply)); err != nil {
			return nil, err
		}
		for _, stream := range reply.Data.Result {
			for _, point := range stream.Values {
				if int64(point.Timestamp) == run.Time {
					samples = append(samples, sample{labels.FromMap(stream.Metric), float64(point.Value)})
				}
			}
		}
	}
	return samples, nil
}

// deleteSeries posts to endpoint to delete the series of samples, in the time
// range deleteIn. A selector also matches series that have extra labels, which
// belong to other writers. So it first lists the matches in the time range lookIn,
// and excludes those that have such labels.
func (q queryAPI) deleteSeries(ctx context.Context, endpoint *url.URL, samples []sample, lookIn, deleteIn url.Values) error {
	for batch := range slices.Chunk(samples, deleteBatch) {
		var found apiReply[[]map[string]string]
		if err := found.check(q.post(ctx, q.base.JoinPath("api/v1/series"), matching(batch, nil, lookIn), &found)); err != nil {
			return err
		}
		var names []string
		for _, s := range found.Data {
			for name := range s {
				if !slices.Contains(names, name) && !slices.Contains(q.config.IgnoreLabels, name) {
					names = append(names, name)
				}
			}
		}
		if err := q.post(ctx, endpoint, matching(batch, names, deleteIn), nil); err != nil {
			return err
		}
	}
	return nil
}

// matching returns a form with params and a selector for each sample. Each
// selector also requires that the series lack those of names, and of its family's
// labels, that the sample lacks.
func matching(samples []sample, names []string, params url.Values) url.Values {
	form := url.Values{}
	maps.Copy(form, params)
	for _, s := range samples {
		var matchers []string
		s.labels.Range(func(l labels.Label) { matchers = append(matchers, matcher(l.Name, l.Value)) })
		for _, name := range slices.Concat(names, labelsOf(s.labels.Get(nameLabel))) {
			if absent := labels.MustNewMatcher(labels.MatchEqual, name, "").String(); !s.labels.Has(name) && !slices.Contains(matchers, absent) {
				matchers = append(matchers, absent)
			}
		}
		form.Add("match[]", "{"+strings.Join(matchers, ",")+"}")
	}
	return form
}

// examineState checks that this daemon's state gauges are in the server.
func (q queryAPI) examineState(ctx context.Context, e *checkup) {
	selector := series.BuildInfo
	if e.suite != "" {
		selector = series.MeasureInfo + "{" + matcher(series.Suite, e.suite) + "}"
	}
	var reply apiReply[queryData[struct{}]]
	err := reply.check(q.post(ctx, q.base.JoinPath("api/v1/query"), url.Values{"query": {selector + "[5m]"}}, &reply))
	switch {
	case err != nil:
		e.fail(checkState, err.Error(), "")
	case len(reply.Data.Result) > 0:
		e.ok(checkState, "they arrive")
	case q.config.PushState:
		e.fail(checkState, "they are pushed, and none of the last 5 minutes is there", "see benchtail's log")
	default:
		e.note(checkState, "none of the last 5 minutes is there, so this server has no steps and no alerts", e.stateAdvice)
	}
}

// examineRules checks that the server evaluates the alert rules.
func (q queryAPI) examineRules(ctx context.Context, e *checkup, advice string) {
	var reply apiReply[struct {
		Groups []struct{ Rules []struct{ Name string } }
	}]
	err := reply.check(q.get(ctx, q.base.JoinPath("api/v1/rules"), &reply))
	for _, group := range reply.Data.Groups {
		if slices.Contains(group.Rules, struct{ Name string }{series.AlertRegression}) {
			e.ok(checkRules, "they are loaded")
			return
		}
	}
	detail := "it lists no rule " + series.AlertRegression
	if err != nil {
		detail = "it does not list its rules: " + err.Error()
	}
	e.note(checkRules, detail, advice)
}
