package change

import (
	"math"
	"testing"

	"github.com/aclements/go-moremath/stats"
)

func TestTheTailOfTheRankTestIsExact(t *testing.T) {
	for _, size := range [][2]int{{3, 12}, {10, 60}, {25, 25}} {
		m, n := size[0], size[1]
		tail := mannWhitneyTail(m, n, m*n/2)
		for _, u := range []int{0, 1, n + 1, m * n / 4, m * n / 2} {
			if want := (stats.UDist{N1: m, N2: n}).CDF(float64(u)); math.Abs(tail[u]/want-1) > 1e-6 {
				t.Errorf("%d against %d, at %d: got %v, want %v", m, n, u, tail[u], want)
			}
		}
	}
}

func TestOffsetsAreLearnedAcrossAStep(t *testing.T) {
	var (
		x        []float64
		machines []int
	)
	for i := range 40 {
		// Machine 1 measures mostly after the step, which a difference of medians would take for its offset.
		machine := 0
		if i%7 == 0 || i > 20 && i%2 == 0 {
			machine = 1
		}
		x, machines = append(x, 0.3*float64(machine)+float64(i/20)), append(machines, machine)
	}
	if offsets := MachineOffsets(x, machines); offsets[0] != 0 || math.Abs(offsets[1]-0.3) > 1e-9 {
		t.Errorf("got %v", offsets)
	}
}
