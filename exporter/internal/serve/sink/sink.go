// Package sink projects the ledger's history into a TSDB.
//
// A sink follows the journal from a cursor, so an outage delays results and
// loses none. It sends a run once the run has been quiet for a moment, so that
// most corrections are made before anything leaves. TSDBs accept samples and
// then drop them, so it later reads each run back, and mends what differs.
//
// The unit of all this is the run: no other of its suite has its timestamp.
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

// maxRetryPause is the longest pause after a server has failed.
const maxRetryPause = 30 * time.Second

// A Sink keeps one server up with the ledger. It is safe for concurrent use.
type Sink struct {
	target
	config  config.Sink
	sending config.Sending
	project projection
	// key tells sinks apart in the ledger, so that a new server is filled from the start.
	key    string
	ledger ledger.Deliveries
	log    *slog.Logger
	wake   chan struct{}

	sent, failures atomic.Int64
	// writeErr and readErr are the last errors, until their kind of request succeeds.
	writeErr, readErr atomic.Pointer[error]
	lastExtent        atomic.Pointer[extent]

	mu sync.Mutex // held for the work on one run
	// queue has the runs that were ready to send when last looked for.
	queue []ledger.RunID
	// parcel is the run that a failure interrupted.
	unfinished *pendingWrite
	// readAt and auditAt are the earliest times for a read-back and for an audit.
	readAt, auditAt time.Time
	// readPause grows while read-backs fail.
	readPause time.Duration
	// logged keeps a year of refused history from being a year of log lines.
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
		s.project = newProjection(&s.config, s.commitIsField, l)
		sinks = append(sinks, s)
	}
	return sinks, nil
}

// Name returns the value of the sink label.
func (s *Sink) Name() string { return s.config.Name }

// Enrol makes the sink known to the ledger, and must precede all else. If its
// settings now give it other runs or families than before, it is resynced.
func (s *Sink) Enrol(ctx context.Context, now time.Time) error {
	c := &s.config
	settings := fmt.Sprintf("omit_commits=%t pull_requests=%t max_age=%v readable=%t deletes=%t",
		c.OmitCommits, c.PullRequests, c.MaxAge, s.readable, c.AllowDeletes)
	s.auditAt = now.Add(min(s.sending.VerifyAfter, s.sending.AuditInterval))
	return s.ledger.Update(ctx, now, func(tx *ledger.DeliveryTx) error {
		if changed, err := tx.Enrol(s.key, settings); err != nil || !changed {
			return err
		}
		return s.startOver(tx, false)
	})
}

// Run sends and reads back until ctx ends.
func (s *Sink) Run(ctx context.Context) {
	for ctx.Err() == nil {
		_, grown := s.ledger.Head()
		var next time.Time
		retry.Forever(ctx, maxRetryPause, func() (err error) {
			// A step that had nothing to write says nothing about an earlier failure.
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
			// An import would otherwise have the journal searched after each file.
			s.pause(ctx, min(time.Until(next), s.sending.QuietPeriod))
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
	next = now.Add(s.sending.AuditInterval)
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

// fillQueue queues the runs that are quiet, and returns when the next one will be.
func (s *Sink) fillQueue(ctx context.Context, now, next time.Time) (time.Time, error) {
	pending, err := s.ledger.Pending(ctx, s.key)
	for _, p := range pending {
		due := p.ChangedAt.Add(s.sending.QuietPeriod)
		if p.HeldUntil.After(now) {
			due = now.Add(s.sending.QuietPeriod) // A hold may end early.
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

// logOnce logs a lasting fault, unless it is the one that message last went with.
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
