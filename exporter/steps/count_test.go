package steps_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/benchtail/benchtail/exporter/steps"
)

func flat(n int, value float64) []steps.Point {
	return slices.Repeat([]steps.Point{{Value: value}}, n)
}

func TestAFlatCountOpensOnItsFirstChange(t *testing.T) {
	for _, tc := range []struct {
		name          string
		history       []steps.Point
		before, after float64
	}{
		{"allocations", flat(8, 3), 3, 4},
		{"from zero", flat(8, 0), 0, 1},
		{"improvement", flat(300, 200), 200, 199},
		{"after an earlier step", slices.Concat(flat(20, 2), flat(8, 3)), 3, 4},
		{"long after a reverted commit", slices.Concat(flat(20, 3), flat(1, 4), flat(130, 3)), 3, 4},
	} {
		// The step must stay as it is while the usual tests catch up.
		for n := 1; n <= 5; n++ {
			found := steps.Detect(slices.Concat(tc.history, flat(n, tc.after)))
			if !slices.ContainsFunc(found, func(s steps.Step) bool {
				return s.Index == len(tc.history) && s.Confirmed && s.StandsOut(100_000) && s.Before == tc.before && s.After == tc.after
			}) {
				t.Errorf("%s, point %d: got %+v, want a step that stands out", tc.name, n, found)
			}
		}
	}
}

func TestOnlyAnExactCountOpensAtOnce(t *testing.T) {
	var busy []steps.Point
	for i := range 40 {
		busy = append(busy, steps.Point{Value: float64(1000 + 10*i)})
	}
	for name, points := range map[string][]steps.Point{
		"briefly flat":       slices.Concat(flat(7, 3), flat(1, 4)),
		"fractions":          slices.Concat(flat(30, 3.5), flat(1, 4.5)),
		"repetitions differ": slices.Concat(flat(30, 3), []steps.Point{{Value: 4, Spread: 0.1}}),
		"too small":          slices.Concat(flat(30, 1000), flat(1, 1001)),
		"comes back":         slices.Concat(flat(30, 3), flat(1, 4), flat(1, 3)),
		"has bounced":        slices.Concat(flat(5, 3), flat(1, 4), flat(30, 3), flat(1, 4)),
		"flickered long ago": slices.Concat(flat(5, 3), flat(1, 4), flat(5, 3), flat(2, 4), flat(200, 3), flat(1, 4)),
		"usually moves":      slices.Concat(busy, flat(10, 1400), flat(1, 1410)),
	} {
		if found := steps.Detect(points); slices.ContainsFunc(found, func(s steps.Step) bool { return s.Confirmed && s.Index >= len(points)-2 }) {
			t.Errorf("%s: got %+v, want nothing confirmed yet", name, found)
		}
	}
}

func TestACountThatChangesAgainKeepsItsFirstCommit(t *testing.T) {
	if got := describe(steps.Detect(slices.Concat(flat(20, 3), flat(1, 4), flat(5, 6), flat(20, 3)))); got != "[20 26]" {
		t.Errorf("got %s, want [20 26]", got)
	}
}

// walk returns n points of a count that moves by a share of itself at each.
func walk(n int, move func(i int) float64) []steps.Point {
	points, size := make([]steps.Point, n), 5e6
	for i := range points {
		size *= 1 + move(i)
		points[i].Value = math.Round(size)
	}
	return points
}

// usualMoves returns the moves of several kinds of walk, of about 0.3% each.
func usualMoves(random *rand.Rand) map[string]func(int) float64 {
	return map[string]func(int) float64{
		"wanders":     func(int) float64 { return 0.003 * random.NormFloat64() },
		"grows":       func(int) float64 { return 0.006 * random.Float64() },
		"often rests": func(int) float64 { return 0.003 * (random.NormFloat64() + 0.3) * float64(min(random.IntN(3), 1)) },
	}
}

var walks = []string{"wanders", "grows", "often rests"}

func TestAWalkSeldomPages(t *testing.T) {
	const trials, allowed = 8, 2
	moves := usualMoves(rand.New(rand.NewPCG(20, 21)))
	for _, name := range walks {
		pages := 0
		for range trials {
			for _, s := range replay(walk(suiteCommits/2, moves[name]), 100) {
				if s.paged > 0 {
					pages++
				}
			}
		}
		if pages > allowed {
			t.Errorf("%s: %d walks paged %d times, want at most %d", name, trials, pages, allowed)
		}
	}
}

func TestAJumpInAWalkPages(t *testing.T) {
	const at, jump = 100, 0.05
	moves := usualMoves(rand.New(rand.NewPCG(22, 23)))
	for _, name := range walks {
		points := walk(2*at, moves[name])
		points[at/2].Value = math.Round(points[at/2].Value * (1 + jump))
		for i := at; i < len(points); i++ {
			points[i].Value = math.Round(points[i].Value * (1 + jump))
		}
		for _, n := range []int{1, 3, at} {
			found := slices.DeleteFunc(steps.Detect(points[:at+n]), func(s steps.Step) bool { return !s.StandsOut(suiteTracks) })
			if len(found) != 1 || found[0].Index != at || found[0].Confirmed != (n > 1) || math.Abs(found[0].After/found[0].Before-1-jump) > jump/3 {
				t.Errorf("%s, point %d: got %+v, want the jump at %d, and not the spike before it", name, n, found, at)
			}
		}
	}
}

func TestAWalkThatStartsToGrowPages(t *testing.T) {
	random := rand.New(rand.NewPCG(24, 25))
	found := steps.Detect(walk(200, func(i int) float64 { return 0.001*random.NormFloat64() + 0.002*rise(float64(i), 150, 150) }))
	if !slices.ContainsFunc(found, func(s steps.Step) bool { return s.Span > 0 && s.StandsOut(suiteTracks) }) {
		t.Errorf("got %+v, want a drift that stands out", found)
	}
}
