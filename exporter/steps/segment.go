package steps

import "slices"

const (
	// lossCap is the distance, in sigmas, past which a point costs no more.
	lossCap = 2.5
	// stepCost is what a boundary must save, in squared sigmas.
	stepCost = 8
	// maxCandidates bounds the work on a series with many distinct levels.
	maxCandidates = 256
)

// segment returns the boundaries of the flat pieces that fit s best. With the
// levels drawn from a short list, that is a shortest path through time.
func (s *series) segment() []int {
	levels := s.candidateLevels()
	// For each level: the least cost of ending on it, and where that piece began.
	cost, began := make([]float64, len(levels)), make([]int, len(levels))
	// For each point: where the last piece begins in the best fit that ends there.
	lastPiece := make([]int, len(s.x))
	var best float64
	for i, x := range s.x {
		fresh, winner := best+stepCost, 0
		for k, level := range levels {
			if cost[k] > fresh {
				cost[k], began[k] = fresh, i
			}
			d := (x - level) / s.sigma
			cost[k] += min(d*d, lossCap*lossCap)
			if cost[k] < cost[winner] {
				winner = k
			}
		}
		best, lastPiece[i] = cost[winner], began[winner]
	}

	var cuts []int
	for i := lastPiece[len(s.x)-1]; i > 0; i = lastPiece[i-1] {
		cuts = append(cuts, i)
	}
	slices.Reverse(cuts)
	return cuts
}

// candidateLevels covers the values of s at intervals of a third of a sigma.
func (s *series) candidateLevels() []float64 {
	sorted := slices.Clone(s.x)
	slices.Sort(sorted)
	for gap := s.sigma / 3; ; gap *= 2 {
		levels := []float64{sorted[0]}
		for _, x := range sorted {
			if x-levels[len(levels)-1] >= gap {
				levels = append(levels, x)
			}
		}
		if len(levels) <= maxCandidates {
			return levels
		}
	}
}
