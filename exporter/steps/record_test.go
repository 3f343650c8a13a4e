package steps_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/benchtail/benchtail/exporter/steps"
)

// shaped returns n points that follow a shape, as on a real machine: with a relative
// noise, and a level that wanders by about as much.
func shaped(random *rand.Rand, n int, noise float64, shape func(i float64) float64) []steps.Point {
	points, wander := level(random, n, 1, noise), 0.0
	for i := range points {
		wander = 0.97*wander + noise/4*random.NormFloat64()
		points[i].Value *= shape(float64(i)) + wander
	}
	return points
}

// rise goes from 0 before the point from to 1 at the point to.
func rise(i, from, to float64) float64 {
	return min(max((i-from+1)/(to-from+1), 0), 1)
}

// hasStep reports whether there is a sudden step near an index, of at least half a
// relative size.
func hasStep(found []steps.Step, index int, size float64) bool {
	return slices.ContainsFunc(found, func(s steps.Step) bool {
		return s.Confirmed && s.Span == 0 && math.Abs(float64(s.Index-index)) <= 2 && s.After/s.Before-1 >= size/2
	})
}

func TestStepsStayInTheRecord(t *testing.T) {
	const trials = 200
	for _, tc := range []struct {
		name        string
		noise, size float64
		shape       func(i float64) float64
		at          []int
		// misses is the most trials that may lose a step to the noise.
		misses int
	}{
		{"sags back", 0.02, 0.12, func(i float64) float64 {
			return 1 + 0.12*rise(i, 12, 12) - 0.12*rise(i, 38, 60)
		}, []int{12}, 2},
		{"sags at once", 0.015, 0.12, func(i float64) float64 {
			return 1 + 0.12*rise(i, 40, 40) - 0.12*rise(i, 41, 90)
		}, []int{40}, 2},
		{"two close together", 0.02, 0.1, func(i float64) float64 {
			return 1 + 0.1*rise(i, 100, 100) + 0.11*rise(i, 110, 110)
		}, []int{100, 110}, 5},
		{"two close together on a slope", 0.02, 0.1, func(i float64) float64 {
			return 1 + 0.1*rise(i, 160, 160) + 0.12*rise(i, 172, 172) + 0.1*rise(i, 130, 200)
		}, []int{160, 172}, 10},
		{"goes on as a drift", 0.01, 0.05, func(i float64) float64 {
			return 1 + 0.05*rise(i, 80, 80) + 0.1*rise(i, 85, 140)
		}, []int{80}, 20},
	} {
		random, misses := rand.New(rand.NewPCG(18, 19)), 0
		for range trials {
			found := steps.Detect(shaped(random, 200, tc.noise, tc.shape))
			if slices.ContainsFunc(tc.at, func(i int) bool { return !hasStep(found, i, tc.size) }) {
				misses++
			}
		}
		if misses > tc.misses {
			t.Errorf("%s: lost a step in %d of %d trials, want at most %d", tc.name, misses, trials, tc.misses)
		}
	}
}
