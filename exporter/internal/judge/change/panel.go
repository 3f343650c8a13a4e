package change

import (
	"cmp"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/steps"
)

const (
	// MinPeers is the fewest workloads that say what is usual in a suite.
	MinPeers = 3
	// Differences between runs are clipped at gapSigmas for the fit, and a peer's
	// values at valueSigmas for a prediction, so that its own spikes are not passed on.
	gapSigmas, valueSigmas = 2.5, 4
	// ridge shrinks the weights of peers, and sweeps is how often each is fitted.
	ridge, sweeps = 0.1, 12
	// minShared is the part of a track's variance that peers must explain for them to be used.
	minShared = 0.2
	// A peer is close to a track if their gaps correlate by minCorrelation.
	minCorrelation = 0.2
	// maxPeerShifts bounds the work on a panel whose workloads keep changing.
	maxPeerShifts = 12
)

// A Peer is a workload's results in a row of runs, in logarithms, with NaN where it has none.
type Peer struct {
	Name string
	X    []float64
	// shifts has the index of each that has been taken out of X.
	shifts []int
}

// A Panel tells how slow each of a row of runs was, from a few workloads of the suite.
// A slow machine slows many workloads at once, each by its own amount. All tracks are
// fitted to the same panel, so the cost grows with the suite and not with its square.
type Panel struct {
	peers []peer
	// correlations has that of each peer with each other.
	correlations [][]float64
	// median has, for each run, that of the peers' distances from their own medians.
	median []float64
}

type peer struct {
	name string
	// centred is 0 where the peer has no result. Both are in units of its noise.
	centred, gaps []float64
	shifts        []int
}

// NewPanel returns the panel of some peers, which all have the same runs, in a suite of so many
// tracks. It takes the peers' own shifts out of them, the strongest first, since those are not noise.
func NewPanel(peers []Peer, tracks int) *Panel {
	p, flat := newPanel(peers), slices.Clone(peers)
	for range maxPeerShifts {
		var (
			best      Shift
			strongest *Peer
		)
		for k := range flat {
			s := p.Series(flat[k])
			s.suite = nil // What all of them do is left in, for the suite's median to show.
			if shift, ok := s.Strongest(0, len(s.Measured), tracks, max(best.Evidence, steps.NeededEvidence(tracks))); ok {
				best, strongest = Shift{s.runs[shift.Index], shift.Size, shift.Evidence}, &flat[k]
			}
		}
		if strongest == nil {
			break
		}
		strongest.X, strongest.shifts = without(strongest.X, best), append(strongest.shifts, best.Index)
		p = newPanel(flat)
	}
	return p
}

func newPanel(peers []Peer) *Panel {
	p := &Panel{}
	var byRun [][]float64
	for _, from := range peers {
		gaps, norm := gapsOf(from.X)
		if norm == 0 {
			continue
		}
		if byRun == nil {
			byRun = make([][]float64, len(from.X))
		}
		level, centred := Median(slices.DeleteFunc(slices.Clone(from.X), math.IsNaN)), make([]float64, len(from.X))
		for i, x := range from.X {
			if !math.IsNaN(x) {
				centred[i] = clip((x-level)/norm, valueSigmas/math.Sqrt(float64(2*len(gaps))))
				byRun[i] = append(byRun[i], x-level)
			}
		}
		p.peers = append(p.peers, peer{from.Name, centred, gaps, from.shifts})
	}
	for _, a := range p.peers {
		p.correlations = append(p.correlations, p.correlate(a.gaps))
	}
	for i := 0; i < len(byRun) && len(p.peers) >= MinPeers; i++ {
		if p.median = append(p.median, 0); len(byRun[i]) > 0 {
			p.median[i] = Median(byRun[i])
		}
	}
	return p
}

// gapsOf returns the differences between runs one and two apart, clipped and scaled to a
// norm of 1, and the norm that they had. A step changes only three of them, so it
// does not disturb a fit.
func gapsOf(x []float64) (gaps []float64, norm float64) {
	gaps = make([]float64, 0, 2*len(x))
	var sum, n float64
	for lag := 1; lag <= 2; lag++ {
		for i := lag; i < len(x); i++ {
			gap := x[i] - x[i-lag]
			if math.IsNaN(gap) {
				gap, n = 0, n-1
			}
			gaps, sum, n = append(gaps, gap), sum+math.Abs(gap), n+1
		}
	}
	if sum < 1e-9 {
		return gaps, 0
	}
	for i := range gaps {
		gaps[i] = clip(gaps[i], gapSigmas*math.Sqrt(math.Pi/2)*sum/n)
	}
	norm = math.Sqrt(dot(gaps, gaps))
	for i := range gaps {
		gaps[i] /= norm
	}
	return gaps, norm
}

func (p *Panel) correlate(gaps []float64) []float64 {
	r := make([]float64, len(p.peers))
	for k, peer := range p.peers {
		r[k] = dot(gaps, peer.gaps)
	}
	return r
}

// A Prediction is what a track's peers say of its noise.
type Prediction struct {
	// Noise has how far each run is expected to lie above the track's level. It is nil
	// if the track does not vary with its peers.
	Noise []float64
	// Shared is the part of the track's variance that this explains.
	Shared float64
	// closest has the same from each close peer alone, as a factor on its values, the closest first.
	closest []weighted
}

type weighted struct {
	*peer
	weight float64
}

// predict fits a track to the peers that have another name.
func (p *Panel) predict(track Peer) Prediction {
	gaps, norm := gapsOf(track.X)
	if norm == 0 {
		return Prediction{}
	}
	correlations := p.correlate(gaps)
	weights := p.fit(track.Name, correlations)

	// Shrinking makes all weights too small, which one common factor puts right.
	fitted := make([]float64, len(gaps))
	for k, weight := range weights {
		for i := 0; i < len(gaps) && weight > 0; i++ {
			if gaps[i] != 0 {
				fitted[i] += weight * p.peers[k].gaps[i]
			}
		}
	}
	factor := dot(gaps, fitted) / dot(fitted, fitted)
	// Each peer that is used explains a little by chance, and more so of gaps, which overlap.
	var chance float64
	for _, weight := range weights {
		if weight > 0 {
			chance = min(chance+1.5/float64(len(track.X)), 0.9)
		}
	}
	prediction := Prediction{Shared: (factor*dot(gaps, fitted) - chance) / (1 - chance)}
	if !(prediction.Shared >= minShared) {
		return Prediction{}
	}
	prediction.Noise = make([]float64, len(track.X))
	for k := range p.peers {
		peer := &p.peers[k]
		for i := 0; i < len(track.X) && weights[k] > 0; i++ {
			prediction.Noise[i] += factor * norm * weights[k] * peer.centred[i]
		}
		if peer.name != track.Name && correlations[k] >= minCorrelation {
			prediction.closest = append(prediction.closest, weighted{peer, norm * correlations[k]})
		}
	}
	slices.SortStableFunc(prediction.closest, func(a, b weighted) int { return cmp.Compare(b.weight, a.weight) })
	return prediction
}

// fit returns a weight for each peer, by ridge regression and coordinate descent. None
// is negative: a slow machine makes no workload faster.
func (p *Panel) fit(name string, correlations []float64) []float64 {
	weights, unexplained := make([]float64, len(p.peers)), slices.Clone(correlations)
	for range sweeps {
		for k := range p.peers {
			weight := max((unexplained[k]+weights[k])/(1+ridge), 0)
			if weight == weights[k] || p.peers[k].name == name {
				continue
			}
			for j, r := range p.correlations[k] {
				unexplained[j] -= (weight - weights[k]) * r
			}
			weights[k] = weight
		}
	}
	return weights
}
