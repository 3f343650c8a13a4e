package change

import (
	"math"
	"slices"
)

// reach is how many places away, on each side, the results are that a result is held against.
const reach = 3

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
		// The next is the one that most often follows or precedes those with an offset, and at first the busiest.
		contacts := make([]int, len(counts))
		for i := 1; i < len(x); i++ {
			if a, b := machines[i-1], machines[i]; known[a] && !known[b] {
				contacts[b]++
			} else if known[b] && !known[a] {
				contacts[a]++
			}
		}
		m := slices.Index(contacts, slices.Max(contacts))
		if contacts[m] == 0 {
			m = slices.Index(counts, slices.Max(counts))
		}
		var differences []float64
		for i := range x {
			if machines[i] != m {
				continue
			}
			var around []float64
			for j := max(i-reach, 0); j <= min(i+reach, len(x)-1); j++ {
				if known[machines[j]] {
					around = append(around, x[j]-offsets[machines[j]])
				}
			}
			if len(around) > 0 {
				differences = append(differences, x[i]-Median(around))
			}
		}
		// An exact count must not pick up a rounding error.
		if len(differences) > 0 && math.Abs(Median(differences)) > 1e-11 {
			offsets[m] = Median(differences)
		}
		known[m], counts[m] = true, -1
	}
	return offsets
}
