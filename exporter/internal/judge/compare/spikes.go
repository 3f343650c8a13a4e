package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
)

const (
	// minRuns is how many earlier runs it takes to tell what a run's worst is like.
	minRuns = 4
	// heavyTails is how far past normal noise a usual run's worst must be to count.
	heavyTails = 1.08
	// A bar is bounded by the tail of a t with 2 degrees of freedom, and by the worst that was seen.
	maxGumbelScale, maxOverWorst = 0.5, 2
)

// A spikeLimit is how many sigmas a track may stray one way, in a suite whose runs are
// known to have spikes: in one run, and in each of several. It is 0 without spikes.
type spikeLimit struct{ single, rerun float64 }

// fitSpikeLimit goes by each earlier run's worst track. Only the middle of those counts,
// since some were real. Alpha is the chance of passing the bar that is allowed.
func fitSpikeLimit(tests []*test, direction, alpha float64, critical criticalValues) spikeLimit {
	var (
		byRun = map[int64][]float64{}
		dfs   []float64
	)
	for _, t := range tests {
		for _, r := range t.history.Residuals {
			if variance, _ := t.prior.moderate(r.Others); r.Others.Variance() > 0 && r.Others.DF >= change.EnoughDF-1 {
				byRun[t.history.points[r.Index].Run] = append(byRun[t.history.points[r.Index].Run], direction*r.Size/math.Sqrt(variance))
			}
		}
		if t.history.Variance() > 0 {
			dfs = append(dfs, t.df)
		}
	}
	var worst, rare, sizes []float64
	for _, z := range byRun {
		if n := float64(len(z)); n >= minPeers {
			slices.Sort(z)
			worst, sizes = append(worst, max(z[len(z)-1], 1)), append(sizes, n)
			// Reruns are measured against one estimate of the noise, so they err together.
			rare = append(rare, quantile(z, 1-math.Sqrt(alpha/n)/2))
		}
	}
	if len(worst) < minRuns {
		return spikeLimit{}
	}
	for _, list := range [][]float64{worst, rare, sizes, dfs} {
		slices.Sort(list)
	}
	medianWorst := quantile(worst, 0.5)
	if medianWorst < heavyTails*critical.at(2*math.Ln2/quantile(sizes, 0.5), quantile(dfs, 0.5)) {
		return spikeLimit{}
	}
	// The logarithm of a maximum has Gumbel's distribution.
	gumbel := func(q float64) float64 { return -math.Log(-math.Log(q)) }
	scale := math.Log(quantile(worst, 0.85)/quantile(worst, 0.15)) / (gumbel(0.85) - gumbel(0.15))
	// A run that holds a part of the tracks has had only a part of the chances.
	alpha *= min(quantile(sizes, 0.5)/float64(len(dfs)), 1)
	single := medianWorst * math.Exp(min(scale, maxGumbelScale)*(gumbel(1-alpha)-gumbel(0.5)))
	return spikeLimit{min(single, maxOverWorst*worst[len(worst)-1]), quantile(rare, 0.5)}
}

func (t *test) spikeLimit(direction float64) spikeLimit {
	if direction < 0 {
		return t.down
	}
	return t.up
}

// spikeThreshold returns how far each of the head's runs must be from the base to be no spike.
func (t *test) spikeThreshold(direction, stdErr float64) float64 {
	sigmas := t.spikeLimit(direction).single
	if t.head.N > 1 {
		sigmas = t.spikeLimit(direction).rerun
	}
	return sigmas * max(stdErr, math.Sqrt(t.variance))
}

// baseIsSpike reports whether the head may only have gone back to the level
// that a lone run of the base had strayed from.
func (t *test) baseIsSpike(direction float64) bool {
	if t.Basis != ByHistory || t.history.Last.N == 0 || t.base.N > 1 || t.baseIsOnLevel() {
		return false
	}
	sigma := math.Sqrt(t.variance)
	baseOffset, headOffset := direction*(t.history.Last.Mean-t.base.Mean), direction*(t.head.Mean-t.history.Last.Mean)
	return baseOffset > 0 && baseOffset < t.spikeLimit(-direction).single*sigma && headOffset < max(t.spikeLimit(direction).single, change.SpikeSigmas)*sigma
}
