package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/steps"
)

const (
	// HistoryRuns is the most earlier runs that are of use.
	HistoryRuns = 60
	// spikeSigmas is how far out a run must be not to count towards the noise.
	spikeSigmas = 6
	// jumpSigmas is how far two runs in a row must move to begin a level.
	jumpSigmas = 5
	stairRuns  = 3
)

// A past is what a track's history says, on the scale of a test.
type past struct {
	// scatter is around the levels between its steps.
	scatter
	last      level
	residuals []residual
}

// A residual is how far a run lies from the others of its level.
type residual struct {
	run int64
	// size is scaled to have the variance of one run.
	size float64
	// others is the scatter of the history without it.
	others scatter
}

func newPast(history []Point, scale func(float64) float64) past {
	if len(history) == 0 {
		return past{}
	}
	points, x := make([]steps.Point, len(history)), make([]float64, len(history))
	for i, p := range history {
		points[i].Value, x[i] = p.Value, scale(p.Value)
	}
	var (
		p             past
		from, lastOne int
	)
	for _, to := range boundaries(points, x) {
		p.last, lastOne = levelOf(x[from:to]), len(p.residuals)
		p.scatter = p.plus(p.last.scatter)
		for i := from; i < to && p.last.n > 1; i++ {
			p.residuals = append(p.residuals, residual{run: history[i].Run, size: (x[i] - p.last.mean) * math.Sqrt(p.last.n/(p.last.n-1))})
		}
		from = to
	}

	worst := 0
	for i := range p.residuals {
		r := &p.residuals[i]
		if r.others = p.plus(scatter{-r.size * r.size, -1}); math.Abs(r.size) > math.Abs(p.residuals[worst].size) {
			worst = i
		}
	}
	// One bad commit, soon reverted, must not blind its track for months.
	if p.freedom > 2*leastRunFreedom {
		if r := p.residuals[worst]; r.size*r.size > spikeSigmas*spikeSigmas*r.others.variance() {
			if p.scatter = r.others; worst >= lastOne {
				p.last.mean -= r.size / math.Sqrt(p.last.n*(p.last.n-1))
				p.last.n--
			}
		}
	}
	return p
}

// boundaries returns where each level of a history ends. X is points on a test's scale.
func boundaries(points []steps.Point, x []float64) []int {
	ends := []int{len(x)}
	for _, step := range steps.Detect(points) {
		// A drift is taken as stairs.
		for i := step.Index; i <= step.Index+step.Span && i < len(x); i += stairRuns {
			ends = append(ends, i)
		}
	}
	// The detector passes over levels that are too short to prove, which are no noise either.
	noise := steps.Noise(points)
	if slices.ContainsFunc(points, func(p steps.Point) bool { return p.Value <= 0 }) {
		noise = math.Sqrt(levelOf(x).variance()) // A relative noise says nothing around 0.
	}
	jump := jumpSigmas * noise
	for i := 1; i < len(x)-1; i++ {
		low, high := min(x[max(i-2, 0)], x[i-1]), max(x[max(i-2, 0)], x[i-1])
		if min(x[i], x[i+1])-high > jump || low-max(x[i], x[i+1]) > jump {
			ends = append(ends, i)
		}
	}
	slices.Sort(ends)
	return slices.DeleteFunc(slices.Compact(ends), func(i int) bool { return i == 0 })
}
