package steps

import (
	"math"
	"slices"
)

// tails is the degrees of freedom of the Student's t that stands for the noise.
const noiseDegreesOfFreedom = 5

// place moves each of the inner bounds to where the points best divide.
func (s *series) locate(bounds []int) {
	for i := 1; i < len(bounds)-1; i++ {
		cut := bounds[i]
		from, to := max(bounds[i-1], cut-window), min(bounds[i+1], cut+window)
		left, right := s.side(s.x[from:cut]), s.side(s.x[cut:to])
		stddev := max(math.Sqrt((left.sumSquares+right.sumSquares)/float64(to-from)), s.sigma/2)
		// A point further than this from both levels speaks for neither.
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

// likeliest picks an index by its log odds, which it overwrites. The median is
// seldom far out, and the peak beside it is more often exact. A tie goes to the
// later index, since an outlier is not yet the new level.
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
