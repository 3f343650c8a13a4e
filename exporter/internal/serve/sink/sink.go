// Package sink copies the ledger's history to time series databases (TSDBs), and
// checks that it arrived.
//
// A sink follows the ledger's journal with a stored cursor, so an outage or a
// restart delays results but loses none. It waits until a run has stopped changing
// before it sends it, so that most corrections happen before the server has seen
// the old values. A TSDB may accept samples and then drop them, so the sink later
// reads each run back and repairs any difference. A sink is reported as equal to
// the ledger only once every run has been read back. It deletes nothing unless
// allow_deletes is set.
//
// Sending, reading back and repairing all work on one run at a time. That is
// possible because no two runs of a suite have the same timestamp.
package sink

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/retry"
)

// maxRetryPause is the longest pause before a failed request is tried again.
const maxRetryPause = 30 * time.Second

// A Sink keeps one server in sync with the ledger. It is safe for concurrent use.
type Sink struct {
	target
	config  config.Sink
	sending config.Sending
	project projector
	// key identifies the sink in the ledger. It changes with the server, so that a new
	// server is sent the whole history.
	key    string
	ledger ledger.Deliveries
	log    *slog.Logger
	wake   chan struct{}

	sent, failures atomic.Int64
	// writeErr and readErr are the errors of the last write and the last read-back, or
	// nil if it succeeded.
	writeErr, readErr atomic.Pointer[error]
	lastExtent        atomic.Pointer[extent]

	mu sync.Mutex // held while one run is being sent or read back
	// queue holds the runs that were ready to send when the ledger was last checked.
	queue []ledger.RunID
	// unfinished is the write that an error interrupted, if any. The next try resumes
	// it.
	unfinished *pendingWrite
	// readAt and auditAt are the earliest times for the next read-back and the next
	// audit.
	readAt, auditAt time.Time
	// readPause grows while read-backs fail.
	readPause time.Duration
	// logged maps each log message to the reason it was last logged with. Without it,
	// a server that refuses a year of history would cause a log line for every run.
	logged map[string]string
}

// New returns a Sink for each of the settings.
func New(settings []config.Sink, sending config.Sending, l ledger.Deliveries, log *slog.Logger) (sinks []*Sink, err error) {
	for _, c := range settings {
		c.Name = cmp.Or(c.Name, c.Kind)
		s := &Sink{
			config: c, sending: sending, key: keyOf(&c), ledger: l, log: log.With("sink", c.Name),
			wake: make(chan struct{}, 1), logged: map[string]string{},
		}
		if slices.ContainsFunc(sinks, func(other *Sink) bool { return other.Name() == c.Name || other.key == s.key }) {
			return nil, fmt.Errorf("the sink %s has the name or the address of another", c.Name)
		}
		if s.target, err = newTarget(&s.config); err != nil {
			return nil, fmt.Errorf("sink %s: %w", c.Name, err)
		}
		s.project = newProjector(&s.config, s.commitIsField, l)
		sinks = append(sinks, s)
	}
	return sinks, nil
}

// Name returns the value of the sink label.
func (s *Sink) Name() string { return s.config.Name }

// Register registers the sink in the ledger, and must be called before any other use
// of it. If the settings have changed which runs or metric families the sink gets,
// Register also starts a resync.
func (s *Sink) Register(ctx context.Context, now time.Time) error {
	c := &s.config
	settings := fmt.Sprintf("omit_commits=%t pull_requests=%t max_age=%v readable=%t deletes=%t",
		c.OmitCommits, c.PullRequests, c.MaxAge.Duration, s.readable, c.AllowDeletes)
	s.auditAt = now.Add(min(s.sending.VerifyAfter.Duration, s.sending.AuditInterval.Duration))
	return s.ledger.Update(ctx, now, func(tx *ledger.DeliveryTx) error {
		if changed, err := tx.RegisterSink(s.key, settings); err != nil || !changed {
			return err
		}
		return s.startOver(tx, false)
	})
}

// Run sends and reads back until ctx ends.
func (s *Sink) Run(ctx context.Context) {
	// With nothing to send, a server that is not there would pass for one that holds all it should.
	if status, err := s.Status(ctx); err == nil && status.InSync() {
		if err := s.probe(ctx); err != nil && ctx.Err() == nil {
			s.noteFailure(err, 0)
		}
	}
	for ctx.Err() == nil {
		_, grown := s.ledger.Head()
		var next time.Time
		retry.Forever(ctx, maxRetryPause, func() (err error) {
			// If the step had nothing to write, its success does not show that the server is
			// back. Probe the server before clearing the error.
			if next, err = s.step(ctx, time.Now()); err == nil && s.writeErr.Load() != nil {
				err = s.probe(ctx)
			}
			return err
		}, s.noteFailure)
		if s.writeErr.Swap(nil) != nil && ctx.Err() == nil {
			s.log.Info("Sending again")
		}
		select {
		case <-ctx.Done():
		case <-s.wake:
		case <-time.After(time.Until(next)):
		case <-grown:
			// Wait a little, so that a bulk import does not cause a search of the journal
			// after every file.
			s.pause(ctx, min(time.Until(next), s.sending.QuietPeriod.Duration))
		}
	}
}

func (s *Sink) pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-s.wake:
	case <-time.After(d):
	}
}

func (s *Sink) noteFailure(err error, _ time.Duration) {
	s.failures.Add(1)
	if before := s.writeErr.Swap(&err); before == nil || statusOf(*before) != statusOf(err) {
		s.log.Warn("Cannot send; the results wait in the ledger", "err", err, "advice", s.adviseOn(err))
	}
}

// step sends one run or, if none is ready, reads one back. It returns when to
// take the next step.
func (s *Sink) step(ctx context.Context, now time.Time) (next time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next = now.Add(s.sending.AuditInterval.Duration)
	if len(s.queue) == 0 {
		if next, err = s.fillQueue(ctx, now, next); err != nil {
			return next, err
		}
	}
	if len(s.queue) > 0 {
		if err := s.deliver(ctx, s.queue[0], now); err != nil {
			return next, err
		}
		s.queue = s.queue[1:]
		return now, nil
	}
	if !s.readable {
		return next, nil
	}
	due, err := s.verifyNext(ctx, now)
	return earlier(next, due), err
}

// fillQueue queues the runs that have not changed for the quiet period. It returns
// the time at which the next run will be ready, or next if that is earlier.
func (s *Sink) fillQueue(ctx context.Context, now, next time.Time) (time.Time, error) {
	pending, err := s.ledger.Pending(ctx, s.key)
	for _, p := range pending {
		due := p.ChangedAt.Add(s.sending.QuietPeriod.Duration)
		if p.HeldUntil.After(now) {
			due = now.Add(s.sending.QuietPeriod.Duration) // A hold may end early.
		}
		if due.After(now) {
			next = earlier(next, due)
		} else {
			s.queue = append(s.queue, p.Run)
		}
	}
	return next, err
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// logOnce logs a lasting problem with a run, unless message was last logged with
// the same reason.
func (s *Sink) logOnce(message string, d *ledger.Delivery) {
	c := &d.Copy
	if s.logged[message] != c.Reason {
		s.logged[message] = c.Reason
		s.log.Error(message, "run", d.Run.ID, "run_time", time.UnixMilli(d.Run.Time).UTC(), "reason", c.Reason, "advice", c.Advice)
	}
}

func (s *Sink) update(ctx context.Context, now time.Time, d *ledger.Delivery, change func(*ledger.DeliveryTx, *ledger.Delivery) error) error {
	return s.ledger.Update(ctx, now, func(tx *ledger.DeliveryTx) error { return change(tx, d) })
}
