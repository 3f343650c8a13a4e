package triage

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// maxPeers workloads are plenty to say what is usual.
	maxPeers = 64
	// peerCommits is how many on either side of a boundary give their levels.
	peerCommits = 5
)

// peers tells what a new environment, or a slow run, did to a suite's workloads as a whole. It
// reads them from the ledger, so the answer is the same whichever tracks are being judged.
type peers struct {
	ctx    context.Context
	ledger ledger.Findings
	view   *history.View

	mu      sync.Mutex
	known   map[peerKey]usual
	panels  map[peerKey]func() panel
	runners map[result.Track][]*ledger.Track // all tracks, by the labels of their runs
	err     error                            // the first in reading
}

type peerKey struct {
	runner  result.Track
	measure string
	rank    int
}

// usual is what happens to most workloads at a boundary.
type usual struct {
	// If known, median is that of their shifts, in logarithms, and spread their standard deviation around it.
	known          bool
	median, spread float64
	// noiseRatio is as in [boundary]. It is 1 while there are too few points to tell.
	noiseRatio float64
	// tracks counts all those of the new environment.
	tracks int
}

func (p *peers) across(t *timeline, b *boundary) usual {
	run := p.ledger.Run(b.first.Run)
	key := peerKey{run.Runner(), t.Track.Measure, b.first.Rank}
	p.mu.Lock()
	defer p.mu.Unlock()
	u, known := p.known[key]
	if !known {
		u = p.read(key, run)
		p.known[key] = u
	}
	if !t.scale.Logs {
		return usual{noiseRatio: u.noiseRatio, tracks: u.tracks}
	}
	return u
}

// totals returns a runner's tracks of the phase total in one measure, and how many tracks the runner has.
func (p *peers) totals(key peerKey) (totals []*ledger.Track, tracks int) {
	if p.runners == nil {
		p.runners = map[result.Track][]*ledger.Track{}
		for _, t := range p.ledger.Tracks() {
			p.runners[t.Runner()] = append(p.runners[t.Runner()], t)
		}
	}
	for _, t := range p.runners[key.runner] {
		if t.Measure == key.measure && t.Phase == result.TotalPhase {
			totals = append(totals, t)
		}
	}
	return totals, len(p.runners[key.runner])
}

func (p *peers) read(key peerKey, run *ledger.Run) usual {
	tracks, n := p.totals(key)
	tracks = tracks[:min(len(tracks), maxPeers)]
	var ofLevels, ofNeighbours, ratios []float64
	window := history.Window{From: key.rank - levelPoints, To: key.rank + ownNoisePoints}
	p.note(p.view.BranchOf(run).Read(p.ctx, tracks, window, func(s *history.Series) error {
		points := s.Pooled()
		i := slices.IndexFunc(points, func(q history.Point) bool { return q.Run == run.ID })
		if i < 1 || slices.ContainsFunc(points, func(q history.Point) bool { return q.Value <= 0 }) {
			return nil
		}
		var before, after []float64
		for _, q := range points {
			switch q.Environment {
			case points[i-1].Environment:
				before = append(before, math.Log(q.Value))
			case points[i].Environment:
				after = append(after, math.Log(q.Value))
			}
		}
		if len(after) == 0 {
			return nil
		}
		ofLevels = append(ofLevels, change.Median(after[:min(len(after), peerCommits)])-change.Median(before[max(len(before)-peerCommits, 0):]))
		ofNeighbours = append(ofNeighbours, math.Log(points[i].Value/points[i-1].Value))
		if min(len(before), len(after)) >= minLevel {
			ratios = append(ratios, max(medianGap(after), minSigma)/max(medianGap(before), minSigma))
		}
		return nil
	}))

	u := usual{noiseRatio: 1, tracks: n}
	// A few points easily look quieter than they are, so that takes more workloads.
	if len(ratios) > 0 && (change.Median(ratios) > 1 || len(ratios) >= ownNoisePoints) {
		u.noiseRatio = change.Median(ratios)
	}
	if len(ofLevels) < change.MinPeers {
		return u
	}
	// A commit nearby that slows many of them misleads the levels, and one slow run
	// the neighbours. The smaller and more even shift is the simpler explanation.
	byLevels, byNeighbours := u.withShifts(ofLevels), u.withShifts(ofNeighbours)
	if math.Abs(byNeighbours.median)+byNeighbours.spread < math.Abs(byLevels.median)+byLevels.spread {
		return byNeighbours
	}
	return byLevels
}

func medianGap(x []float64) float64 {
	gaps := make([]float64, len(x)-1)
	for i := range gaps {
		gaps[i] = math.Abs(x[i+1] - x[i])
	}
	return change.Median(gaps)
}

func (u usual) withShifts(shifts []float64) usual {
	u.known, u.median, u.spread = true, change.Median(shifts), change.MedianDeviation(shifts)
	return u
}

// readAll visits the points of a track's whole series.
func (p *peers) readAll(id ledger.TrackID, visit func(history.Point)) {
	track := p.ledger.Track(id)
	b := p.view.Branch(track.Suite, track.Branch)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.note(b.Read(p.ctx, []*ledger.Track{track}, b.All(), func(s *history.Series) error {
		for i := 0; i < len(s.Points) && slices.Contains(s.Tracks, track); i++ {
			visit(s.Points[i])
		}
		return nil
	}))
}

func (p *peers) note(err error) {
	if p.err == nil {
		p.err = err
	}
}
