package sink

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const (
	// toleratedMismatches is how many read-backs in a row may find a difference before
	// it is reported as lasting.
	toleratedMismatches = 1
	// triesBeforeBackoff is how many repairs are checked at the normal interval before
	// the pauses start to grow. A server that crashes twice can lose the same run
	// twice, and that should still be repaired promptly.
	triesBeforeBackoff = 4
	// These are the longest pauses between read-backs of a run that differs. The one
	// for corrections is short because a delete on Prometheus waits for a compaction,
	// which can come at any time.
	maxCorrectionPause = 10 * time.Minute
	maxRepairPause     = 24 * time.Hour
	// minReadPause is the pause after one failed read-back. It doubles with each
	// further failure.
	minReadPause = time.Second

	staleReason   = "it holds samples that the ledger has withdrawn or corrected"
	doubledReason = "it holds samples twice"
	missingReason = "it accepted samples that a read-back does not find"
)

// verifyNext reads back one run: one that is due or, if it is time for an audit,
// the one that was checked longest ago. It returns when to call it again.
func (s *Sink) verifyNext(ctx context.Context, now time.Time) (time.Time, error) {
	if s.readAt.After(now) {
		return s.readAt, nil
	}
	due, err := s.ledger.NextDue(ctx, s.key)
	switch {
	case err != nil:
		return now, err
	case due.Run != 0 && !due.At.After(now):
		_, err := s.verify(ctx, due.Run, now)
		return now, err
	case !s.auditAt.After(now):
		s.auditAt = now.Add(s.sending.AuditInterval.Duration)
		return now, s.audit(ctx, now)
	case due.Run != 0:
		return earlier(due.At, s.auditAt), nil
	}
	return s.auditAt, nil
}

// audit reads back the run that was checked longest ago, to detect a server that
// has been wiped or has expired old samples. If that run is missing samples, it
// schedules a read-back of all runs.
func (s *Sink) audit(ctx context.Context, now time.Time) error {
	run, err := s.ledger.LongestUnchecked(ctx, s.key)
	if run == 0 {
		return err
	}
	if lost, err := s.verify(ctx, run, now); err != nil || !lost {
		return err
	}
	s.log.Warn("The server has lost samples that it once held; reading all runs back", "run", run)
	return s.ledger.Update(ctx, now, func(tx *ledger.DeliveryTx) error { return tx.RecheckAll(s.key, false) })
}

// verify reads a run back and repairs any difference. It reports whether samples
// were missing.
func (s *Sink) verify(ctx context.Context, run ledger.RunID, now time.Time) (lost bool, err error) {
	d, err := s.ledger.Delivery(ctx, s.key, run)
	switch {
	case err != nil:
		return false, err
	case !s.project.concerns(d, now):
		return false, s.update(ctx, now, d, (*ledger.DeliveryTx).Skip)
	case d.Pending: // It has changed, so read it back after it is sent again.
		d.Copy.DueAt = now.Add(s.sending.VerifyAfter.Duration)
		return false, s.update(ctx, now, d, (*ledger.DeliveryTx).PutCopy)
	}
	diff, err := s.compare(ctx, d, now)
	if err != nil {
		return false, s.postpone(ctx, d, now, err)
	}
	s.readErr.Store(nil)
	s.readPause = 0
	if s.record(d, diff, now); !d.Copy.Unverified {
		return false, s.update(ctx, now, d, (*ledger.DeliveryTx).Verified)
	}
	return len(diff.missing) > 0, s.repair(ctx, d, diff, now)
}

// postpone records a failed read-back and schedules another. It does not return
// the cause, because a server that cannot be read must still be sent results.
func (s *Sink) postpone(ctx context.Context, d *ledger.Delivery, now time.Time, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if s.readErr.Swap(&cause) == nil {
		s.log.Warn("Cannot read back; sending goes on", "err", cause)
	}
	s.readPause = min(max(2*s.readPause, minReadPause), s.sending.VerifyAfter.Duration, maxRetryPause)
	s.readAt = now.Add(s.readPause)
	d.Copy.DueAt = s.readAt // Other runs go first, in case only this one fails.
	return s.update(ctx, now, d, (*ledger.DeliveryTx).PutCopy)
}

// A difference describes how the server's copy of a run differs from the ledger.
type difference struct {
	wanted int
	// missing are the samples to write, and stale the series to delete.
	missing, stale []sample
	// refused are missing too, but are not sent again because the server refused them.
	refused []sample
	doubled bool
}

// compare reads a run from the server and compares it with the ledger. It ignores
// samples that this daemon cannot have written.
func (s *Sink) compare(ctx context.Context, d *ledger.Delivery, now time.Time) (difference, error) {
	found, err := s.read(ctx, d.Run)
	if err != nil {
		return difference{}, err
	}
	wanted := s.project.all(d)
	var (
		diff         = difference{wanted: len(wanted)}
		values       = valuesOf(wanted)
		held, listed = ledger.SeriesSet{}, ledger.SeriesSet{}
		covered      = s.project.covers(d.Run, now)
		owns         func(sample) bool
	)
	for _, x := range found {
		if len(s.config.IgnoreLabels) > 0 {
			x.labels = labels.NewBuilder(x.labels).Del(s.config.IgnoreLabels...).Labels()
		}
		series := x.series()
		want, isWanted := values[series]
		right := isWanted && s.same(x.value, want)
		if !isWanted && owns == nil {
			owns = s.project.owner(d)
		}
		switch {
		case right && !held[series]:
		case isWanted && s.overwrites && covered, !isWanted && !owns(x):
			continue
		case !listed[series]:
			diff.stale, diff.doubled, listed[series] = append(diff.stale, x), diff.doubled || right, true
		}
		held[series] = true
	}
	if !covered {
		return diff, nil
	}
	for _, x := range wanted {
		if series := x.series(); !held[series] && d.Copy.Refused[series] {
			diff.refused = append(diff.refused, x)
		} else if !held[series] {
			diff.missing = append(diff.missing, x)
		}
	}
	return diff, nil
}

// record stores the outcome of a read-back in d.Copy.
func (s *Sink) record(d *ledger.Delivery, diff difference, now time.Time) {
	c := &d.Copy
	c.CheckedAt, c.Missing, c.Stale, c.Refused = now, len(diff.missing), len(diff.stale), seriesOf(diff.refused)
	switch c.Unverified = c.Missing+c.Stale > 0; {
	case diff.doubled:
		c.Reason, c.Advice = doubledReason, dedupAdvice
	case c.Stale > 0:
		c.Reason, c.Advice = staleReason, s.adviseOnStale()
	case c.Missing > 0 && c.Tries >= toleratedMismatches && !c.Correcting:
		c.Reason, c.Advice = missingReason, s.adviseOnMissing(now)
	case c.Missing > 0:
		c.Reason, c.Advice = missingReason, ""
	case len(c.Refused) == 0:
		c.Reason, c.Advice = "", ""
	}
	if c.Unverified {
		c.VerifiedSeq = min(c.VerifiedSeq, d.Seq-1)
		return
	}
	c.DueAt, c.Tries, c.Correcting, c.Facts = time.Time{}, 0, false, seriesOf(s.project.facts(d))
	if len(c.Refused) == 0 {
		c.VerifiedSeq = d.Seq
	}
}

// repair deletes the stale samples, checks that they are gone, and writes the
// missing ones. It first schedules the next read-back in the ledger, so that a
// repair that a crash interrupts is resumed.
func (s *Sink) repair(ctx context.Context, d *ledger.Delivery, diff difference, now time.Time) error {
	c, began := &d.Copy, time.Now()
	deleting := len(diff.stale) > 0 && s.config.AllowDeletes
	c.Correcting = c.Correcting || deleting
	if c.Tries >= toleratedMismatches && !deleting {
		s.logOnce("The server differs from the ledger", d)
	}
	schedule := func() error {
		c.SettledAt = now.Add(time.Since(began) + s.sending.VerifyAfter.Duration)
		c.DueAt = now.Add(time.Since(began) + s.pauseAfter(c))
		return s.update(ctx, now, d, (*ledger.DeliveryTx).PutCopy)
	}
	if err := schedule(); err != nil {
		return err
	}
	if deleting {
		if after, err := s.correct(ctx, d, diff.stale, now); err != nil {
			c.Reason, c.Advice = "it failed to delete: "+err.Error(), s.adviseOn(err)
			s.logOnce("Cannot correct the server; trying again later", d)
		} else {
			diff, c.Missing, c.Stale = after, len(after.missing), len(after.stale)
		}
	}
	p := &pendingWrite{samples: diff.missing}
	if err := s.send(ctx, d.Run.Time, p); err != nil {
		return cmp.Or(schedule(), err)
	}
	c.Tries++ // Count only completed writes: a failure or a crash says nothing about the samples.
	// During a correction a refusal is temporary: Prometheus refuses the new value
	// until the deleted one has left its head block.
	if p.refusal != nil && (!c.Correcting || p.refusal.badTimestamp) {
		s.recordRefused(d, p, now)
		c.Missing -= len(p.refused)
	}
	return schedule()
}

func (s *Sink) pauseAfter(c *ledger.Copy) time.Duration {
	growth, longest := 4.0, maxRepairPause
	if c.Correcting {
		growth, longest = 1.5, maxCorrectionPause
	}
	pause := min(float64(s.sending.VerifyAfter.Duration)*math.Pow(growth, float64(c.Tries-triesBeforeBackoff)), float64(longest))
	return max(time.Duration(pause), s.sending.VerifyAfter.Duration)
}

// correct deletes stale samples, and returns the difference that remains.
func (s *Sink) correct(ctx context.Context, d *ledger.Delivery, stale []sample, now time.Time) (difference, error) {
	sameCommit := !slices.ContainsFunc(stale, func(x sample) bool {
		name := x.labels.Get(nameLabel)
		return name == series.Spread || strings.HasPrefix(name, string(series.Track))
	})
	// Deleting whole series also deletes samples of other runs. Schedule read-backs of
	// those runs, which will write the samples again.
	recheckSiblings := func(from time.Time) error {
		if !s.removesWholeSeries {
			return nil
		}
		return s.ledger.Update(ctx, now, func(tx *ledger.DeliveryTx) error { return tx.RecheckSiblings(d, sameCommit, from) })
	}
	// Schedule them before the delete too, in case its reply is lost, and late enough
	// for the server to have finished it.
	if err := recheckSiblings(now.Add(requestTimeout + s.sending.VerifyAfter.Duration)); err != nil {
		return difference{}, err
	}
	if err := s.remove(ctx, d.Run.Time, stale); err != nil {
		return difference{}, err
	}
	if err := recheckSiblings(now); err != nil {
		return difference{}, err
	}
	return s.compare(ctx, d, now)
}
