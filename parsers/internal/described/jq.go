package described

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/itchyny/gojq"

	"github.com/benchtail/benchtail/parsers/internal/text"
)

// compileJQ gives an expression no environment, no modules and no further input, which
// is gojq's default. It takes the clock away too, so that a file always reads the same.
func compileJQ(expression string) (*gojq.Code, error) {
	query, err := gojq.Parse(expression)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		line, column := text.Position([]byte(expression), max(syntax.Offset-len(syntax.Token), 0))
		return nil, fmt.Errorf("line %d, column %d of the expression: %w", line, column, err)
	} else if err != nil {
		return nil, err
	}
	clock, err := gojq.Parse(`def now: error("there is no clock"); def localtime: gmtime; def strflocaltime(f): strftime(f); .`)
	if err != nil {
		return nil, err
	}
	query.FuncDefs = append(clock.FuncDefs, query.FuncDefs...)
	return gojq.Compile(query)
}

// These bound the work on one file. Counting steps stops an endless loop at once and on
// every machine alike, and the time limit stops few steps that each take long.
const (
	baseSteps    = 3_000_000
	stepsPerByte = 200
	timeLimit    = time.Minute
)

var errTooLong = errors.New("the expression takes too long for a file of this size")

// A budget is a context that also ends after a number of steps. gojq asks for Done before each.
type budget struct {
	context.Context
	stop  context.CancelFunc
	steps int
}

func newBudget(fileBytes int) *budget {
	ctx, stop := context.WithTimeout(context.Background(), timeLimit)
	return &budget{ctx, stop, baseSteps + stepsPerByte*fileBytes}
}

func (b *budget) Done() <-chan struct{} {
	if b.steps--; b.steps == 0 {
		b.stop()
	}
	return b.Context.Done()
}

// run calls use for each result of an expression.
func (b *budget) run(code *gojq.Code, input any, use func(any) error) error {
	for results := code.RunWithContext(b, input); ; {
		v, ok := results.Next()
		if b.Err() != nil {
			return errTooLong
		} else if !ok {
			return nil
		} else if err, failed := v.(error); failed {
			return fmt.Errorf("%.300s", err.Error())
		} else if err := use(v); err != nil {
			return err
		}
	}
}
