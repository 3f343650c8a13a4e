package sink

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// deliver sends the samples of a run that the server does not have yet, according
// to the ledger's record of what was sent before.
func (s *Sink) deliver(ctx context.Context, run ledger.RunID, now time.Time) error {
	began := time.Now()
	d, err := s.ledger.Delivery(ctx, s.key, run)
	switch {
	case err != nil:
		return err
	case !s.project.concerns(d, now):
		return s.update(ctx, now, d, (*ledger.DeliveryTx).Skip)
	case !d.Pending:
		return nil
	}
	if s.unfinished == nil || s.unfinished.seq != d.Seq {
		if s.unfinished = s.prepareWrite(d); !s.project.covers(d.Run, now) {
			s.unfinished.samples = nil
		}
	}
	p := s.unfinished
	if err := s.dispatch(ctx, d, p, now); err != nil {
		return err
	}

	c := &d.Copy
	c.Stale = p.stale
	maps.Copy(c.Facts, seriesOf(s.project.facts(d)))
	if len(c.Refused) > 0 {
		wanted := seriesOf(s.project.all(d))
		maps.DeleteFunc(c.Refused, func(series uint64, _ bool) bool { return !wanted[series] })
	}
	if len(c.Refused) == 0 {
		c.Reason, c.Advice = "", ""
	}
	if c.Stale > 0 {
		c.Reason, c.Advice = staleReason, s.adviseOnStale()
	}
	s.recordRefused(d, p, now)
	if s.readable {
		c.Unverified, c.Tries, c.Missing = true, 0, 0
		c.SettledAt = now.Add(time.Since(began) + s.sending.VerifyAfter.Duration)
		c.DueAt = c.SettledAt
	} else if c.Stale > 0 {
		s.logOnce("The server differs from the ledger", d)
	}
	if err := s.update(ctx, now, d, (*ledger.DeliveryTx).Delivered); err != nil {
		return err
	}
	s.unfinished = nil
	return nil
}

// dispatch records the attempt in the ledger, and then sends p. In that order, a
// crash cannot leave samples in the server that the ledger does not know about.
func (s *Sink) dispatch(ctx context.Context, d *ledger.Delivery, p *pendingWrite, now time.Time) error {
	if len(p.samples) == 0 {
		return nil
	}
	triedBefore := slices.ContainsFunc(d.Earlier, func(e ledger.SentVersion) bool { return e.Seq == d.Seq })
	if err := s.update(ctx, now, d, (*ledger.DeliveryTx).RecordAttempt); err != nil {
		return err
	}
	err := s.send(ctx, d.Run.Time, p)
	if err != nil && !triedBefore && !p.arrived && neverArrived(err) {
		// Nothing reached the server, so forget the attempt. Otherwise, if the run were
		// corrected during the outage, its old values would be reported as stale.
		return errors.Join(err, s.update(ctx, now, d, (*ledger.DeliveryTx).ForgetAttempt))
	}
	return err
}

// A pendingWrite holds the samples of one run while they are being sent, in one or
// more batches.
type pendingWrite struct {
	seq int64
	// samples are those not yet sent. arrived reports whether the server has answered
	// for any of them.
	samples []sample
	arrived bool
	refused []sample
	refusal *refusal
	// stale counts the samples that were sent earlier and have since been withdrawn or
	// corrected.
	stale int
}

// prepareWrite works out which samples of a run to send, and how many of those
// sent earlier are now stale.
func (s *Sink) prepareWrite(d *ledger.Delivery) *pendingWrite {
	p := &pendingWrite{seq: d.Seq, samples: s.project.all(d)}
	if len(d.Earlier) == 0 {
		return p
	}
	wanted, held, stale := valuesOf(p.samples), ledger.SeriesSet{}, ledger.SeriesSet{}
	for _, e := range d.Earlier {
		for _, old := range s.project.results(d.Run, e.Results) {
			series := old.series()
			if held[series] || d.Copy.Refused[series] {
				continue
			}
			if value, ok := wanted[series]; !ok || value != old.value && !s.overwrites {
				stale[series] = true
			}
			held[series] = e.Accepted
		}
	}
	for series := range d.Copy.Facts {
		if _, ok := wanted[series]; !ok && !d.Copy.Refused[series] {
			stale[series] = true
		}
		held[series] = slices.ContainsFunc(d.Earlier, func(e ledger.SentVersion) bool { return e.Accepted })
	}
	// Given a second value for a timestamp, most TSDBs keep the first or keep both. So
	// a corrected value is not sent until the old one has been deleted.
	p.stale = len(stale)
	p.samples = slices.DeleteFunc(p.samples, func(x sample) bool {
		return held[x.series()] && !s.overwrites || d.Copy.Refused[x.series()]
	})
	return p
}

// recordRefused records in d.Copy the samples of p that the server refused, so
// that they are not sent again until a resync.
func (s *Sink) recordRefused(d *ledger.Delivery, p *pendingWrite, now time.Time) {
	if p.refusal == nil {
		return
	}
	c := &d.Copy
	maps.Copy(c.Refused, seriesOf(p.refused))
	c.Reason, c.Advice = p.refusal.Error(), s.explain(p.refusal, s.history(now))
	s.logOnce(`The server refused samples; they stay in the ledger until "benchtail resync"`, d)
}

// A refusal is a permanent error: the server rejected at least one sample of a
// batch, and would do so again.
type refusal struct {
	error
	// badTimestamp reports that the timestamp was rejected. All samples of a run share
	// it, so all will be refused.
	badTimestamp bool
	// local reports that the batch could not be encoded, so no request was made.
	local bool
}

func (r *refusal) Unwrap() error { return r.error }

// maxBisectRequests limits the requests spent on finding the refused samples of
// one batch. It is enough to isolate about a dozen. After that, each part that is
// refused is given up on as a whole.
const maxBisectRequests = 256

// send writes the samples of p in batches. After an error it can be called again,
// and resumes with the batch that failed.
func (s *Sink) send(ctx context.Context, at int64, p *pendingWrite) error {
	for len(p.samples) > 0 {
		batch := p.samples[:min(len(p.samples), s.sending.BatchSamples)]
		if p.refusal != nil && p.refusal.badTimestamp {
			p.refused = append(p.refused, batch...)
		} else if err := s.sendBatch(ctx, at, p, batch); err != nil {
			return err
		}
		p.samples = p.samples[len(batch):]
	}
	return nil
}

// sendBatch writes one batch. If the server refuses it, sendBatch bisects it to
// find the bad samples, because servers discard the good samples along with them.
func (s *Sink) sendBatch(ctx context.Context, at int64, p *pendingWrite, batch []sample) error {
	requests := 0
	for parts := [][]sample{batch}; len(parts) > 0; {
		part := parts[len(parts)-1]
		parts = parts[:len(parts)-1]
		err := s.write(ctx, at, part)
		refused, isRefusal := errors.AsType[*refusal](err)
		if isRefusal && requests == 0 && !refused.badTimestamp && !refused.local {
			// If the server refuses an empty write too, the problem is not in the samples.
			// Return the error, so that they are tried again.
			if err := s.probe(ctx); err != nil {
				return err
			}
		}
		if !isRefusal || !refused.local {
			requests++
		}
		switch {
		case err == nil:
			p.arrived = true
			s.sent.Add(int64(len(part)))
		case !isRefusal:
			return err
		case len(part) == 1 || refused.badTimestamp || requests >= maxBisectRequests:
			p.arrived, p.refusal, p.refused = true, refused, append(p.refused, part...)
		default:
			p.arrived, parts = true, append(parts, part[len(part)/2:], part[:len(part)/2])
		}
	}
	return nil
}
