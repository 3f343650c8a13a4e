package change

import (
	"math"
	"slices"
	"sort"

	"github.com/benchtail/benchtail/exporter/steps"
)

// SensitivityCommits defines a track's sensitivity: the smallest regression that alerts within
// so many commits, in about four cases out of five.
const SensitivityCommits = promptPoints

// powerSigmas is how far a regression must pass a test's threshold on average, in standard errors,
// to pass it that often.
const powerSigmas = 1.2

// These describe the detector: the least autocorrelation that it assumes, its smallest step, and
// the share of a level's points that may lie among those of the next.
const detectorCorrelation, detectorLeast, detectorOverlap = 0.6, 0.005, 0.04

// Sensitivity returns the smallest regression that the rank test would find, in logarithms, given the points between two indexes.
// Worse is 1 or -1. It is infinite if they are too few.
func (s *Series) Sensitivity(from, to, tracks int, worse float64) float64 {
	least, n := math.Inf(1), to-from
	if n < minHistory {
		return least
	}
	tail := mannWhitneyTail(promptPoints, n, promptPoints*n/4)
	for i, x := range s.forms(from, to) {
		cost, correlation := lookCost, residualCorrelation(x, Shift{Index: n})
		if i == 0 && s.Adjusted != nil {
			cost += measuredCost
		}
		// The test passes while fewer pairs than this are out of order.
		pairs := sort.Search(len(tail), func(u int) bool {
			return allowForCorrelation(-math.Log(tail[u]), correlation, promptPoints, n+promptPoints)-cost < steps.NeededEvidence(tracks)
		})
		if pairs == 0 {
			continue
		}
		stdErr := MedianDeviation(x) / math.Sqrt(promptPoints)
		size := max(sizeThatOrders(bestFirst(x, worse), float64(pairs)/float64(promptPoints*n)), minShift+powerSigmas*stdErr)
		if i > 0 {
			// The measured values must move too.
			size = max(size, powerSigmas*MedianDeviation(s.Measured[from:to])/math.Sqrt(promptPoints)/(1-mostShare))
		}
		least = min(least, size)
	}
	return least
}

// bestFirst returns x sorted, with its sign such that higher is worse.
func bestFirst(x []float64, worse float64) []float64 {
	sorted := make([]float64, len(x))
	for i := range x {
		sorted[i] = worse * x[i]
	}
	slices.Sort(sorted)
	return sorted
}

// sizeThatOrders returns how far promptPoints values like the sorted ones must be raised, so that
// only a given share of the sorted ones lies above them.
func sizeThatOrders(sorted []float64, share float64) float64 {
	n := float64(len(sorted))
	low, high := 0.0, sorted[len(sorted)-1]-sorted[0]
	for high-low > high/50 {
		var sum, squares float64
		size, j := (low+high)/2, 0
		for _, x := range sorted {
			for j < len(sorted) && sorted[j] <= x+size {
				j++
			}
			above := 1 - float64(j)/n
			sum, squares = sum+above, squares+above*above
		}
		if mean := sum / n; mean+powerSigmas*math.Sqrt(max(squares/n-mean*mean, 0)/promptPoints) <= share {
			high = size
		} else {
			low = size
		}
		if high < Least {
			break
		}
	}
	return high
}

// DetectorSensitivity is [Series.Sensitivity] for the detector, given the newest level of
// a series in logarithms and the series' noise. Worse is 1 or -1.
func DetectorSensitivity(x []float64, noise float64, tracks int, worse float64) float64 {
	n, sorted := len(x), bestFirst(x, worse)
	var (
		sigma    = max(noise, MedianDeviation(sorted))
		observed = max(residualCorrelation(x, Shift{Index: n}), 0)
		assumed  = min(max(observed+2/math.Sqrt(float64(n)), detectorCorrelation), 0.95)
		// This approximates the value of Student's t with so much evidence.
		df = float64(n + promptPoints - 2)
		t  = math.Sqrt(df * math.Expm1(2*(steps.NeededEvidence(tracks)+math.Log(df)-1.5)/df))
	)
	stdErr := func(r float64) float64 {
		return sigma * math.Sqrt(inflation(r, promptPoints)/promptPoints+inflation(r, n)/float64(n))
	}
	return max(t*stdErr(assumed)+powerSigmas*stdErr(observed), sizeThatOrders(sorted, detectorOverlap), detectorLeast)
}
