package triage

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/steps"
)

// edgePoints is the most points next to a boundary that can be an edge.
const edgePoints = 8

// A sample is a point with its value on the timeline's scale.
type sample struct {
	history.Point
	x float64
}

func xOf(samples []sample) []float64 {
	x := make([]float64, len(samples))
	for i, s := range samples {
		x[i] = s.x
	}
	return x
}

// noiseOf returns the standard deviation of samples from one to the next.
func noiseOf(samples []sample) float64 {
	points := make([]steps.Point, len(samples))
	for i, s := range samples {
		points[i].Value = math.Exp(s.x - samples[0].x) // The detector takes logarithms again.
	}
	return steps.Noise(points)
}

// A side is the samples of one level next to a boundary, the nearest first.
type side struct {
	samples []sample
	// level is that of the first n of them, and beyond that of the others.
	level, beyond float64
	n             int
}

func newSide(samples []sample) *side {
	return &side{samples: samples, level: change.Median(xOf(samples)), n: len(samples)}
}

func (t *timeline) sideBefore(samples []sample, sigma float64) *side {
	from := max(len(samples)-levelPoints, 0)
	for _, s := range t.confirmedSteps(samples, sigma) {
		from = max(from, min(s.Index+s.Span, len(samples)-minLevel))
	}
	samples = slices.Clone(samples[from:])
	slices.Reverse(samples)
	return newSide(samples)
}

func (t *timeline) sideAfter(samples []sample, sigma float64) *side {
	if found := t.confirmedSteps(samples, sigma); len(found) > 0 {
		samples = samples[:max(found[0].Index, 1)]
	}
	return newSide(slices.Clone(samples))
}

func (t *timeline) confirmedSteps(samples []sample, sigma float64) []steps.Step {
	// Most sides are flat, which their running sum shows for much less than the detector costs.
	var mean, sum, furthest float64
	for _, s := range samples {
		mean += s.x / float64(len(samples))
	}
	for _, s := range samples {
		sum += s.x - mean
		furthest = max(furthest, math.Abs(sum))
	}
	if furthest < 1.5*sigma*math.Sqrt(float64(len(samples))) {
		return nil
	}
	points := make([]steps.Point, len(samples))
	for i, s := range samples {
		points[i].Value = t.value(s.x)
	}
	return slices.DeleteFunc(steps.Detect(points), func(s steps.Step) bool { return !s.Confirmed })
}

// levelAt returns the level that the ith sample belongs to.
func (s *side) levelAt(i int) float64 {
	if i < s.n {
		return s.level
	}
	return s.beyond
}

func (s *side) moveTo(level float64) {
	for i := range s.samples {
		s.samples[i].x += level - s.level
	}
	s.level, s.beyond = level, s.beyond+level-s.level
}

// withEdge returns the side with the level of the few samples next to the boundary, or
// nil if none lie apart. They are too few for the detector, and may be outliers or
// a commit's step. The side itself then gets the level of the larger group.
func (s *side) withEdge(sigma float64) (edge *side) {
	x, best := xOf(s.samples), sureSigmas
	// Most sides have none. On a long one, the first sample is enough to tell.
	if len(x) > 2*edgePoints && math.Abs(x[0]-s.level) < sigma {
		return nil
	}
	for n := 1; n <= min(edgePoints, len(x)-1); n++ {
		beyond, others := change.Median(x[n:]), float64(len(x)-n)
		apart := max(slices.Min(x[:n])-beyond, beyond-slices.Max(x[:n]))
		if sigmas := apart / sigma / math.Sqrt(1/float64(n)+1/others); sigmas > best {
			best, edge = sigmas, &side{samples: s.samples, level: change.Median(x[:n]), beyond: beyond, n: n}
		}
	}
	if edge != nil && 2*edge.n > len(x) {
		*s, edge = *edge, nil
	} else if edge != nil {
		s.level = edge.beyond
	}
	return edge
}

// weighEdges takes an edge as a side's level if that is much likelier than that it is
// outliers. That depends on how often the series has jumped as far, and on how well
// the shift that results fits those of the suite's other workloads.
func (t *timeline) weighEdges(b *boundary, sigma float64, before, after []sample, peers *peers) {
	edges := [2]*side{b.before.withEdge(sigma), b.after.withEdge(sigma)}
	if edges == [2]*side{} {
		return
	}
	usual, offset := peers.across(t, b), t.offsets[b.base.Environment]
	// The logarithm of the density of Student's t with 3 degrees of freedom.
	fit := func(before, after *side) float64 {
		z := math.Abs(after.level-before.level-offset-usual.median) / math.Hypot(usual.spread, math.Sqrt2*sigma)
		if !usual.known {
			z = min(z, sureSigmas) // No shift is the likeliest, and any other as likely as the next.
		}
		return -2 * math.Log1p(z*z/3)
	}
	jumps := func(samples []sample, size float64) (n float64) {
		for i := 1; i < len(samples); i++ {
			if math.Abs(samples[i].x-samples[i-1].x) >= size/2 {
				n++
			}
		}
		return n
	}
	for i, edge := range edges {
		if edge == nil {
			continue
		}
		with := [2]*side{b.before, b.after}
		with[i] = edge
		size, gain := math.Abs(edge.level-edge.beyond), fit(with[0], with[1])-fit(b.before, b.after)
		// An outlier makes two jumps, and the edge itself one.
		outliers := max(jumps(before, size)+jumps(after, size)-1, 0) / 2
		evidence := gain + float64(edge.n)*math.Log(float64(len(before)+len(after)+1)/(outliers+1))
		if (gain >= 0 || edge.n > 1) && (steps.Step{Evidence: evidence}).StandsOut(usual.tracks) {
			b.before, b.after = with[0], with[1]
		}
	}
}
