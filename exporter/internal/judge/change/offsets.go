package change

import (
	"math"
	"slices"
)

// neighbours is how many results of other machines, on each side, a result is held against.
const neighbours = 3

// MachineOffsets returns how far each machine's results lie above those of the machine with the
// most. X has results in order of commit, and machines the number of each one's machine, from 0.
//
// A result is compared only with its neighbours, so a step in the series misleads few of the comparisons.
func MachineOffsets(x []float64, machines []int) []float64 {
	counts := make([]int, slices.Max(machines)+1)
	for _, m := range machines {
		counts[m]++
	}
	offsets, known := make([]float64, len(counts)), make([]bool, len(counts))
	for range counts {
		m := slices.Index(counts, slices.Max(counts))
		var differences []float64
		for i := range x {
			if machines[i] != m {
				continue
			}
			var around []float64
			for _, direction := range []int{-1, 1} {
				for j, n := i, 0; 0 <= j && j < len(x) && n < neighbours; j += direction {
					if known[machines[j]] {
						around, n = append(around, x[j]-offsets[machines[j]]), n+1
					}
				}
			}
			if len(around) == 0 {
				break
			}
			differences = append(differences, x[i]-Median(around))
		}
		// An exact count must not pick up a rounding error.
		if len(differences) > 0 && math.Abs(Median(differences)) > 1e-11 {
			offsets[m] = Median(differences)
		}
		known[m], counts[m] = true, -1
	}
	return offsets
}
