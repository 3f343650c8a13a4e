package change

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/steps"
)

const (
	// NoiseRuns is how many of a track's last results its noise is estimated from.
	NoiseRuns = 60
	// EnoughDF is the degrees of freedom from which runs show the noise better than repetitions do.
	EnoughDF = 4
	// SpikeSigmas is how far out a run must be not to count towards the noise.
	SpikeSigmas = 6
	// jumpSigmas is how far two runs in a row must move to begin a level.
	jumpSigmas = 5
	// stairRuns is the length of the levels that a drift is cut into.
	stairRuns = 3
)

// Noise is how much a track varies from run to run, around the levels between its steps.
type Noise struct {
	SumOfSquares
	// Last is the newest of those levels.
	Last      Level
	Residuals []Residual
}

// A Residual is how far a result lies from the others of its level.
type Residual struct {
	// Index is that of the result.
	Index int
	// Size is scaled to have the variance of one run.
	Size float64
	// Others is the sum of squares of the history without it.
	Others SumOfSquares
}

// EstimateNoise returns the noise of points on a scale, given the steps that the detector finds in them.
func EstimateNoise(points []steps.Point, found []steps.Step, scale Scale) Noise {
	if len(points) == 0 {
		return Noise{}
	}
	x := make([]float64, len(points))
	for i, p := range points {
		x[i] = scale.To(p.Value)
	}
	var (
		n                = Noise{Residuals: make([]Residual, 0, len(x))}
		from, lastBegins int
	)
	for _, to := range levelEnds(points, found, x) {
		n.Last, lastBegins = LevelOf(x[from:to]), len(n.Residuals)
		n.SumOfSquares = n.Plus(n.Last.SumOfSquares)
		for i := from; i < to && n.Last.N > 1; i++ {
			n.Residuals = append(n.Residuals, Residual{Index: i, Size: (x[i] - n.Last.Mean) * math.Sqrt(n.Last.N/(n.Last.N-1))})
		}
		from = to
	}

	worst := 0
	for i := range n.Residuals {
		r := &n.Residuals[i]
		if r.Others = n.Plus(SumOfSquares{-r.Size * r.Size, -1}); math.Abs(r.Size) > math.Abs(n.Residuals[worst].Size) {
			worst = i
		}
	}
	// One bad commit, soon reverted, must not hide changes in its track for months.
	if n.DF > 2*EnoughDF {
		if r := n.Residuals[worst]; r.Size*r.Size > SpikeSigmas*SpikeSigmas*r.Others.Variance() {
			if n.SumOfSquares = r.Others; worst >= lastBegins {
				n.Last.Mean -= r.Size / math.Sqrt(n.Last.N*(n.Last.N-1))
				n.Last.N--
			}
		}
	}
	return n
}

// levelEnds returns where each level of points ends. X is the points on their scale.
func levelEnds(points []steps.Point, found []steps.Step, x []float64) []int {
	ends := []int{len(x)}
	for _, step := range found {
		for i := step.Index; i <= step.Index+step.Span && i < len(x); i += stairRuns {
			ends = append(ends, i)
		}
	}
	// The detector passes over levels that are too short to prove, which are no noise either.
	sigma := steps.Noise(points)
	if slices.ContainsFunc(points, func(p steps.Point) bool { return p.Value <= 0 }) {
		sigma = math.Sqrt(LevelOf(x).Variance()) // A relative noise says nothing around 0.
	}
	jump := jumpSigmas * sigma
	for i := 1; i < len(x)-1; i++ {
		low, high := min(x[max(i-2, 0)], x[i-1]), max(x[max(i-2, 0)], x[i-1])
		if min(x[i], x[i+1])-high > jump || low-max(x[i], x[i+1]) > jump {
			ends = append(ends, i)
		}
	}
	slices.Sort(ends)
	return slices.DeleteFunc(slices.Compact(ends), func(i int) bool { return i <= 0 })
}
