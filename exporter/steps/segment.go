package steps

import (
	"math"
	"slices"
)

const (
	// clipSigmas caps the loss: a point further than this from its level costs no more
	// than one at this distance.
	clipSigmas = 3
	// stepCost is the penalty for each boundary, in units of the variance.
	stepCost = 7
	// maxLevels bounds the work on a series with many distinct levels.
	maxLevels = 256
)

// segment returns the boundaries of the flat segments that fit s best. The levels
// are taken from a short list of candidates, so dynamic programming (as in the
// Viterbi algorithm) finds the best fit in one pass.
func (s *series) segment() []int {
	// A path is the cheapest fit so far that ends on a given level. Its last segment
	// starts at the index began.
	type path struct {
		level, cost float64
		began       int
	}
	levels := s.candidateLevels()
	paths := make([]path, len(levels))
	for k, level := range levels {
		paths[k].level = level / s.sigma
	}
	// lastSegment[i] is where the last segment starts in the best fit of the points up
	// to i.
	lastSegment := make([]int, len(s.x))
	var best float64
	for i, x := range s.x {
		x /= s.sigma
		fresh := best + stepCost
		best = math.MaxFloat64
		for k := range paths {
			p := &paths[k]
			if p.cost > fresh {
				p.cost, p.began = fresh, i
			}
			d := x - p.level
			if p.cost += min(d*d, clipSigmas*clipSigmas); p.cost < best {
				best, lastSegment[i] = p.cost, p.began
			}
		}
	}

	var cuts []int
	for i := lastSegment[len(s.x)-1]; i > 0; i = lastSegment[i-1] {
		cuts = append(cuts, i)
	}
	slices.Reverse(cuts)
	return cuts
}

// candidateLevels returns levels that cover the values of s, half a sigma apart,
// or further apart if there would be more than maxLevels. The result shares memory
// with s.scratch.
func (s *series) candidateLevels() []float64 {
	low, gap := slices.Min(s.x), s.sigma/2
	// Most series have a narrow enough range for a fixed grid, which avoids a sort.
	if slices.Max(s.x)-low < gap*(maxLevels-1) {
		var taken [maxLevels]bool
		levels := s.scratch[:0]
		for _, x := range s.x {
			if k := int((x-low)/gap + 0.5); !taken[k] {
				taken[k], levels = true, append(levels, low+float64(k)*gap)
			}
		}
		return levels
	}
	levels := s.scratch[:copy(s.scratch, s.x)]
	slices.Sort(levels)
	for ; ; gap *= 2 {
		kept := levels[:1]
		for _, x := range levels {
			if x-kept[len(kept)-1] >= gap {
				kept = append(kept, x)
			}
		}
		if levels = kept; len(levels) <= maxLevels {
			return levels
		}
	}
}
