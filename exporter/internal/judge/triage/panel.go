package triage

import (
	"math"
	"slices"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/steps"
)

const (
	// shiftCommits is how many of a branch's last commits the rank test looks at.
	shiftCommits = 120
	// A large suite's panel has panelGroups groups of neighbouring workloads. Neighbours are
	// stored together, and groups from all over the suite cover its shards.
	panelGroups, groupSize = 8, 4
)

// A panel is a [change.Panel] whose runs are commits of a branch.
type panel struct {
	*change.Panel
	ranks []int
}

// panelOf returns the panel for the measure and the runner of a series' newest track.
func (p *peers) panelOf(t *timeline, tracks int) panel {
	key := peerKey{runner: t.Track.Runner(), measure: t.Track.Measure}
	p.mu.Lock()
	if p.panels[key] == nil {
		totals, _ := p.totals(key)
		p.panels[key] = sync.OnceValue(func() panel { return p.readPanel(t.Branch, totals, tracks) })
	}
	read := p.panels[key]
	p.mu.Unlock()
	return read()
}

func (p *peers) readPanel(b *history.Branch, totals []*ledger.Track, tracks int) panel {
	var chosen []*ledger.Track
	for i, track := range totals {
		if i%max(len(totals)/panelGroups, 1) < groupSize && len(chosen) < (panelGroups+2)*groupSize {
			chosen = append(chosen, track)
		}
	}
	var (
		window = b.Last(shiftCommits)
		lines  []*timeline
		ranks  []int
	)
	for rank := window.From; rank < window.To; rank++ {
		if len(b.RunsAt(rank)) > 0 {
			ranks = append(ranks, rank)
		}
	}
	err := b.Read(p.ctx, chosen, window, func(s *history.Series) error {
		if slices.ContainsFunc(s.Tracks, func(t *ledger.Track) bool { return slices.Contains(chosen, t) }) {
			lines = append(lines, newTimeline(s, p))
		}
		return nil
	})
	p.mu.Lock()
	p.note(err)
	p.mu.Unlock()

	// A runner that measures only some commits, as a nightly one does, has no gaps in its own panel.
	if len(lines) > 0 {
		ranks = slices.DeleteFunc(ranks, func(rank int) bool {
			return !slices.ContainsFunc(lines, func(t *timeline) bool { i := t.index(rank); return i < len(t.at) && t.at[i].Rank == rank })
		})
	}
	var all []change.Peer
	for _, t := range lines {
		if peer, indexes := t.asPeer(ranks, 0); 2*len(indexes) >= len(ranks) && steps.Noise(t.points) > 0 {
			all = append(all, peer)
		}
	}
	return panel{change.NewPanel(all, tracks), ranks}
}

// asPeer returns the logarithms of a timeline's points at some ranks, from an index on, and
// the indexes of those points. There are none if any of them is not above 0.
func (t *timeline) asPeer(ranks []int, from int) (peer change.Peer, indexes []int) {
	peer = change.Peer{Name: t.Track.Group + "\x00" + t.Track.Workload, X: make([]float64, len(ranks))}
	indexes = make([]int, 0, len(ranks))
	for run, rank := range ranks {
		for from < len(t.at) && t.at[from].Rank < rank {
			from++
		}
		switch {
		case from == len(t.at) || t.at[from].Rank != rank:
			peer.X[run] = math.NaN()
		case t.points[from].Value <= 0:
			return change.Peer{}, nil
		default:
			peer.X[run], indexes = math.Log(t.points[from].Value), append(indexes, from)
		}
	}
	return peer, indexes
}
