package triage

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// A detection is what the detector makes of a series.
type detection struct {
	*timeline
	// ignored reports that the detector was not run, as configured.
	ignored bool
	steps   []steps.Step
	// shifts has the size of each step that the rank test found, in logarithms, by its index.
	shifts map[int]float64
	// variation is set only where the whole series was read.
	variation ledger.Variation
	err       error
}

// detect returns the steps in the first n points, and the sizes of the shifts among them.
func (t *timeline) detect(n int, known []ledger.Step) ([]steps.Step, map[int]float64) {
	found, shifts := t.withShifts(t.detectInParts(n), n, known)
	return t.withStepsOfOneMachine(found, n), shifts
}

func (r *round) newDetection(s *history.Series, tracks int, whole bool) detection {
	if r.onSeries != nil {
		r.onSeries(s)
	}
	judging := r.judgingOf(s.Track)
	d := detection{timeline: newTimeline(s, r.peers), ignored: judging.Ignore}
	if !d.ignored {
		var known []ledger.Step
		for _, track := range s.Tracks {
			known = append(known, r.known[track.ID]...)
		}
		d.recent = newRecent(d.timeline, r.peers, tracks)
		d.steps, d.shifts = d.detect(len(d.points), known)
	}
	if !d.ignored && whole {
		d.variation = d.newVariation(judging, tracks)
	}
	return d
}

// suiteSize estimates how many series of a branch's suite could alert, before this round has counted them.
func (r *round) suiteSize(b *history.Branch) int {
	var newest int
	if w := b.Last(1); w.From < w.To {
		for _, run := range b.RunsAt(w.From) {
			newest = max(newest, run.Results)
		}
	}
	return max(newest, r.watchedBefore()[b.Suite], 1)
}

// eachSeries runs the detector on all cores, and visits its detections in order of track.
func (r *round) eachSeries(ctx context.Context, b *history.Branch, tracks []*ledger.Track, w history.Window, visit func(detection)) error {
	type job struct {
		series *history.Series
		done   chan detection
	}
	const ahead = 128 // Enough to work on while the next bucket is read.
	var (
		jobs, ordered = make(chan job, ahead), make(chan job, ahead)
		workers       sync.WaitGroup
		size          = r.suiteSize(b)
		failed        error
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for j := range jobs {
				var d detection
				err := r.guard(func() error {
					d = r.newDetection(j.series, size, w == b.All())
					return nil
				})
				d.err = err
				j.done <- d
			}
		})
	}
	workers.Go(func() {
		for j := range ordered {
			d := <-j.done
			if failed = cmp.Or(failed, d.err); failed == nil {
				failed = r.guard(func() error {
					visit(d)
					return nil
				})
			}
		}
	})
	err := r.guard(func() error {
		return b.Read(ctx, tracks, w, func(s *history.Series) error {
			j := job{s, make(chan detection, 1)}
			jobs <- j
			ordered <- j
			return ctx.Err()
		})
	})
	close(jobs)
	close(ordered)
	workers.Wait()
	return cmp.Or(err, failed, r.peers.err)
}
