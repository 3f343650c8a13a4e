// Package sink projects the ledger's history into a TSDB.
//
// A sink follows the journal from a cursor, so an outage delays results and
// loses none. It sends a run once the run has been quiet for a moment, so that
// most corrections are made before anything leaves.
package sink

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/retry"
	"github.com/benchtail/benchtail/parsers/result"
)

// batchSize is the most results in one write. Each makes up to three samples.
const batchSize = 1000

// A Target is a server that takes results.
type Target struct {
	// Name is the value of the sink label.
	Name string
	// address tells servers apart, so that a new one is filled from the start.
	// It holds no secret.
	address string
	// write sends some results of a run with its facts, and returns how many samples they made.
	// It fails with a *refusal if sending them again cannot help.
	write func(context.Context, *ledger.Run, []ledger.Fact, []trackResult) (int, error)
}

type trackResult struct {
	ledger.Result
	track *ledger.Track
}

// A refusal is a server's final no.
type refusal struct {
	reason string
	// advice names the setting to change, where it is known.
	advice string
}

func (r *refusal) Error() string { return r.reason }

// A Sink keeps one Target up with the ledger.
type Sink struct {
	target Target
	ledger *ledger.Ledger
	quiet  time.Duration
	log    *slog.Logger
	counters
	// lastRefusal keeps a year of refused history from being a year of log lines.
	lastRefusal string
}

// New returns a Sink that sends a run once it has not changed for quiet.
func New(target Target, l *ledger.Ledger, quiet time.Duration, log *slog.Logger) *Sink {
	return &Sink{target: target, ledger: l, quiet: quiet, log: log.With("sink", target.Name)}
}

// Run sends until ctx ends. It begins with the runs that the server refused
// before, since its settings may have changed.
func (s *Sink) Run(ctx context.Context) {
	s.persist(ctx, func() error { return s.resendRefused(ctx) })
	for ctx.Err() == nil {
		_, grown := s.ledger.Head()
		var next time.Time
		s.persist(ctx, func() (err error) {
			next, err = s.Sync(ctx, time.Now())
			return err
		})
		var due <-chan time.Time
		if !next.IsZero() {
			due, grown = time.After(time.Until(next)), nil
		}
		select {
		case <-ctx.Done():
		case <-grown:
		case <-due:
		}
	}
}

// persist repeats work until it succeeds or ctx ends.
func (s *Sink) persist(ctx context.Context, work func() error) {
	retry.Forever(ctx, 30*time.Second, work, func(err error, pause time.Duration) {
		s.failures.Add(1)
		s.log.Warn("Cannot send; the results wait in the ledger", "err", err, "retry_in", pause.Round(time.Millisecond))
	})
}

func (s *Sink) resendRefused(ctx context.Context) error {
	runs, err := s.ledger.Refused(ctx, s.target.address)
	for _, run := range runs {
		if err := s.deliver(ctx, run); err != nil {
			return err
		}
	}
	return err
}

// Sync sends the runs that were quiet at now. It returns when the next one will
// be, or the zero time if the sink is owed no more.
func (s *Sink) Sync(ctx context.Context, now time.Time) (next time.Time, err error) {
	pending, err := s.ledger.Pending(ctx, s.target.address)
	if err != nil {
		return next, err
	}
	for _, p := range pending {
		due := p.ChangedAt.Add(s.quiet)
		if p.HeldUntil.After(now) {
			due = now.Add(s.quiet) // A hold may end early.
		}
		if due.After(now) {
			if next.IsZero() || due.Before(next) {
				next = due
			}
		} else if err := s.deliver(ctx, p.Run); err != nil {
			return next, err
		}
	}
	return next, nil
}

func (s *Sink) deliver(ctx context.Context, run ledger.RunID) error {
	d, err := s.ledger.Delivery(ctx, s.target.address, run)
	if err != nil {
		return err
	}
	// Each push of a pull request would be a new series for every track.
	if strings.HasPrefix(d.Run.Branch, result.PullRequestPrefix) {
		d.Missing, d.Stale = nil, 0
	}
	if d.Stale > 0 {
		s.log.Warn("Results were withdrawn after they were sent; the server keeps the old values",
			"run", run, "commit", d.Run.Commit, "results", d.Stale)
	}

	var reason string
	err = s.send(ctx, d)
	if refused, ok := errors.AsType[*refusal](err); ok {
		s.logRefusal(d.Run, refused)
		reason = refused.reason
	} else if err != nil {
		return err
	}
	return s.ledger.Update(ctx, time.Now(), func(tx *ledger.Tx) error { return tx.Delivered(d, reason) })
}

// send writes all that it can of a delivery: a refused batch holds up no other.
func (s *Sink) send(ctx context.Context, d *ledger.Delivery) (refused error) {
	warnings, err := s.ledger.Warnings(ctx, d.Run.ID)
	if err != nil {
		return err
	}
	tracks, facts := s.ledger.Tracks(), d.Run.Facts(warnings)
	for chunk := range slices.Chunk(d.Missing, batchSize) {
		batch := make([]trackResult, len(chunk))
		for i, r := range chunk {
			batch[i] = trackResult{r, tracks[r.Track-1]}
		}
		samples, err := s.target.write(ctx, d.Run, facts, batch)
		switch {
		case err == nil:
			s.sent.Add(int64(samples))
		case errors.As(err, new(*refusal)):
			refused = err
		default:
			return err
		}
	}
	return refused
}

func (s *Sink) logRefusal(run *ledger.Run, r *refusal) {
	if r.reason == s.lastRefusal {
		return
	}
	s.lastRefusal = r.reason
	s.log.Error("The server refused a run; it stays in the ledger, and is sent again when benchtail next starts",
		"run", run.ID, "run_time", time.UnixMilli(run.Time).UTC(), "reason", r.reason, "advice", r.advice)
}
