package triage

import (
	"context"
	"runtime"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

// A detection is what the detector makes of a track's history.
type detection struct {
	track *ledger.Track
	timeline
	steps []steps.Step
	noise float64
}

// eachHistory runs the detector on all cores, and visits its detections in order
// of track. It leaves out tracks that have no points in span, or are ignored.
func (t *Triage) eachHistory(ctx context.Context, o *history.View, tracks []*ledger.Track, span ledger.Span, visit func(detection)) error {
	type job struct {
		track  *ledger.Track
		points []ledger.Point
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
				h := newHistory(o, j.points)
				j.done <- detection{j.track, h, steps.Detect(h.points), steps.Noise(h.points[max(len(h.points)-noisePoints, 0):])}
			}
		})
	}
	workers.Go(func() {
		for j := range ordered {
			if d := <-j.done; len(d.points) > 0 {
				visit(d)
			}
		}
	})
	err := t.ledger.Points(ctx, tracks, span, func(track *ledger.Track, points []ledger.Point) error {
		if !t.JudgingOf(track).Ignore {
			j := job{track, points, make(chan detection, 1)}
			jobs <- j
			ordered <- j
		}
		return ctx.Err()
	})
	close(jobs)
	close(ordered)
	workers.Wait()
	return err
}

// noisePoints is how many of its newest points give a track's noise.
const noisePoints = 100
