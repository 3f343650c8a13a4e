package steps

import (
	"math"
	"slices"
)

// noiseDegreesOfFreedom is the parameter of the Student's t distribution that
// models the noise. A low value gives heavy tails, which tolerate outliers.
const noiseDegreesOfFreedom = 5

// locate moves each inner boundary to the index that most likely separates its two
// levels.
func (s *series) locate(bounds []int) {
	for i := 1; i < len(bounds)-1; i++ {
		cut := bounds[i]
		from, to := max(bounds[i-1], cut-window), min(bounds[i+1], cut+window)
		left, right := s.side(s.x[from:cut]), s.side(s.x[cut:to])
		stddev := max(math.Sqrt((left.sumSquares+right.sumSquares)/float64(to-from)), s.sigma/2)
		// Distances are clipped to limit, so a point far from both levels favours neither.
		limit := max(math.Abs(right.mean-left.mean), clipSigmas*stddev)
		misfit := func(d float64) float64 {
			d = clip(d, limit) / stddev
			return noiseDegreesOfFreedom + d*d
		}

		// odds[k] is the log odds of a boundary after the point from+k.
		odds, sum := s.scratch[:to-from-1], 0.0
		for k := range odds {
			x := s.x[from+k]
			sum += (noiseDegreesOfFreedom + 1) / 2 * math.Log(misfit(x-right.mean)/misfit(x-left.mean))
			odds[k] = sum
		}
		bounds[i] = from + 1 + likeliest(odds)
	}
}

// likeliest picks an index given the log odds of each, which it overwrites. It
// uses about the median of the distribution, which is seldom far wrong, unless the
// mode is next to the median, in which case the mode is more often exact. A tie
// goes to the later index, so that an outlier stays with the old level.
func likeliest(odds []float64) int {
	best, peak, total := slices.Max(odds), 0, 0.0
	for k, o := range odds {
		if o > best-1e-9 {
			peak = k
		}
		total += math.Exp(o - best)
		odds[k] = total
	}
	middle, _ := slices.BinarySearch(odds, 0.55*total)
	if max(middle-peak, peak-middle) <= 1 {
		return peak
	}
	return middle
}
