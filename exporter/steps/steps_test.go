package steps_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/benchtail/benchtail/exporter/steps"
)

// level returns n points around a value, with a relative noise.
func level(random *rand.Rand, n int, value, noise float64) []steps.Point {
	points := make([]steps.Point, n)
	for i := range points {
		points[i].Value = value * (1 + noise*random.NormFloat64())
	}
	return points
}

func describe(found []steps.Step) string {
	var list []string
	for _, s := range found {
		if s.Confirmed {
			list = append(list, fmt.Sprint(s.Index))
		} else {
			list = append(list, fmt.Sprint(s.Index, "?"))
		}
	}
	return fmt.Sprint(list)
}

func TestDetect(t *testing.T) {
	type segment struct {
		n     int
		value float64
	}
	for _, tc := range []struct {
		name     string
		noise    float64
		segments []segment
		want     string
	}{
		{"empty", 0, nil, "[]"},
		{"quiet", 0.02, []segment{{200, 1}}, "[]"},
		{"constant", 0, []segment{{50, 7}}, "[]"},
		{"all zero", 0, []segment{{50, 0}}, "[]"},
		{"step", 0.01, []segment{{30, 1}, {10, 1.2}}, "[30]"},
		{"small step in a long history", 0.01, []segment{{100, 1}, {100, 1.06}}, "[100]"},
		{"exact counter", 0, []segment{{4, 100}, {3, 101}}, "[4]"},
		{"from zero", 0, []segment{{10, 0}, {5, 2}}, "[10]"},
		{"negative", 0.01, []segment{{20, -5}, {10, -8}}, "[20]"},
		{"first point of a step", 0.01, []segment{{30, 1}, {1, 1.2}}, "[30?]"},
		{"spike", 0.01, []segment{{30, 1}, {1, 2}, {5, 1}}, "[]"},
		{"outlier just before a step", 0.01, []segment{{30, 1}, {1, 1.1}, {10, 0.4}}, "[31]"},
		{"reverted", 0.01, []segment{{30, 1}, {4, 1.3}, {20, 1}}, "[30 34]"},
		{"outlier beyond the new level", 0.01, []segment{{30, 1}, {1, 2}, {10, 1.2}}, "[31]"},
		{"outlier two before a step", 0.01, []segment{{30, 1}, {1, 2}, {1, 1}, {10, 1.2}}, "[32]"},
		{"outlier just after a step", 0.01, []segment{{30, 1}, {1, 1.2}, {1, 2}, {10, 1.2}}, "[30]"},
		{"second point of a step", 0.01, []segment{{60, 1}, {2, 1.2}}, "[60?]"},
		{"reverted after two points", 0.01, []segment{{60, 1}, {2, 1.3}, {20, 1}}, "[60 62]"},
		{"two points among other spikes", 0.01, []segment{{30, 1}, {1, 1.3}, {30, 1}, {2, 1.3}, {20, 1}}, "[]"},
		{"stairs", 0.01, []segment{{20, 1}, {5, 1.2}, {5, 1.4}, {5, 1.6}}, "[20 25 30]"},
		{"to zero", 0.01, []segment{{20, 3}, {5, 0}}, "[20]"},
		{"through zero", 0.01, []segment{{20, -3}, {5, 3}}, "[20]"},
		{"too small to matter", 0, []segment{{30, 1}, {30, 1.001}}, "[]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			var points []steps.Point
			for _, p := range tc.segments {
				points = append(points, level(random, p.n, p.value, tc.noise)...)
			}
			if got := describe(steps.Detect(points)); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestLevelsAreThoseOfTheSeriesInAnyUnit(t *testing.T) {
	for _, unit := range []float64{1e-300, 1e-9, 1, 1e300} {
		random := rand.New(rand.NewPCG(3, 4))
		found := steps.Detect(slices.Concat(level(random, 40, 10*unit, 0.01), level(random, 40, 12*unit, 0.01)))
		if len(found) != 1 || math.Abs(found[0].Before/unit-10) > 0.1 || math.Abs(found[0].After/unit-12) > 0.1 {
			t.Errorf("unit %g: got %+v, want one step from 10 to 12", unit, found)
		}
	}
}

func TestWideRepetitionsOutweighAShortLuckyHistory(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	points := slices.Concat(level(random, 5, 1, 0.001), level(random, 5, 1.04, 0.001))
	if got := describe(steps.Detect(points)); got != "[5]" {
		t.Fatalf("without spreads: got %s, want [5]", got)
	}
	for i := range points {
		points[i].Spread = 0.1
	}
	if got := describe(steps.Detect(points)); got != "[]" {
		t.Errorf("with spreads of 10%%: got %s, want none", got)
	}
}

func TestAShortHistoryOpensOnTheThirdPoint(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for quiet := 6; quiet <= 10; quiet++ {
		for _, noise := range []float64{0, 0.005, 0.01, 0.015} {
			for range 20 {
				points := slices.Concat(level(random, quiet, 0.7, noise), level(random, 3, 0.84, noise))
				if got, want := describe(steps.Detect(points)), fmt.Sprint([]int{quiet}); got != want {
					t.Fatalf("%v: got %s, want %s", points, got, want)
				}
			}
		}
	}
}

func TestADriftIsOneStep(t *testing.T) {
	for _, noise := range []float64{0, 0.005, 0.01} {
		points := level(rand.New(rand.NewPCG(9, 10)), 300, 1, noise)
		for i := range points {
			points[i].Value *= 1 + 0.001*float64(min(max(i-99, 0), 100))
		}
		found := steps.Detect(points)
		if len(found) != 1 || found[0].Index < 95 || found[0].Span < 75 || math.Abs(found[0].After/found[0].Before-1.1) > 0.01 {
			t.Errorf("noise %g: got %+v, want a drift of 10%% from 100 to 200", noise, found)
		}
		if opened := replay(points, 1); len(opened) != 1 {
			t.Errorf("noise %g: opened %+v, want one step", noise, opened)
		}

		for i := range 3 {
			points[297+i].Value *= 1.1
		}
		if found := steps.Detect(points); len(found) != 2 || found[1].Index != 297 || !found[1].Confirmed {
			t.Errorf("noise %g: got %+v, want the drift and a step at 297", noise, found)
		}
	}
}

func TestSame(t *testing.T) {
	step := steps.Step{Index: 50, Before: 10, After: 12}
	for _, tc := range []struct {
		name  string
		other steps.Step
		want  bool
	}{
		{"shifted", steps.Step{Index: 53, Before: 10.1, After: 11.8}, true},
		{"far away", steps.Step{Index: 70, Before: 10, After: 12}, false},
		{"its revert", steps.Step{Index: 53, Before: 12, After: 10}, false},
		{"the next stair", steps.Step{Index: 53, Before: 12, After: 14}, false},
		{"a drift over it", steps.Step{Index: 20, Span: 80, Before: 9, After: 15}, true},
	} {
		if step.Same(tc.other) != tc.want || tc.other.Same(step) != tc.want {
			t.Errorf("%s: want %t both ways", tc.name, tc.want)
		}
	}
}

func TestOneTickOfATimerPagesNoOne(t *testing.T) {
	for _, tc := range []struct {
		name  string
		tick  float64
		start []float64
		rest  float64
		want  bool
	}{
		{"flickering timer", 1e-5, []float64{1, 2, 1, 1, 2, 1}, 2, false},
		{"difference of timers", 1e-5, []float64{0}, 1, false},
		{"several ticks", 1e-5, []float64{1, 2, 1, 1, 2, 1}, 5, true},
		{"count", 1, []float64{0}, 1, true},
	} {
		var points []steps.Point
		for _, ticks := range slices.Concat(tc.start, slices.Repeat(tc.start[:1], 40), slices.Repeat([]float64{tc.rest}, 40)) {
			points = append(points, steps.Point{Value: ticks * tc.tick})
		}
		if found := steps.Detect(points); len(found) != 1 || found[0].StandsOut(1) != tc.want {
			t.Errorf("%s: got %+v, want one step and StandsOut %t", tc.name, found, tc.want)
		}
	}
}

func TestNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for _, tc := range []struct {
		name   string
		points []steps.Point
		want   float64
	}{
		{"empty", nil, 0},
		{"exact", level(random, 20, 5, 0), 0},
		{"zeros", level(random, 20, 0, 0), 0},
		{"across a step", slices.Concat(level(random, 200, 1, 0.02), level(random, 200, 3, 0.02)), 0.02},
		{"negative", level(random, 400, -7, 0.05), 0.05},
	} {
		if got := steps.Noise(tc.points); math.Abs(got-tc.want) > tc.want/5 {
			t.Errorf("%s: got %g, want about %g", tc.name, got, tc.want)
		}
	}
}

func FuzzDetect(f *testing.F) {
	f.Add([]byte("aaaaaaaaaazzzaaaabcdefghijklmnopqrstuvwxyzzzz"), 1.0)
	f.Add([]byte("\x80\x80\x80\x80\x80\x80\x7f\x7f\x7f\x00\x00\x00"), 1e306)
	f.Fuzz(func(t *testing.T, values []byte, unit float64) {
		if !(math.Abs(unit) <= 1e306) {
			t.Skip("values must be finite")
		}
		points := make([]steps.Point, len(values))
		for i, v := range values {
			points[i].Value = float64(int8(v)) * unit
		}
		last := 0
		for _, s := range steps.Detect(points) {
			placed := s.Index > last && s.Span >= 0 && s.Index+s.Span <= len(points)
			weighed := s.Evidence >= 0 && !math.IsInf(s.Evidence, 0) && s.Confidence >= 0 && s.Confidence <= 1
			if !placed || !weighed || !s.Same(s) {
				t.Fatalf("got %+v after a step at %d", s, last)
			}
			last = s.Index
		}
	})
}
