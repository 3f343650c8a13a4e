package sink

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// deliver sends what a sink lacks of a run, going by what it was sent before.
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
	maps.Copy(c.Facts, seriesOf(s.project.facts(d.Facts)))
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
		c.SettledAt = now.Add(time.Since(began) + s.sending.VerifyAfter)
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

// dispatch sends a parcel, once the ledger has a note that it may be in the sink.
func (s *Sink) dispatch(ctx context.Context, d *ledger.Delivery, p *pendingWrite, now time.Time) error {
	if len(p.samples) == 0 {
		return nil
	}
	triedBefore := slices.ContainsFunc(d.Earlier, func(e ledger.Sending) bool { return e.Seq == d.Seq })
	if err := s.update(ctx, now, d, (*ledger.DeliveryTx).Try); err != nil {
		return err
	}
	err := s.send(ctx, d.Run.Time, p)
	if err != nil && !triedBefore && !p.arrived && neverArrived(err) {
		// So a correction during an outage leaves no doubt behind.
		return errors.Join(err, s.update(ctx, now, d, (*ledger.DeliveryTx).Untry))
	}
	return err
}

// A parcel is the samples of one run on their way to the server.
type pendingWrite struct {
	seq int64
	// samples are those still to go, and arrived is whether any has.
	samples []sample
	arrived bool
	refused []sample
	refusal *refusal
	// stale counts the samples that were sent before and no longer stand.
	stale int
}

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
			held[series] = e.Taken
		}
	}
	for series := range d.Copy.Facts {
		if _, ok := wanted[series]; !ok && !d.Copy.Refused[series] {
			stale[series] = true
		}
		held[series] = slices.ContainsFunc(d.Earlier, func(e ledger.Sending) bool { return e.Taken })
	}
	// A TSDB keeps the first value of a timestamp, or both: a correction has to wait for a delete.
	p.stale = len(stale)
	p.samples = slices.DeleteFunc(p.samples, func(x sample) bool {
		return held[x.series()] && !s.overwrites || d.Copy.Refused[x.series()]
	})
	return p
}

// recordRefused notes the samples of a parcel that the server refused.
func (s *Sink) recordRefused(d *ledger.Delivery, p *pendingWrite, now time.Time) {
	if p.refusal == nil {
		return
	}
	c := &d.Copy
	maps.Copy(c.Refused, seriesOf(p.refused))
	c.Reason, c.Advice = p.refusal.Error(), s.explain(p.refusal, s.history(now))
	s.logOnce(`The server refused samples; they stay in the ledger until "benchtail resync"`, d)
}

// A refusal is a server's final no to some sample of a batch.
type refusal struct {
	error
	// badTimestamp is whether it is about the timestamp, and so about every sample.
	badTimestamp bool
	// local is whether the batch could not even be encoded.
	local bool
}

func (r *refusal) Unwrap() error { return r.error }

// maxBisectRequests bounds the search for the refused samples of one batch. It is
// enough to single out a dozen. Past it, refused parts are set aside whole.
const maxBisectRequests = 256

// send writes a parcel in batches. After an error it can be called again.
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

// sendBatch halves a batch that is refused, since servers discard the good samples with the bad.
func (s *Sink) sendBatch(ctx context.Context, at int64, p *pendingWrite, batch []sample) error {
	requests := 0
	for parts := [][]sample{batch}; len(parts) > 0; {
		part := parts[len(parts)-1]
		parts = parts[:len(parts)-1]
		err := s.write(ctx, at, part)
		refused, isRefusal := errors.AsType[*refusal](err)
		if isRefusal && requests == 0 && !refused.badTimestamp && !refused.local {
			// A server that refuses even no samples is at fault itself.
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
