package change

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/steps"
)

func TestNoiseLeavesOutStepsAndOneOutlier(t *testing.T) {
	r, points := rand.New(rand.NewPCG(1, 1)), make([]steps.Point, NoiseRuns)
	for i := range points {
		points[i].Value = float64(1+i/30) * (1 + 0.01*r.NormFloat64())
	}
	points[10].Value *= 3
	noise := EstimateNoise(points, steps.Detect(points), NewScale(1))
	if sigma := math.Sqrt(noise.Variance()); sigma < 0.008 || sigma > 0.012 || math.Abs(noise.Last.Mean-math.Ln2) > 0.01 {
		t.Errorf("got a noise of %v around %v", sigma, math.Exp(noise.Last.Mean))
	}
	// The same change counts alone, and not as one of thousands.
	if !Significant(1, 1.05, noise.SumOfSquares, 1) || Significant(1, 1.05, noise.SumOfSquares, 5000) {
		t.Error("the number of tests has no say")
	}
}

func TestExplainNamesTheDeepestPhaseAndEndsInACycle(t *testing.T) {
	got := Explain("total", 10, []Phase{
		{Name: "a", Parent: "total", After: 7}, {Name: "a/x", Parent: "a", After: 6}, {Name: "b", Parent: "total", After: 2},
		{Name: "c", Parent: "total", After: 1}, {Name: "b", Parent: "b", After: 1},
	})
	want := []Phase{{Name: "a/x", Parent: "a", After: 6, Share: 0.6}, {Name: "b", Parent: "total", After: 2, Share: 0.2}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
