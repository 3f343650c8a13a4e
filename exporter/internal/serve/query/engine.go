// Package query answers PromQL from the ledger, with Prometheus's own engine, so
// that Grafana needs no TSDB.
//
// A history metric has one sample for each run, at the run's time, just as a sink
// is sent it. A state metric is answered as if it had been scraped all along; the
// same series are on /metrics. A query that passes the configured limits on
// series, samples or time fails, and never returns a partial result.
package query

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// lookback and scrapeInterval are Prometheus's defaults.
	lookback       = 5 * time.Minute
	scrapeInterval = time.Minute
	maxAnnotations = 10
)

// An Engine runs queries. It is safe for concurrent use.
type Engine struct {
	promql    *promql.Engine
	ledger    ledger.Findings
	history   *history.History
	families  []family
	maxSeries int
	duration  prometheus.Histogram
	changes   changeCache
}

// New returns an Engine that reads l. The Engine is also a [prometheus.Gatherer]
// of the state metrics.
func New(l ledger.Findings, h *history.History, limits config.Limits) *Engine {
	e := &Engine{
		promql: promql.NewEngine(promql.EngineOpts{
			MaxSamples:               limits.QuerySamples,
			Timeout:                  limits.QueryTimeout.Duration,
			LookbackDelta:            lookback,
			NoStepSubqueryIntervalFn: func(int64) int64 { return scrapeInterval.Milliseconds() },
			EnableAtModifier:         true,
			EnableNegativeOffset:     true,
		}),
		ledger:    l,
		history:   h,
		maxSeries: limits.QuerySeries,
		duration:  prometheus.NewHistogram(prometheus.HistogramOpts{Name: series.QueryDuration, Help: series.Help(series.QueryDuration)}),
	}
	e.families = e.listFamilies()
	return e
}

// A Request is an instant query at End or, if it has a Step, a range query.
type Request struct {
	Expr       string
	Start, End time.Time
	Step       time.Duration
	// Lookback overrides the default if it is not 0.
	Lookback time.Duration
}

// An Answer is the result of a query.
type Answer struct {
	Value           parser.Value
	Warnings, Infos []string
}

// An InvalidError reports a query that was refused before it ran, as for a syntax error.
type InvalidError struct{ error }

// Query runs a query and passes its answer to use. The answer is valid only until use returns.
func (e *Engine) Query(ctx context.Context, req Request, use func(Answer)) error {
	defer prometheus.NewTimer(e.duration).ObserveDuration()
	var (
		source = &querier{engine: e, lookback: cmp.Or(req.Lookback, lookback), reads: map[string][]*read{}, cache: map[selectKey][]sampledSeries{}}
		opts   = promql.NewPrometheusQueryOpts(false, req.Lookback, nil)
		query  promql.Query
		err    error
	)
	if req.Step == 0 {
		query, err = e.promql.NewInstantQuery(ctx, source, opts, req.Expr, req.End)
	} else {
		query, err = e.promql.NewRangeQuery(ctx, source, opts, req.Expr, req.Start, req.End, req.Step)
	}
	if err != nil {
		return InvalidError{err}
	}
	defer query.Close()

	res := query.Exec(ctx)
	if res.Err != nil {
		return res.Err
	}
	answer := Answer{Value: res.Value}
	answer.Warnings, answer.Infos = res.Warnings.AsStrings(req.Expr, maxAnnotations, maxAnnotations)
	if isEmpty(res.Value) {
		advice, err := e.adviseOnSparse(ctx, source.missed)
		if err != nil {
			return err
		}
		if advice != "" {
			answer.Warnings = append(answer.Warnings, advice)
		}
	}
	use(answer)
	return nil
}

func isEmpty(v parser.Value) bool {
	switch v := v.(type) {
	case promql.Vector:
		return len(v) == 0
	case promql.Matrix:
		return len(v) == 0
	}
	return false
}
