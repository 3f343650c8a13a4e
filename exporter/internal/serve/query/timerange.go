package query

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/prometheus/prometheus/promql/parser"
)

// A timeRange is the times at which an expression is evaluated, in Unix
// milliseconds. That of an instant query has a step of 0.
type timeRange struct{ start, end, step int64 }

// timeRangeOf converts the times as Prometheus's engine does.
func timeRangeOf(s *parser.EvalStmt) timeRange {
	return timeRange{s.Start.UnixNano() / 1e6, s.End.UnixNano() / 1e6, s.Interval.Milliseconds()}
}

func (r timeRange) steps() int64 {
	if r.end < r.start {
		return 0
	}
	return (r.end-r.start)/max(r.step, 1) + 1
}

// split returns the first n steps, and the rest.
func (r timeRange) split(n int64) (first, rest timeRange) {
	return timeRange{r.start, r.start + (n-1)*r.step, r.step}, timeRange{r.start + n*r.step, r.end, r.step}
}

// subqueryRange returns the times of a subquery whose parent is evaluated at r.
// They are the multiples of its step that lie in any of its windows.
func (e *Engine) subqueryRange(s *parser.SubqueryExpr, r timeRange) (timeRange, error) {
	first, last := r.start, r.start+(r.steps()-1)*r.step
	if s.Timestamp != nil {
		first, last = *s.Timestamp, *s.Timestamp
	}
	step, offset := cmp.Or(s.Step, scrapeInterval).Milliseconds(), s.OriginalOffset.Milliseconds()
	if step < 1 {
		return r, InvalidError{errors.New("a subquery's step must be at least 1ms")}
	}
	after, end := first-offset-s.Range.Milliseconds(), last-offset
	// The engine passes times around as nanoseconds.
	const latest = math.MaxInt64 / int64(time.Millisecond)
	if min(after, end) < -latest || max(after, end) > latest {
		return r, InvalidError{errors.New("a subquery must lie between the years 1678 and 2261")}
	}
	inner := timeRange{after / step * step, end, step}
	if inner.start <= after {
		inner.start += step
	}
	if inner.steps() > int64(e.limits.QuerySamples) {
		return r, fmt.Errorf("a subquery has %d steps, and a query may hold %d samples (limits.query_samples): use a larger step",
			inner.steps(), e.limits.QuerySamples)
	}
	return inner, nil
}
