package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"
)

const (
	// maxBatchSteps is the most points for which the engine sizes a slice in advance.
	maxBatchSteps = 5000
	// maxBatchWork bounds the steps of a batch times the points of a window, since
	// the engine looks for a timeout only between series.
	maxBatchWork = 10_000_000
	// bytesPerResultSeries is for a series in a result, in its index, and as the input of a parent.
	bytesPerResultSeries = 320
	bytesPerResultPoint  = 16
)

// An evaluation is one run of a query. Prometheus's engine cannot be asked how
// much memory it uses, so it is given only work whose size is known: selectors are
// read beforehand, subqueries are replaced by their results, and a range is
// evaluated in batches of as many steps as there is memory for.
type evaluation struct {
	engine   *Engine
	account  *account
	lookback time.Duration
	// reads are the planned reads, keyed by their matchers.
	reads map[string][]*read
	// selectors has the way to read each selector, and inputs what that gave.
	selectors map[*parser.VectorSelector]func() (*input, error)
	inputs    map[*parser.VectorSelector]*input
	// cache has the series of each selector, since a query may repeat one.
	cache    map[selectKey]*input
	selected int
	// missed are the selectors that gave the query no sample.
	missed      []miss
	annotations annotations.Annotations
}

// An input is the series of a selector or a subquery.
type input struct {
	list []storage.Series
	size size
	// points counts those of all series, and longest is the most that one window can have.
	points, longest float64
}

func (in *input) add(s storage.Series, points int) {
	in.list, in.points, in.longest = append(in.list, s), in.points+float64(points), max(in.longest, float64(points))
}

// noStorage is all that the engine needs, since each selector comes with its series.
var noStorage = storage.QueryableFunc(func(_, _ int64) (storage.Querier, error) { return storage.NoopQuerier(), nil })

// run evaluates a parsed query.
func (q *evaluation) run(ctx context.Context, s *parser.EvalStmt) (parser.Value, error) {
	r := timeRangeOf(s)
	if err := q.plan(ctx, s.Expr, r, nil); err != nil {
		return nil, err
	}
	if s.Interval != 0 {
		result, err := q.evaluateRange(ctx, s.Expr, r)
		sort.Sort(result)
		return result, err
	}
	expr, err := q.resolve(ctx, s.Expr, r)
	if err != nil {
		return nil, err
	}
	if err := q.account.take(q.estimateInstant(expr)); err != nil {
		return nil, err
	}
	value, _, err := q.execute(ctx, expr, r)
	return value, err
}

// plan finds the times of all selectors before any is read, so that they can share
// reads, and so that an absurd query is refused at no cost.
func (q *evaluation) plan(ctx context.Context, node parser.Node, r timeRange, path []parser.Node) (err error) {
	if len(path) > maxDepth {
		return InvalidError{fmt.Errorf("it nests more than %d deep", maxDepth)}
	}
	switch e := node.(type) {
	case *parser.VectorSelector:
		q.selectors[e] = q.planSelector(ctx, e, r, path)
	case *parser.SubqueryExpr:
		if r, err = q.engine.subqueryRange(e, r); r.steps() == 0 {
			return err
		}
	case *parser.Call:
		if e.Func.Name == "label_replace" {
			err = reserveForRegexp(q.account, literal(e.Args[4]))
		}
	case *parser.AggregateExpr:
		// For count_values the engine appends to this list and sorts it, which must not change it for the next batch.
		e.Grouping = slices.Clip(e.Grouping)
	}
	for child := range parser.ChildrenIter(node) {
		if err == nil {
			err = q.plan(ctx, child, r, append(path, node))
		}
	}
	return err
}

// resolve reads an expression's selectors, and replaces each subquery by a range
// selector that has its result.
func (q *evaluation) resolve(ctx context.Context, expr parser.Expr, r timeRange) (_ parser.Expr, err error) {
	switch e := expr.(type) {
	case *parser.VectorSelector:
		in, err := q.selectors[e]()
		if err == nil {
			q.supply(e, in)
		}
		return e, err
	case *parser.SubqueryExpr:
		return q.resolveSubquery(ctx, e, r)
	case *parser.ParenExpr:
		e.Expr, err = q.resolve(ctx, e.Expr, r)
	case *parser.Call:
		for i := 0; i < len(e.Args) && err == nil; i++ {
			e.Args[i], err = q.resolve(ctx, e.Args[i], r)
		}
	default: // No other node takes a subquery as its operand.
		for child := range parser.ChildrenIter(e) {
			if err == nil {
				_, err = q.resolve(ctx, child.(parser.Expr), r)
			}
		}
	}
	return expr, err
}

func (q *evaluation) resolveSubquery(ctx context.Context, e *parser.SubqueryExpr, r timeRange) (parser.Expr, error) {
	r, err := q.engine.subqueryRange(e, r)
	if err != nil {
		return nil, err
	}
	result, err := q.evaluateRange(ctx, e.Expr, r)
	if err != nil {
		return nil, err
	}
	in := new(input)
	for _, s := range result {
		in.add(promql.NewStorageSeries(s), len(s.Floats))
	}
	in.size, in.longest = sizeOf(in.list), min(in.longest, float64(e.Range.Milliseconds()/r.step+1))
	selector := &parser.VectorSelector{OriginalOffset: e.OriginalOffset, Timestamp: e.Timestamp}
	q.supply(selector, in)
	return &parser.MatrixSelector{VectorSelector: selector, Range: e.Range}, nil
}

func (q *evaluation) supply(selector *parser.VectorSelector, in *input) {
	q.inputs[selector], selector.Series = in, in.list
}

// evaluateRange evaluates an expression at each step, and joins the batches.
func (q *evaluation) evaluateRange(ctx context.Context, expr parser.Expr, r timeRange) (promql.Matrix, error) {
	if r.steps() == 0 {
		return promql.Matrix{}, nil
	}
	expr, err := q.resolve(ctx, expr, r)
	if err != nil {
		return nil, err
	}
	joined := joinedBatches{index: map[uint64]int{}}
	for r.steps() > 0 {
		steps, cost := q.fitBatch(expr, r.steps())
		if err := q.account.take(cost.peak); err != nil {
			return nil, err
		}
		batch, rest := r.split(steps)
		value, recycle, err := q.execute(ctx, expr, batch)
		if err != nil {
			return nil, err
		}
		scratch := cost.peak - cost.result
		q.account.release(scratch)
		if err := joined.add(q.account, value.(promql.Matrix), int(rest.steps())); err != nil {
			return nil, err
		}
		if joined.points > q.engine.limits.QuerySamples {
			return nil, q.engine.tooManySamples()
		}
		recycle()
		q.account.release(cost.result)
		r = rest
	}
	return joined.matrix, nil
}

// fitBatch returns how many of the remaining steps to evaluate next.
func (q *evaluation) fitBatch(expr parser.Expr, remaining int64) (steps int64, cost estimate) {
	steps = min(remaining, maxBatchSteps)
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		if m, ok := node.(*parser.MatrixSelector); ok {
			steps = min(steps, 1+int64(maxBatchWork/(1+q.inputs[m.VectorSelector.(*parser.VectorSelector)].longest)))
		}
		return nil
	})
	// Half of what a single step would leave free is kept for the result.
	allowed := (q.estimate(expr, 1).peak + q.account.room()) / 2
	for cost = q.estimate(expr, float64(steps)); steps > 1 && cost.peak > allowed; cost = q.estimate(expr, float64(steps)) {
		steps = steps * 3 / 4
	}
	return steps, cost
}

// execute has the engine evaluate a resolved expression. Calling recycle lets it reuse the value's memory.
func (q *evaluation) execute(ctx context.Context, expr parser.Expr, r timeRange) (value parser.Value, recycle func(), err error) {
	// The engine takes only text, so it parses a placeholder.
	query, err := q.engine.parse(ctx, Request{
		Expr: "0", Start: time.UnixMilli(r.start), End: time.UnixMilli(r.end), Step: time.Duration(r.step) * time.Millisecond, Lookback: q.lookback,
	})
	if err != nil {
		return nil, nil, err
	}
	query.Statement().(*parser.EvalStmt).Expr = expr
	result := query.Exec(ctx)
	if errors.As(result.Err, new(promql.ErrTooManySamples)) {
		return nil, nil, q.engine.tooManySamples()
	}
	// An answer shows only a few, and each step may add another.
	if len(q.annotations) < 10*maxAnnotations {
		q.annotations.Merge(result.Warnings)
	}
	return result.Value, query.Close, result.Err
}

func (e *Engine) tooManySamples() error {
	return fmt.Errorf("the query holds more than %d samples at once (limits.query_samples): select fewer series, or use a larger step", e.limits.QuerySamples)
}

// joinedBatches is the result of a range so far.
type joinedBatches struct {
	matrix promql.Matrix
	// index finds a series by the hash of its labels, as the engine does.
	index  map[uint64]int
	points int
}

// add copies a batch, since the engine gives even a sparse series room for every step.
func (j *joinedBatches) add(a *account, batch promql.Matrix, stepsLeft int) error {
	for _, s := range batch {
		hash := s.Metric.Hash()
		i, ok := j.index[hash]
		if !ok {
			if err := a.take(bytesPerResultSeries + float64(s.Metric.ByteSize())); err != nil {
				return err
			}
			i, j.index[hash] = len(j.matrix), len(j.matrix)
			j.matrix = append(j.matrix, promql.Series{Metric: s.Metric, DropName: s.DropName})
		}
		points := j.matrix[i].Floats
		if need := len(points) + len(s.Floats); need > cap(points) {
			capacity := min(max(need, 2*cap(points)), need+stepsLeft)
			if err := a.take(float64(capacity-cap(points)) * bytesPerResultPoint); err != nil {
				return err
			}
			j.matrix[i].Floats = append(make([]promql.FPoint, 0, capacity), points...)
		}
		j.matrix[i].Floats = append(j.matrix[i].Floats, s.Floats...)
		j.points += len(s.Floats)
	}
	return nil
}
