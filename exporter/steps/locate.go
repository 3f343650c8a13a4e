package steps

import (
	"math"
	"slices"
)

// noiseDegreesOfFreedom is the parameter of the Student's t distribution that
// models the noise. A low value gives heavy tails, which tolerate outliers.
const noiseDegreesOfFreedom = 5

// locate moves each inner boundary to the index that most likely separates its two
// levels, going by the points that show the step best.
func (s *series) locate(bounds []int) {
	for i := 1; i < len(bounds)-1; i++ {
		cut := bounds[i]
		_, c := s.rate(bounds[i-1], cut, bounds[i+1])
		from, to := c.from, c.to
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
		if moved := from + 1 + likeliest(odds); !s.isSharper(bounds[i-1], cut, moved, bounds[i+1]) {
			bounds[i] = moved
		}
	}
}

// isSharper reports whether the series clearly jumps at cut, and less so at other.
// The likelihood assumes flat levels, so a slope after a step draws it away from the
// jump. Between neighbours it is the better judge, because it allows for an outlier.
func (s *series) isSharper(from, cut, other, to int) bool {
	if max(cut-other, other-cut) <= 1 {
		return false
	}
	score := s.jumpScore(from, cut, to)
	return score >= sharpScore && score > s.jumpScore(from, other, to)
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
