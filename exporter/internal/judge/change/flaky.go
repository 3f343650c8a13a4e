package change

import (
	"math"
	"slices"
)

// The kinds of noise that a standard deviation hides.
const (
	Spikes    = "spikes"
	TwoValued = "two-valued"
)

const (
	// A track has spikes if spikeShare of its results lie SpikeSigmas and minFlaky out.
	spikeShare, minFlaky = 0.03, 0.02
	// It is two-valued if its results form two groups modeSigmas and minFlaky apart, the smaller with modeShare of them.
	modeSigmas, modeShare = 5, 0.15
	// minFlakyPoints is the fewest results that can show either.
	minFlakyPoints = 20
)

// Flakiness returns [Spikes], [TwoValued] or nothing, given how far results lie from their levels, in logarithms.
func Flakiness(residuals []float64) string {
	n := len(residuals)
	if n < minFlakyPoints {
		return ""
	}
	sorted := slices.Sorted(slices.Values(residuals))
	// The best split into two groups is where their means, weighted by their sizes, are furthest apart.
	var total, sum, best float64
	for _, r := range sorted {
		total += r
	}
	split := 1
	for i := 1; i < n; i++ {
		sum += sorted[i-1]
		if d := sum - total*float64(i)/float64(n); d*d/float64(i*(n-i)) > best {
			best, split = d*d/float64(i*(n-i)), i
		}
	}
	low, high := LevelOf(sorted[:split]), LevelOf(sorted[split:])
	if apart := high.Mean - low.Mean; min(low.N, high.N) >= modeShare*float64(n) && apart >= max(minFlaky, modeSigmas*math.Sqrt(low.Plus(high.SumOfSquares).Variance())) {
		return TwoValued
	}
	median, limit := sorted[n/2], max(minFlaky, SpikeSigmas*MedianDeviation(sorted))
	if far := len(slices.DeleteFunc(sorted, func(r float64) bool { return math.Abs(r-median) < limit })); far >= 2 && float64(far) >= spikeShare*float64(n) {
		return Spikes
	}
	return ""
}
