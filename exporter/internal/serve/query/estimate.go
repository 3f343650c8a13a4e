package query

import (
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// What Prometheus's engine allocates, in bytes, with the slack of its slices and maps.
const (
	bytesPerPoint  = 20
	bytesPerSeries = 96
	// bytesPerOperand is for the copies and indexes of each series that an operation reads.
	bytesPerOperand = 400
	// bytesPerPair is for each pair of series that a binary operator matches.
	bytesPerPair = 200
	// bytesPerWindowPoint is for the buffers of a range, and a function's sorted copy of it.
	bytesPerWindowPoint = 128
	bytesPerHeapEntry   = 48
	// bytesPerStep is for a warning, which may differ at each step.
	bytesPerStep = 256
	bytesPerNode = 16 << 10
	// labelCopies is for building the labels of one series, and for escaping them in a reply.
	labelCopies = 16
	// longestNumber is the length of the smallest float, written without an exponent.
	longestNumber = 330
)

// An estimate is an upper bound on the memory that the engine takes for an expression.
type estimate struct {
	size
	// result is what the value takes, and peak the most that is in use on the way to it.
	result, peak float64
}

// estimate follows the engine, which works out each operand for all steps before
// it starts on the operation. The selectors must have been read, and the subqueries
// replaced by their results.
func (q *evaluation) estimate(expr parser.Node, steps float64) estimate {
	operandSteps := steps
	switch e := expr.(type) {
	case *parser.ParenExpr:
		return q.estimate(e.Expr, steps)
	case *parser.StringLiteral:
		return estimate{}
	case *parser.MatrixSelector:
		// A function sees one window at a time.
		in := q.inputs[e.VectorSelector.(*parser.VectorSelector)]
		return estimate{size: in.size, result: in.longest * bytesPerWindowPoint}
	case *parser.StepInvariantExpr:
		operandSteps = 1
	}
	var (
		operands                  []size
		held, peak, operandSeries float64
	)
	for child := range parser.ChildrenIter(expr) {
		operand := q.estimate(child, operandSteps)
		operands, peak = append(operands, operand.size), max(peak, held+operand.peak)
		held, operandSeries = held+operand.result, operandSeries+operand.series
	}

	out, scratch := size{series: 1}, 0.0
	switch e := expr.(type) {
	case *parser.VectorSelector:
		out = q.inputs[e].size
	case *parser.StepInvariantExpr, *parser.UnaryExpr:
		out = operands[0]
	case *parser.AggregateExpr:
		out, scratch = estimateAggregation(e, operands[0], steps)
	case *parser.BinaryExpr:
		out, scratch = estimateOperator(e, operands[0], operands[1], steps)
	case *parser.Call:
		out = estimateCall(e, operands)
	}
	scratch += operandSeries*bytesPerOperand + out.longestLabels()*labelCopies + steps*bytesPerStep
	result := out.series*(bytesPerSeries+steps*bytesPerPoint) + out.labelBytes()
	if b, ok := expr.(*parser.BinaryExpr); ok && b.Op.IsSetOperator() {
		held -= out.labelBytes() // The result shares the labels of its operands.
	}
	return estimate{out, result, bytesPerNode + max(peak, held+scratch+result)}
}

// estimateInstant is for the whole of an instant query, whose value may be a range.
func (q *evaluation) estimateInstant(expr parser.Expr) float64 {
	e := q.estimate(expr, 1)
	bytes := e.peak + e.series*bytesPerOperand
	if m, ok := unwrap(expr).(*parser.MatrixSelector); ok {
		// The engine does not know how many points will come, so its slices double.
		bytes += e.result + q.inputs[m.VectorSelector.(*parser.VectorSelector)].points*2*bytesPerPoint
	}
	return bytes
}

func estimateAggregation(e *parser.AggregateExpr, in size, steps float64) (out size, scratch float64) {
	groups := in.groupedBy(func(name string) bool { return slices.Contains(e.Grouping, name) != e.Without })
	switch e.Op {
	case parser.TOPK, parser.BOTTOMK:
		// Each group gets a heap of k entries, however few series it has.
		k := in.series
		if n, ok := unwrap(e.Param).(*parser.NumberLiteral); ok && n.Val < k {
			k = max(n.Val, 0)
		}
		return in, groups.series * k * bytesPerHeapEntry
	case parser.COUNT_VALUES:
		// Each sample may become a series.
		out = in.times(steps)
		out = out.with(literal(e.Param), labelSize{out.series, out.series * longestNumber, longestNumber})
		return out, out.series*bytesPerOperand + out.labelBytes()
	}
	return groups, 0
}

func estimateOperator(e *parser.BinaryExpr, left, right size, steps float64) (out size, scratch float64) {
	m := e.VectorMatching
	if m == nil { // A side is a scalar.
		if e.LHS.Type() == parser.ValueTypeScalar {
			return right, 0
		}
		return left, 0
	}
	signatures := left.labelBytes() + right.labelBytes()
	switch {
	case e.Op == parser.LOR:
		return left.plus(right), signatures
	case e.Op.IsSetOperator():
		return left, signatures
	case m.Card == parser.CardOneToMany:
		left, right = right, left
	}
	// A series may have another partner at each step. The engine keeps the labels of each pair.
	partners := right.groupedBy(func(name string) bool {
		return slices.Contains(m.MatchingLabels, name) != m.On || !m.On && isMetadata(name)
	})
	out = left.times(max(min(partners.series, steps), 1))
	scratch = signatures + out.series*(bytesPerPair+partners.longestLabels()) + 3*out.labelBytes()
	if len(m.Include) == 0 {
		return left, scratch
	}
	for _, name := range m.Include {
		l := right.label(name)
		out = out.with(name, labelSize{l.distinct, out.series * l.longest, l.longest})
	}
	return out, scratch
}

func isMetadata(name string) bool { return strings.HasPrefix(name, "__") }

func estimateCall(e *parser.Call, args []size) size {
	switch e.Func.Name {
	case "label_replace":
		replacement := literal(e.Args[2])
		text, copies, source := float64(len(replacement)), float64(strings.Count(replacement, "$")), args[0].label(literal(e.Args[3]))
		return args[0].with(literal(e.Args[1]), labelSize{source.distinct, args[0].series*text + copies*source.totalBytes, text + copies*source.longest})
	case "label_join":
		joined, separator := labelSize{distinct: 1}, float64(len(literal(e.Args[2])))
		for _, arg := range e.Args[3:] {
			source := args[0].label(literal(arg))
			joined.distinct = min(joined.distinct*source.distinct, max(args[0].series, 1))
			joined.totalBytes += source.totalBytes + args[0].series*separator
			joined.longest += source.longest + separator
		}
		return args[0].with(literal(e.Args[1]), joined)
	case "absent", "absent_over_time":
		return estimateAbsent(e.Args[0])
	}
	for i, arg := range e.Args {
		if t := arg.Type(); e.Type() == parser.ValueTypeVector && (t == parser.ValueTypeVector || t == parser.ValueTypeMatrix) {
			return args[i]
		}
	}
	return size{series: 1}
}

// estimateAbsent returns the size of the one series that takes its labels from a selector.
func estimateAbsent(arg parser.Expr) size {
	out := size{1, map[string]labelSize{}}
	for _, m := range slices.Concat(parser.ExtractSelectors(arg)...) {
		if n := float64(len(m.Value)); m.Type == labels.MatchEqual && n > out.labels[m.Name].longest {
			out.labels[m.Name] = labelSize{1, n, n}
		}
	}
	return out
}

// unwrap removes what does not change the value of an expression.
func unwrap(expr parser.Expr) parser.Expr {
	switch e := expr.(type) {
	case *parser.ParenExpr:
		return unwrap(e.Expr)
	case *parser.StepInvariantExpr:
		return unwrap(e.Expr)
	}
	return expr
}

// literal returns a string argument, which PromQL has no way to compute.
func literal(expr parser.Expr) string { return unwrap(expr).(*parser.StringLiteral).Val }
