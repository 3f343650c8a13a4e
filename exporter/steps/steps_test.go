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
	type piece struct {
		n     int
		value float64
	}
	for _, tc := range []struct {
		name   string
		noise  float64
		pieces []piece
		want   string
	}{
		{"empty", 0, nil, "[]"},
		{"quiet", 0.02, []piece{{200, 1}}, "[]"},
		{"constant", 0, []piece{{50, 7}}, "[]"},
		{"all zero", 0, []piece{{50, 0}}, "[]"},
		{"step", 0.01, []piece{{30, 1}, {10, 1.2}}, "[30]"},
		{"small step in a long history", 0.01, []piece{{100, 1}, {100, 1.06}}, "[100]"},
		{"exact counter", 0, []piece{{4, 100}, {3, 101}}, "[4]"},
		{"from zero", 0, []piece{{10, 0}, {5, 2}}, "[10]"},
		{"negative", 0.01, []piece{{20, -5}, {10, -8}}, "[20]"},
		{"first point of a step", 0.01, []piece{{30, 1}, {1, 1.2}}, "[30?]"},
		{"spike", 0.01, []piece{{30, 1}, {1, 2}, {5, 1}}, "[]"},
		{"outlier just before a step", 0.01, []piece{{30, 1}, {1, 1.1}, {10, 0.4}}, "[31]"},
		{"reverted", 0.01, []piece{{30, 1}, {4, 1.3}, {20, 1}}, "[30 34]"},
		{"too small to matter", 0, []piece{{30, 1}, {30, 1.001}}, "[]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			var points []steps.Point
			for _, p := range tc.pieces {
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
	points := slices.Concat(level(random, 4, 1, 0.001), level(random, 4, 1.04, 0.001))
	if got := describe(steps.Detect(points)); got != "[4]" {
		t.Fatalf("without spreads: got %s, want [4]", got)
	}
	for i := range points {
		points[i].Spread = 0.1
	}
	if got := describe(steps.Detect(points)); got != "[]" {
		t.Errorf("with spreads of 10%%: got %s, want none", got)
	}
}
