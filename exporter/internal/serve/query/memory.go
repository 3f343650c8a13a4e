package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
)

// A budget is the memory that all queries share. Small queries run side by side in
// a fifth of it. Large ones take turns with the rest, so that none of them waits
// for memory that another waiting query holds.
type budget struct {
	mib                    int
	smallBytes, largeBytes int64
	smallUsed              atomic.Int64
	// turn is full while a large query runs.
	turn chan struct{}
}

func newBudget(mib int) *budget {
	bytes := int64(mib) << 20
	return &budget{mib: mib, smallBytes: bytes / 5, largeBytes: bytes - bytes/5, turn: make(chan struct{}, 1)}
}

// errMustWait stops a query that has turned out to be large while another has the turn.
var errMustWait = errors.New("another large query is running")

// run calls work with an empty account. If work has to wait for its turn, it is
// started again: waiting where it stood would hold on to memory and to one of the
// ledger's few connections.
func (b *budget) run(ctx context.Context, work func(*account) error) error {
	a := &account{budget: b}
	defer a.close()
	if err := work(a); !errors.Is(err, errMustWait) {
		return err
	}
	a.close()
	select {
	case b.turn <- struct{}{}:
		a.large = true
		return work(a)
	case <-ctx.Done():
		return fmt.Errorf("waiting for memory that other queries hold (limits.query_memory_mib): %w", ctx.Err())
	}
}

// An account is what one query holds of the budget. Sizes are floats, since the
// estimate for an absurd query would overflow an integer.
type account struct {
	*budget
	held, peak int64
	large      bool
}

// room returns how much more the query may take.
func (a *account) room() float64 { return float64(a.largeBytes - a.held) }

// take reserves memory that the query is about to use. A nil account has no limit.
func (a *account) take(bytes float64) error {
	if a == nil {
		return nil
	}
	if math.IsNaN(bytes) || bytes > a.room() {
		return fmt.Errorf("the query needs more memory than one query may take of the %d MiB that all share (limits.query_memory_mib): "+
			"select fewer series, or use a shorter range or a larger step", a.mib)
	}
	n := int64(bytes)
	if !a.large && !a.takeSmall(n) {
		select {
		case a.turn <- struct{}{}:
			a.smallUsed.Add(-a.held)
			a.large = true
		default:
			return errMustWait
		}
	}
	a.held += n
	a.peak = max(a.peak, a.held)
	return nil
}

// takeSmall leaves at least half of the small queries' memory to the others.
func (a *account) takeSmall(n int64) bool {
	if a.held+n > a.smallBytes/2 {
		return false
	}
	if a.smallUsed.Add(n) > a.smallBytes {
		a.smallUsed.Add(-n)
		return false
	}
	return true
}

// release gives back what a call of take reserved.
func (a *account) release(bytes float64) {
	if a.held -= int64(bytes); !a.large {
		a.smallUsed.Add(-int64(bytes))
	}
}

func (a *account) close() {
	a.release(float64(a.held))
	if a.large {
		// The collector would let the heap double first, so the next large query
		// would be piled on the garbage of this one.
		if a.peak > a.largeBytes/2 {
			runtime.GC()
		}
		<-a.turn
		a.large = false
	}
}
