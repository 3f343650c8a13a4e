// Package query answers PromQL from the ledger, with Prometheus's own engine, so
// that Grafana needs no TSDB.
//
// A history metric has one sample for each run, at the run's time, just as a sink
// is sent it. A state metric is answered as if it had been scraped all along; the
// same series are on /metrics. A query that passes the configured limits on
// series, samples, memory or time fails, and never returns a partial result.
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
	promql   *promql.Engine
	ledger   ledger.Findings
	history  *history.History
	families []family
	limits   config.QueryLimits
	memory   *budget
	duration prometheus.Histogram
	changes  changeCache
	counters counters
}

// New returns an Engine that reads l. The Engine is also a [prometheus.Gatherer]
// of the state metrics.
func New(l ledger.Findings, h *history.History, limits config.Limits) *Engine {
	e := &Engine{
		promql: promql.NewEngine(promql.EngineOpts{
			MaxSamples:           limits.QuerySamples,
			Timeout:              limits.QueryTimeout.Duration,
			LookbackDelta:        lookback,
			EnableAtModifier:     true,
			EnableNegativeOffset: true,
		}),
		ledger:   l,
		history:  h,
		limits:   limits.QueryLimits,
		memory:   newBudget(limits.QueryMemoryMiB),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{Name: series.QueryDuration, Help: series.Help(series.QueryDuration)}),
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
	ctx, cancel := context.WithTimeout(ctx, e.limits.QueryTimeout.Duration)
	defer cancel()
	return e.memory.run(ctx, func(a *account) error {
		answer, err := e.answer(ctx, a, req)
		if err == nil {
			use(answer)
		}
		return err
	})
}

func (e *Engine) answer(ctx context.Context, a *account, req Request) (Answer, error) {
	if err := cmp.Or(ctx.Err(), reserveForParsing(a, req.Expr)); err != nil {
		return Answer{}, err
	}
	parsed, err := e.parse(ctx, req)
	if err != nil {
		return Answer{}, InvalidError{err}
	}
	q := &evaluation{
		engine: e, account: a, lookback: cmp.Or(req.Lookback, lookback),
		reads: map[string][]*read{}, cache: map[selectKey]*input{},
		selectors: map[*parser.VectorSelector]func() (*input, error){}, inputs: map[*parser.VectorSelector]*input{},
	}
	value, err := q.run(ctx, parsed.Statement().(*parser.EvalStmt))
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Value: value}
	answer.Warnings, answer.Infos = q.annotations.AsStrings(req.Expr, maxAnnotations, maxAnnotations)
	if isEmpty(value) {
		advice, err := e.adviseOnSparse(ctx, q.missed)
		if err != nil {
			return Answer{}, err
		}
		if advice != "" {
			answer.Warnings = append(answer.Warnings, advice)
		}
	}
	return answer, nil
}

func (e *Engine) parse(ctx context.Context, req Request) (promql.Query, error) {
	opts := promql.NewPrometheusQueryOpts(false, req.Lookback, nil)
	if req.Step == 0 {
		return e.promql.NewInstantQuery(ctx, noStorage, opts, req.Expr, req.End)
	}
	return e.promql.NewRangeQuery(ctx, noStorage, opts, req.Expr, req.Start, req.End, req.Step)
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
