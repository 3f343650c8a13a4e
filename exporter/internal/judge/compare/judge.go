package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// falseAlarms is the chance that noise changes any row of a report, either way.
	falseAlarms = 0.05
	// leastChange is the smallest that counts, however exact the track.
	leastChange = 0.001
	// blind is the threshold from which finding no change says nothing.
	blind = 0.25
	// nearMiss is how many times its allowance a p may be and still leave a doubt.
	nearMiss = 10
	// ownSigmas is how far a head must be from the base itself, whatever the history says.
	ownSigmas = 1.645
	// rankSamples is how many a side it takes for the rank test to reach 5%.
	rankSamples = 4
	// Among leastCrowd rows, a scatter of leastInflation times their noise is no accident.
	leastCrowd     = 100
	leastInflation = 1.25
)

const (
	reasonOneSample = "one sample a side and no history"
	reasonShort     = "no repetitions, and too few runs"
	reasonFew       = "too few samples for this much noise"
	reasonNear      = "it stands out, but not enough among so many"
	reasonSpike     = "single runs have had spikes as large"
	reasonOverlap   = "the samples of the two sides overlap"
)

// A court is what the tests of one comparison have in common.
type court struct {
	// alpha is the p that one test must reach.
	alpha    float64
	critical criticals
}

// judge gives each row its verdict, with a chance of alpha that noise changes any.
// It returns the most that the noise of repetitions had to be raised by.
func judge(tests []*test, alpha float64) (inflation float64) {
	type kind struct {
		measure     string
		betweenRuns bool
	}
	var (
		peers = map[kind][]*test{}
		// Phases are shorter than totals, and so have other spikes.
		totals, phases []*test
		noisy          float64
	)
	for _, t := range tests {
		if t.Basis == "" || t.exact() {
			continue
		}
		noisy++
		if t.variance, t.freedom = t.prior.moderate(t.own); t.logs {
			k := kind{t.Measure, t.betweenRuns()}
			peers[k] = append(peers[k], t)
		}
		if t.Basis == ByHistory && t.Phase == result.TotalPhase {
			totals = append(totals, t)
		} else if t.Basis == ByHistory {
			phases = append(phases, t)
		}
	}
	c := court{alpha: alpha / max(noisy, 1), critical: criticals{}}
	for k, tests := range peers {
		if moderate(tests); !k.betweenRuns {
			inflation = max(inflation, c.inflate(tests))
		}
	}
	for _, tests := range [][]*test{totals, phases} {
		up, down := fitBar(tests, 1, alpha/4, c.critical), fitBar(tests, -1, alpha/4, c.critical)
		for _, t := range tests {
			t.up, t.down = up, down
		}
	}
	for _, t := range tests {
		t.Verdict, t.Reason = c.decide(t)
	}
	return inflation
}

func moderate(peers []*test) {
	scatters := make([]scatter, len(peers))
	for i, t := range peers {
		scatters[i] = t.own
	}
	p := fitPrior(scatters)
	for _, t := range peers {
		t.prior = p
		t.variance, t.freedom = p.moderate(t.own)
	}
}

// inflate raises the noise of tests if most of them stray further than their
// repetitions allow, and do so both ways: that is the noise between runs, which
// repetitions cannot show. A change that goes one way raises nothing.
func (c *court) inflate(tests []*test) float64 {
	var z []float64
	for _, t := range tests {
		if difference, stdErr := t.direct(); stdErr > 0 {
			z = append(z, difference/stdErr/c.critical.at(0.5, t.freedom))
		}
	}
	if len(z) < leastCrowd {
		return 0
	}
	slices.Sort(z)
	low, high := quantile(z, 0.25), quantile(z, 0.75)
	if min(-low, high) < leastInflation {
		return 0
	}
	// Such noise has long tails. The shorter of them is extended as an exponential one.
	tail := func(q float64) float64 { return min(-quantile(z, q), quantile(z, 1-q)) }
	rare := max(0.005, 2/float64(len(z)))
	reach := tail(rare) + (tail(rare)-tail(10*rare))*math.Log10(4*rare/c.alpha)
	factor := (high - low) / 2
	for _, t := range tests {
		raise := max(factor, reach*c.critical.at(0.5, t.freedom)/c.critical.at(c.alpha, t.freedom))
		t.variance *= raise * raise
	}
	return factor
}

func (c *court) decide(t *test) (Verdict, string) {
	change := t.Head.Value - t.Base.Value
	least := max(t.baseSeries.MinChange, t.headSeries.MinChange, leastChange)
	small := change == 0 || math.Abs(change) < least*math.Abs(t.Base.Value) ||
		math.Abs(change) < max(t.baseSeries.MinAbsoluteChange, t.headSeries.MinAbsoluteChange)
	if t.Basis == "" {
		return Unjudged, t.whyUnknown()
	}
	direction := math.Copysign(1, change)
	difference, stdErr := t.contrast()
	if !finite(difference + stdErr) {
		return Unjudged, reasonFew
	}
	if stdErr == 0 {
		if t.Threshold = least; small {
			return Unchanged, ""
		}
		return t.movement(direction), ""
	}

	p := twoSided(difference/stdErr, t.freedom)
	reach, spike := c.critical.at(c.alpha, t.freedom)*stdErr, t.spikeReach(direction, stdErr)
	reach = max(reach, spike)
	if t.P, t.Threshold = &p, reach; t.logs {
		t.Threshold = math.Abs(math.Expm1(direction * min(reach, 10)))
	}
	t.Threshold = max(t.Threshold, least)
	own, ownErr := t.direct()
	switch {
	case small || p > min(nearMiss*c.alpha, falseAlarms) || direction*difference <= 0 ||
		t.Basis == ByHistory && direction*own < ownSigmas*ownErr:
		if reach > math.Log1p(max(blind, least)) {
			return Unjudged, reasonFew
		}
		return Unchanged, ""
	case p > c.alpha:
		return Unjudged, reasonNear
	case spike > 0 && t.gap(t.head.mean-difference, direction) < spike, t.baseIsSpike(direction):
		return Unjudged, reasonSpike
	case t.overlaps(direction):
		return Unjudged, reasonOverlap
	}
	if t.Delta != nil && t.Threshold > math.Abs(*t.Delta) {
		t.Threshold = max(t.thresholdOfMedians(direction, direction*difference-reach), least)
	}
	return t.movement(direction), ""
}

// thresholdOfMedians returns the change in the row's values at which the test would
// have had nothing to spare. The test is of means, which may move further than they do.
func (t *test) thresholdOfMedians(direction, spare float64) float64 {
	reach := max(direction*(t.scale(t.Head.Value)-t.scale(t.Base.Value))-max(spare, 0), 0)
	if t.logs {
		reach = math.Abs(math.Expm1(direction * reach))
	}
	if !finite(reach) {
		return math.Abs(*t.Delta)
	}
	return min(reach, math.Abs(*t.Delta))
}

// overlaps reports whether the samples themselves speak against a change.
func (t *test) overlaps(direction float64) bool {
	if t.Basis == ByRepetitions && t.Base.Runs+t.Head.Runs > 2 {
		// Pooled repetitions hide that reruns disagree.
		for _, run := range t.baseSeries.Runs {
			if t.gap(t.scale(run.Value), direction) <= 0 {
				return true
			}
		}
	}
	return min(t.Base.Samples, t.Head.Samples) >= rankSamples && rankTest(t.baseSeries, t.headSeries) > falseAlarms
}

func (t *test) movement(direction float64) Verdict {
	switch {
	case t.Better == result.UnknownDirection:
		return Changed
	case (direction < 0) == (t.Better == result.Lower):
		return Faster
	}
	return Slower
}

func (t *test) whyUnknown() string {
	if t.own.freedom > 0 || len(t.baseSeries.History) > 0 {
		return reasonShort
	}
	return reasonOneSample
}
