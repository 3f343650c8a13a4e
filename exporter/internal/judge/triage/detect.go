package triage

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// noisePoints is how many of its newest points give a series' relative noise.
const noisePoints = 100

// A detection is what the detector makes of a series.
type detection struct {
	*timeline
	// ignored reports that the detector was not run, as configured.
	ignored bool
	steps   []steps.Step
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
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for j := range jobs {
				d := detection{timeline: newTimeline(j.series, r.peers), ignored: r.judgingOf(j.series.Track).Ignore}
				if !d.ignored {
					d.steps = d.detect(len(d.points))
				}
				j.done <- d
			}
		})
	}
	workers.Go(func() {
		for j := range ordered {
			visit(<-j.done)
		}
	})
	err := b.Read(ctx, tracks, w, func(s *history.Series) error {
		j := job{s, make(chan detection, 1)}
		jobs <- j
		ordered <- j
		return ctx.Err()
	})
	close(jobs)
	close(ordered)
	workers.Wait()
	return cmp.Or(err, r.peers.err)
}

// withNoise returns a level with the noise of the newest points.
func (d detection) withNoise(l ledger.Level) ledger.Level {
	from := max(len(d.points)-change.NoiseRuns, d.lastPart())
	found := slices.Clone(d.steps)
	for i := range found {
		found[i].Index -= from
	}
	noise := change.EstimateNoise(d.points[from:], found, scaleOf(d.at[from:]))
	l.Noise, l.SumOfSquares, l.DF = steps.Noise(d.points[max(len(d.points)-noisePoints, d.lastPart()):]), noise.Sum, noise.DF
	return l
}
