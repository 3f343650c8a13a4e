package triage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// retryFailedAfter is how long a suite that could not be judged waits for another try, if it gets no new results.
const retryFailedAfter = time.Minute

// A failure is why a suite could not be judged.
type failure struct {
	err error
	at  time.Time
}

// judgeEach does the work in one round. If that fails, it does each suite's in a round of its
// own, and notes those that fail again: one suite's trouble must not leave the others unjudged.
func (t *Triage) judgeEach(ctx context.Context, view *history.View, now time.Time, decisions decisions, all []work) error {
	run := func(some []work) error {
		return t.guard(func() error { return t.newRound(ctx, view, now, decisions).run(ctx, some) })
	}
	bySuite := map[string][]work{}
	for _, w := range all {
		bySuite[w.branch.Suite] = append(bySuite[w.branch.Suite], w)
	}
	together := run(all)
	// Someone waits to hear of a decision, so it is stored whole or fails.
	if together != nil && (ctx.Err() != nil || len(decisions.byStep) > 0 || errors.Is(together, ledger.ErrFull)) {
		return together
	}
	failed := maps.Clone(t.failures())
	for suite, own := range bySuite {
		err := together
		if err != nil && len(bySuite) > 1 {
			err = run(own)
		}
		if delete(failed, suite); err != nil {
			failed[suite] = failure{err, now}
			t.log.Error("Cannot judge a suite; the others go on", "suite", suite, "err", err)
		}
	}
	t.failed.Store(&failed)
	return ctx.Err()
}

func (t *Triage) failures() map[string]failure {
	if failed := t.failed.Load(); failed != nil {
		return *failed
	}
	return map[string]failure{}
}

// guard turns a panic in do into an error. Results come from outside, and a bug that
// one of them meets would else end the daemon at every start.
func (t *Triage) guard(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			t.log.Error("This is a bug in benchtail", "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in benchtail: %v", cause)
		}
	}()
	return do()
}

// Problem says which suites could not be judged at the last try, or returns nil.
func (t *Triage) Problem() error {
	var errs []error
	failed := t.failures()
	for _, suite := range slices.Sorted(maps.Keys(failed)) {
		errs = append(errs, fmt.Errorf("the suite %q is not being judged: %w", suite, failed[suite].err))
	}
	return errors.Join(errs...)
}
