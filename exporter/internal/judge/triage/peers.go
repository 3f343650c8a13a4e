package triage

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// It takes minPeers workloads to say what is usual, and maxPeers are plenty.
	minPeers, maxPeers = 3, 64
	// peerCommits is how many on either side of a boundary give their levels.
	peerCommits = 5
)

// peers tells what a new environment did to a suite's workloads as a whole. It reads
// them from the ledger, so the answer is the same whichever tracks are being judged.
type peers struct {
	ctx    context.Context
	ledger ledger.Findings
	view   *history.View

	mu    sync.Mutex
	known map[peerKey]usualShift
	err   error // the first in reading
}

type peerKey struct {
	branch  *history.Branch
	runner  result.Track
	measure string
	rank    int
}

// A usualShift is the median of the workloads' shifts at a boundary, in logarithms,
// and their standard deviation around it. Both are 0 if there are too few.
type usualShift struct {
	median, spread float64
	// tracks counts all those of the new environment.
	tracks int
}

func (p *peers) shift(t *timeline, b *boundary) usualShift {
	run := p.ledger.Run(b.first.Run)
	key := peerKey{t.Branch, run.Track(result.Key{}), t.Track.Measure, b.first.Rank}
	p.mu.Lock()
	defer p.mu.Unlock()
	usual, known := p.known[key]
	if !known {
		usual = p.read(key, run)
		p.known[key] = usual
	}
	if !t.scale.Logs {
		return usualShift{tracks: usual.tracks}
	}
	return usual
}

func (p *peers) read(key peerKey, run *ledger.Run) (usual usualShift) {
	var sample []*ledger.Track
	for _, t := range p.ledger.Tracks() {
		if run.Track(t.Key) == t.Track {
			if usual.tracks++; t.Measure == key.measure && t.Phase == result.TotalPhase && len(sample) < maxPeers {
				sample = append(sample, t)
			}
		}
	}
	var ofLevels, ofNeighbours []float64
	window := history.Window{From: key.rank - peerCommits, To: key.rank + peerCommits}
	if err := p.view.BranchOf(run).Read(p.ctx, sample, window, func(s *history.Series) error {
		points := s.Pooled()
		i := slices.IndexFunc(points, func(q history.Point) bool { return q.Run == run.ID })
		if i < 1 || slices.ContainsFunc(points, func(q history.Point) bool { return q.Value <= 0 }) {
			return nil
		}
		levelOf := func(environment int) float64 {
			var values []float64
			for _, q := range points {
				if q.Environment == environment {
					values = append(values, q.Value)
				}
			}
			return median(values)
		}
		ofLevels = append(ofLevels, math.Log(levelOf(points[i].Environment)/levelOf(points[i-1].Environment)))
		ofNeighbours = append(ofNeighbours, math.Log(points[i].Value/points[i-1].Value))
		return nil
	}); err != nil && p.err == nil {
		p.err = err
	}
	if len(ofLevels) < minPeers {
		return usual
	}
	// A commit nearby that slows many of them misleads the levels, and one slow run
	// the neighbours. The smaller and more even shift is the simpler explanation.
	byLevels, byNeighbours := usual.of(ofLevels), usual.of(ofNeighbours)
	if math.Abs(byNeighbours.median)+byNeighbours.spread < math.Abs(byLevels.median)+byLevels.spread {
		return byNeighbours
	}
	return byLevels
}

// of returns u with the median and spread of shifts, which it overwrites.
func (u usualShift) of(shifts []float64) usualShift {
	u.median = median(shifts)
	for i, shift := range shifts {
		shifts[i] = math.Abs(shift - u.median)
	}
	u.spread = median(shifts) / 0.6745
	return u
}
