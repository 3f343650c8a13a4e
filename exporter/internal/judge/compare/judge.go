package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// maxThreshold is the largest threshold at which a row is called unchanged. Above
	// it, the test could have missed a large change, so the row is unjudged.
	maxThreshold = 0.25
	// A row whose p-value is below 0.05, and above alpha by at most a factor of
	// nearMissFactor, is unjudged rather than unchanged.
	nearMissFactor = 10
	// minDirectSigmas is how many standard errors a head must differ by from the base
	// itself, even when it is tested against the history. It is the one-sided 5%
	// level.
	minDirectSigmas = 1.645
	// minRankSamples is how many samples each side needs for the rank test to be able
	// to reach p < 0.05.
	minRankSamples = 4
	// Noise is inflated only among minRowsToInflate rows or more, whose differences
	// are at least minInflation times as wide as expected. Less could be chance.
	minRowsToInflate = 100
	minInflation     = 1.25
)

const (
	reasonOneSample = "one sample a side and no history"
	reasonShort     = "no repetitions, and too few runs"
	reasonFew       = "too few samples for this much noise"
	reasonNear      = "it stands out, but not enough among so many"
	reasonSpike     = "single runs have had spikes as large"
	reasonMachines  = "the machines differ, by an offset that is not known"
	reasonOverlap   = "the samples of the two sides overlap"
)

// A testFamily holds what the tests of one comparison share.
type testFamily struct {
	// alpha is the significance level of each test, after the Bonferroni correction.
	alpha    float64
	critical criticalValues
}

// judge gives each row its verdict, with a chance of alpha that noise alone makes
// any of them a change. It returns the largest factor from [testFamily.inflate],
// or 0.
func judge(tests []*test, alpha float64) (inflation float64) {
	type kind struct {
		measure     string
		betweenRuns bool
	}
	var (
		peers = map[kind][]*test{}
		// Phases are shorter than totals and have different spikes, so each gets its own limit.
		totals, phases []*test
		noisy          float64
	)
	for _, t := range tests {
		if t.Basis == "" || t.exact() {
			continue
		}
		noisy++
		if t.variance, t.df = t.prior.moderate(t.own); t.scale.Logs {
			k := kind{t.Measure, t.betweenRuns()}
			peers[k] = append(peers[k], t)
		}
		if t.Basis == ByHistory && t.Phase == result.TotalPhase {
			totals = append(totals, t)
		} else if t.Basis == ByHistory {
			phases = append(phases, t)
		}
	}
	f := testFamily{alpha: alpha / max(noisy, 1), critical: criticalValues{}}
	for k, tests := range peers {
		if moderate(tests); !k.betweenRuns {
			inflation = max(inflation, f.inflate(tests))
		}
	}
	for _, tests := range [][]*test{totals, phases} {
		up, down := fitSpikeLimit(tests, 1, alpha/4, f.critical), fitSpikeLimit(tests, -1, alpha/4, f.critical)
		for _, t := range tests {
			t.up, t.down = up, down
		}
	}
	for _, t := range tests {
		if t.Verdict, t.Reason = f.decide(t); t.Verdict == Unjudged {
			t.Reruns = f.reruns(t)
		}
	}
	return inflation
}

// moderate fits a prior to the noise of peers, and moderates the variance of each with it.
func moderate(peers []*test) {
	sums := make([]change.SumOfSquares, len(peers))
	for i, t := range peers {
		sums[i] = t.own
	}
	p := fitPrior(sums)
	for _, t := range peers {
		t.prior = p
		t.variance, t.df = p.moderate(t.own)
	}
}

// inflate raises the variance of tests if their differences are wider, in both
// directions, than their repetitions explain. That is noise between runs, which
// repetitions cannot show. A change in one direction only is left alone, since it
// may be real. It returns how many times too wide the differences are, or 0 if it
// raised nothing.
func (f *testFamily) inflate(tests []*test) float64 {
	// Scale each difference so that the quartiles would be -1 and 1 if there were no other noise.
	var z []float64
	for _, t := range tests {
		if difference, stdErr := t.direct(); stdErr > 0 {
			z = append(z, difference/stdErr/f.critical.at(0.5, t.df))
		}
	}
	if len(z) < minRowsToInflate {
		return 0
	}
	slices.Sort(z)
	low, high := quantile(z, 0.25), quantile(z, 0.75)
	if min(-low, high) < minInflation {
		return 0
	}
	// Such noise has long tails. Extrapolate the shorter one, as an exponential tail,
	// out to alpha.
	tail := func(q float64) float64 { return min(-quantile(z, q), quantile(z, 1-q)) }
	rare := max(0.005, 2/float64(len(z)))
	extreme := tail(rare) + (tail(rare)-tail(10*rare))*math.Log10(4*rare/f.alpha)
	factor := (high - low) / 2
	for _, t := range tests {
		raise := max(factor, extreme*f.critical.at(0.5, t.df)/f.critical.at(f.alpha, t.df))
		t.variance *= raise * raise
	}
	return factor
}

// decide returns a test's verdict and, if that is Unjudged, the reason. It also
// sets the row's P and Threshold.
func (f *testFamily) decide(t *test) (Verdict, string) {
	minChange := max(t.baseSeries.MinChange, t.headSeries.MinChange, change.Least)
	small := !change.Matters(t.Base.Value, t.Head.Value, minChange, max(t.baseSeries.MinAbsoluteChange, t.headSeries.MinAbsoluteChange))
	// A count that has no noise does not depend on the machine.
	if t.unknownOffset && (t.Basis == "" || !t.exact() || t.Unit != result.Items && t.Unit != result.Bytes) {
		return Unjudged, reasonMachines
	}
	if t.Basis == "" {
		return Unjudged, t.whyNoBasis()
	}
	direction := math.Copysign(1, t.Head.Value-t.Base.Value)
	difference, stdErr := t.contrast()
	if !finite(difference + stdErr) {
		return Unjudged, reasonFew
	}
	if stdErr == 0 {
		if t.Threshold = minChange; small {
			return Unchanged, ""
		}
		return t.changeVerdict(), ""
	}

	p := change.TwoSided(difference/stdErr, t.df)
	threshold, spike := f.critical.at(f.alpha, t.df)*stdErr, t.spikeThreshold(direction, stdErr)
	threshold = max(threshold, spike)
	if t.P, t.Threshold = &p, threshold; t.scale.Logs {
		t.Threshold = math.Abs(math.Expm1(direction * min(threshold, 10)))
	}
	t.Threshold = max(t.Threshold, minChange)
	direct, directErr := t.direct()
	switch {
	case small || p > min(nearMissFactor*f.alpha, change.FalseAlarms) || direction*difference <= 0 ||
		t.Basis == ByHistory && direction*direct < minDirectSigmas*directErr:
		if threshold > math.Log1p(max(maxThreshold, minChange)) {
			return Unjudged, reasonFew
		}
		return Unchanged, ""
	case p > f.alpha:
		return Unjudged, reasonNear
	case spike > 0 && t.gap(t.head.Mean-difference, direction) < spike, t.baseIsSpike(direction):
		return Unjudged, reasonSpike
	case t.overlaps(direction):
		return Unjudged, reasonOverlap
	}
	if t.Delta != nil && t.Threshold > math.Abs(*t.Delta) {
		t.Threshold = max(t.thresholdOfMedians(direction, direction*difference-threshold), minChange)
	}
	return t.changeVerdict(), ""
}

// thresholdOfMedians restates the threshold as a change of the medians, which are
// the values that the row shows. The test is of means, which may move further than
// the medians do. The margin is how far the means passed their threshold.
func (t *test) thresholdOfMedians(direction, margin float64) float64 {
	threshold := max(direction*(t.scale.To(t.Head.Value)-t.scale.To(t.Base.Value))-max(margin, 0), 0)
	if t.scale.Logs {
		threshold = math.Abs(math.Expm1(direction * threshold))
	}
	if !finite(threshold) {
		return math.Abs(*t.Delta)
	}
	return min(threshold, math.Abs(*t.Delta))
}

// overlaps reports whether the samples of the two sides overlap too much to call it a change.
func (t *test) overlaps(direction float64) bool {
	if t.Basis == ByRepetitions && t.Base.Runs+t.Head.Runs > 2 {
		// Pooling the repetitions hides reruns that disagree, so check the runs one by one.
		for _, run := range t.baseSeries.Runs {
			if t.gap(t.scale.To(run.Value), direction) <= 0 {
				return true
			}
		}
	}
	return min(t.Base.Samples, t.Head.Samples) >= minRankSamples && rankTest(t.baseSeries, t.headSeries) > change.FalseAlarms
}

func (t *test) changeVerdict() Verdict {
	switch change.Verdict(t.Base.Value, t.Head.Value, t.Better) {
	case series.VerdictRegression:
		return Slower
	case series.VerdictImprovement:
		return Faster
	}
	return Changed
}

func (t *test) whyNoBasis() string {
	if t.own.DF > 0 || len(t.baseSeries.History) > 0 {
		return reasonShort
	}
	return reasonOneSample
}
