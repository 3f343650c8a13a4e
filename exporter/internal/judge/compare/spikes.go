package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
)

const (
	// minRuns is the fewest earlier runs from which a spike limit is fitted.
	minRuns = 4
	// minObservedRuns is the same for a small suite.
	minObservedRuns = 10
	// A suite has spikes if the worst track of a typical run is heavyTails times as
	// far out as normal noise would put it.
	heavyTails = 1.08
	// A limit's tail is no heavier than that of a t distribution with 2 degrees of
	// freedom, and the limit is at most maxOverWorst times the worst residual seen.
	maxGumbelScale, maxOverWorst = 0.5, 2
)

// A spikeLimit is how many standard deviations a spike may move a track in one
// direction: in a single run, and in every one of several reruns. It is zero for a
// suite whose runs have no spikes.
type spikeLimit struct {
	single, rerun float64
	// In a small suite, residuals has those of all tracks, sorted, in place of rerun. Chance is
	// the accepted one that all reruns of a track are spikes.
	residuals []float64
	chance    float64
}

// fitSpikeLimit fits a limit to the largest residual of each earlier run. It uses
// only the middle quantiles of those, since the highest may be real changes. Alpha
// is the accepted chance that a spike passes the limit.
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
			// Reruns share one estimate of the noise, so their errors are correlated.
			rare = append(rare, quantile(z, 1-math.Sqrt(alpha/n)/2))
		}
	}
	if len(worst) < minRuns {
		return observedSpikeLimit(byRun, 2*alpha, len(dfs))
	}
	for _, list := range [][]float64{worst, rare, sizes, dfs} {
		slices.Sort(list)
	}
	medianWorst := quantile(worst, 0.5)
	if medianWorst < heavyTails*critical.at(2*math.Ln2/quantile(sizes, 0.5), quantile(dfs, 0.5)) {
		return spikeLimit{}
	}
	// The logarithm of a maximum follows a Gumbel distribution.
	gumbel := func(q float64) float64 { return -math.Log(-math.Log(q)) }
	scale := math.Log(quantile(worst, 0.85)/quantile(worst, 0.15)) / (gumbel(0.85) - gumbel(0.15))
	// If earlier runs had only some of the tracks, they had fewer chances of a spike
	// than this comparison has.
	alpha *= min(quantile(sizes, 0.5)/float64(len(dfs)), 1)
	single := medianWorst * math.Exp(min(scale, maxGumbelScale)*(gumbel(1-alpha)-gumbel(0.5)))
	return spikeLimit{single: min(single, maxOverWorst*worst[len(worst)-1]), rerun: quantile(rare, 0.5)}
}

// observedSpikeLimit is for a suite with too few tracks to fit a limit. It takes the worst residual of each
// earlier run, and of those the one that only about alpha of the runs pass. That assumes nothing about the
// noise, nor that the tracks are independent, but with n runs it cannot make false alarms rarer than 1 in n+1.
func observedSpikeLimit(byRun map[int64][]float64, alpha float64, tracks int) spikeLimit {
	if len(byRun) < minObservedRuns {
		return spikeLimit{}
	}
	var worst, all []float64
	for _, z := range byRun {
		worst, all = append(worst, slices.Max(z)), append(all, z...)
	}
	slices.Sort(worst)
	slices.Sort(all)
	n := len(worst)
	// One bad commit, soon reverted, must not hide changes in all tracks.
	single := min(worst[n-max(int(alpha*float64(n+1)), 1)], maxOverWorst*worst[n-2])
	return spikeLimit{single: max(single, 0), residuals: all, chance: alpha / float64(tracks)}
}

func (t *test) spikeLimit(direction float64) spikeLimit {
	if direction < 0 {
		return t.down
	}
	return t.up
}

// spikeThreshold returns how far each of the head's runs must be from the base not
// to count as a spike.
func (t *test) spikeThreshold(direction, stdErr float64) float64 {
	limit := t.spikeLimit(direction)
	sigmas := limit.single
	if t.head.N > 1 && limit.residuals != nil {
		sigmas = quantile(limit.residuals, 1-math.Pow(limit.chance, 1/t.head.N))
	} else if t.head.N > 1 {
		sigmas = limit.rerun
	}
	return sigmas * max(stdErr, math.Sqrt(t.variance))
}

// baseIsSpike reports whether the base's only run may be a spike, and the head
// just back at the history's level.
func (t *test) baseIsSpike(direction float64) bool {
	if t.Basis != ByHistory || t.history.Last.N == 0 || t.base.N > 1 || t.baseIsOnLevel() {
		return false
	}
	sigma := math.Sqrt(t.variance)
	baseOffset, headOffset := direction*(t.history.Last.Mean-t.base.Mean), direction*(t.head.Mean-t.history.Last.Mean)
	return baseOffset > 0 && baseOffset < t.spikeLimit(-direction).single*sigma && headOffset < max(t.spikeLimit(direction).single, change.SpikeSigmas)*sigma
}
