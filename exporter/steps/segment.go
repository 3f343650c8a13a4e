package steps

import (
	"math"
	"slices"
)

const (
	// clipSigmas is the distance past which a point costs no more.
	clipSigmas = 3
	// stepCost is what a boundary must save, in squared sigmas.
	stepCost = 7
	// maxLevels bounds the work on a series with many distinct levels.
	maxLevels = 256
)

// segment returns the boundaries of the flat pieces that fit s best. With the
// levels drawn from a short list, that is a shortest path through time.
func (s *series) segment() []int {
	// A path is the cheapest fit that ends on its level, in a piece from began.
	type path struct {
		level, cost float64
		began       int
	}
	levels := s.candidateLevels()
	paths := make([]path, len(levels))
	for k, level := range levels {
		paths[k].level = level / s.sigma
	}
	// For each point: where the last piece begins in the best fit that ends there.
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

// candidateLevels covers the values of s at intervals of half a sigma. It may
// return the scratch space.
func (s *series) candidateLevels() []float64 {
	low, gap := slices.Min(s.x), s.sigma/2
	// Most series are narrow enough for a grid, which saves sorting them.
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
