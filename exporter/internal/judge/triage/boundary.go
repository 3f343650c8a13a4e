package triage

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/steps"
)

const (
	// levelPoints is the most that are compared on either side of a boundary, and
	// contextPoints how many before it show where their level began.
	levelPoints, contextPoints = 30, 60
	// Up to edgePoints next to a boundary are an edge if they lie edgeSigmas
	// standard errors from the points beyond them.
	edgePoints, edgeSigmas = 8, 4.5
	// A shift of under shiftSigmas standard errors is no step.
	shiftSigmas = 3
	// minSigma stands in for the noise of an exact count.
	minSigma = 1e-4
)

// A boundary is where a series passes to an environment that it has not had before.
// The difference in level there is the environment's, and is no commit's step.
type boundary struct {
	// first is the environment's first point, and base the one that it is held
	// against: of the same commit if both measured it, and else the one before.
	base, first   history.Point
	before, after *side
	// shift is how far the level moves there, if that is more than noise, and stdErr how well that is known.
	shift, stdErr float64
	// shared counts the commits that both measured.
	shared int
	// earlierFork reports that a branch begins here, and that its shift may only mean
	// that it was cut earlier than is guessed.
	earlierFork bool
}

// A side is the points of one level next to a boundary, the nearest first.
type side struct {
	at []history.Point
	x  []float64 // on the timeline's scale
	// level is that of the first n of them, and beyond that of the others.
	level, beyond float64
	n             int
}

// findBoundaries sets the offsets, each from those before it.
func (t *timeline) findBoundaries(peers *peers) {
	seen := make([]bool, t.Environments)
	for i, p := range t.at {
		if !seen[p.Environment] && i > 0 {
			b := t.newBoundary(i, peers)
			base, first := peers.ledger.Track(b.base.Track), peers.ledger.Track(b.first.Track)
			b.earlierFork = t.Branch.ForkGuessed && base.Branch != first.Branch && t.withinInheritedLevels(i, b)
			moved := base.Workload != first.Workload || peers.view.EnvironmentOf(base) != peers.view.EnvironmentOf(first)
			// Even a shift that is only noise is taken out. If only the large ones were,
			// their errors would add up to steps.
			if t.offsets[p.Environment] = t.offsets[b.base.Environment]; moved || b.earlierFork {
				t.offsets[p.Environment] += b.shift
			}
			if math.Abs(b.shift) <= shiftSigmas*b.stdErr || !moved {
				b.shift = 0
			}
			t.boundaries = append(t.boundaries, b)
		}
		seen[p.Environment] = true
	}
}

func (t *timeline) x(p history.Point) float64 { return t.scale.To(p.Value) - t.offsets[p.Environment] }

// newBoundary takes the index of an environment's first point.
func (t *timeline) newBoundary(i int, peers *peers) *boundary {
	b := &boundary{base: t.at[i-1], first: t.at[i]}
	before, after := slices.Clone(t.at[max(i-contextPoints, 0):i]), []history.Point(nil)
	var paired []float64 // the differences on commits that both measured
	// The new environment is followed until it misses a commit.
	for ; i < len(t.at) && len(after) < levelPoints; i++ {
		p, shared := t.at[i], i+1 < len(t.at) && t.at[i+1].Rank == t.at[i].Rank
		if p.Environment < b.first.Environment && shared {
			before = append(before, p)
			continue
		}
		if p.Environment != b.first.Environment {
			break
		}
		if after = append(after, p); before[len(before)-1].Rank == p.Rank {
			paired = append(paired, t.x(p)-t.x(before[len(before)-1]))
		}
	}

	sigma := max(t.sigma(before), minSigma)
	if len(after) >= 2*minLevel || len(before) < minLevel {
		sigma = max(sigma, t.sigma(after))
	}
	b.before, b.after, b.shared = t.sideBefore(before), t.sideAfter(after), len(paired)
	offset := t.offsets[b.base.Environment]
	t.weighEdges(b, sigma, before, after, peers)
	b.stdErr = sigma * math.Sqrt(1/float64(b.before.n)+1/float64(b.after.n))

	// Commits that both measured settle it, whatever steps lie among them.
	if len(paired) >= minLevel {
		direct, stdErr := median(paired), sigma*math.Sqrt(2/float64(len(paired)))
		if math.Abs(b.after.level-b.before.level-direct) > edgeSigmas*stdErr {
			b.after.moveTo(b.before.level + direct)
			b.stdErr = stdErr
		}
	}
	if b.shift = b.after.level - b.before.level - offset; math.Abs(b.shift) < 1e-11 {
		b.shift = 0 // An exact count must not pick up a rounding error.
	}
	return b
}

// sigma returns the noise of points on the timeline's scale.
func (t *timeline) sigma(at []history.Point) float64 {
	points := make([]steps.Point, len(at))
	for i, p := range at {
		points[i].Value = math.Exp(t.x(p) - t.x(at[0])) // The detector takes logarithms again.
	}
	return steps.Noise(points)
}

func (t *timeline) confirmedSteps(at []history.Point) []steps.Step {
	points := make([]steps.Point, len(at))
	for i, p := range at {
		points[i].Value = t.adjusted(p.Value, p.Environment)
	}
	return slices.DeleteFunc(steps.Detect(points), func(s steps.Step) bool { return !s.Confirmed })
}

func (t *timeline) sideBefore(at []history.Point) *side {
	from := max(len(at)-levelPoints, 0)
	for _, s := range t.confirmedSteps(at) {
		from = max(from, min(s.Index+s.Span, len(at)-minLevel))
	}
	at = slices.Clone(at[from:])
	slices.Reverse(at)
	return t.newSide(at)
}

func (t *timeline) sideAfter(at []history.Point) *side {
	if found := t.confirmedSteps(at); len(found) > 0 {
		at = at[:max(found[0].Index, 1)]
	}
	return t.newSide(at)
}

func (t *timeline) newSide(at []history.Point) *side {
	s := &side{at: at, n: len(at)}
	for _, p := range at {
		s.x = append(s.x, t.x(p))
	}
	s.level = median(s.x)
	return s
}

func (s *side) moveTo(level float64) {
	for i := range s.x {
		s.x[i] += level - s.level
	}
	s.level, s.beyond = level, s.beyond+level-s.level
}

// withEdge returns the side with the level of the few points next to the boundary, or
// nil if none stand apart. They are too few for the detector, and may be outliers or
// a commit's step. The side itself then gets the level of the larger group.
func (s *side) withEdge(sigma float64) (edge *side) {
	best := edgeSigmas
	for n := 1; n <= min(edgePoints, len(s.x)-1); n++ {
		beyond, others := median(s.x[n:]), float64(len(s.x)-n)
		apart := max(slices.Min(s.x[:n])-beyond, beyond-slices.Max(s.x[:n]))
		if sigmas := apart / sigma / math.Sqrt(1/float64(n)+1/others); sigmas > best {
			best, edge = sigmas, &side{at: s.at, x: s.x, level: median(s.x[:n]), beyond: beyond, n: n}
		}
	}
	if edge != nil && 2*edge.n > len(s.x) {
		*s, edge = *edge, nil
	} else if edge != nil {
		s.level = edge.beyond
	}
	return edge
}

// weighEdges takes an edge as a side's level if that is much likelier than that it is
// outliers. That depends on how often the series has jumped as far, and on how well
// the shift that results fits those of the suite's other workloads.
func (t *timeline) weighEdges(b *boundary, sigma float64, before, after []history.Point, peers *peers) {
	edges := [2]*side{b.before.withEdge(sigma), b.after.withEdge(sigma)}
	if edges == [2]*side{} {
		return
	}
	usual, offset := peers.shift(t, b), t.offsets[b.base.Environment]
	// The logarithm of the density of Student's t with 3 degrees of freedom.
	fit := func(before, after *side) float64 {
		z := (after.level - before.level - offset - usual.median) / math.Hypot(usual.spread, math.Sqrt2*sigma)
		return -2 * math.Log1p(z*z/3)
	}
	jumps := func(at []history.Point, size float64) (n float64) {
		for i := 1; i < len(at); i++ {
			if math.Abs(t.x(at[i])-t.x(at[i-1])) >= size/2 {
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
		if (gain > 0 || edge.n > 1) && (steps.Step{Evidence: evidence}).StandsOut(usual.tracks) {
			b.before, b.after = with[0], with[1]
		}
	}
}

// withinInheritedLevels reports whether the level after a boundary at an index lies
// among those before it. Beyond them, no earlier fork would explain it.
func (t *timeline) withinInheritedLevels(i int, b *boundary) bool {
	// Those of other environments count as they were measured: the branch may still use one.
	low, high := math.Inf(1), math.Inf(-1)
	for from := 0; from < i; from += minLevel {
		var x []float64
		for _, p := range t.at[from:min(from+minLevel, i)] {
			x = append(x, t.scale.To(p.Value))
		}
		low, high = min(low, median(x)), max(high, median(x))
	}
	margin := edgeSigmas * b.stdErr
	return low-margin <= b.after.level && b.after.level <= high+margin
}

// median leaves x as it is.
func median(x []float64) float64 {
	points := make([]steps.Point, len(x))
	for i, v := range x {
		points[i].Value = v
	}
	return steps.Level(points)
}
