package triage

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/steps"
)

const (
	// levelPoints is the most that are compared on either side of a boundary, and
	// contextPoints how many before it show where their level began.
	levelPoints, contextPoints = 30, 60
	// A shift of under shiftSigmas standard errors is no step of the environment.
	shiftSigmas = 3
	// sureSigmas is how many standard errors rule out chance among thousands of series.
	sureSigmas = 4.5
	// minSigma is taken as the noise of an exact count.
	minSigma = 1e-4
	// It takes ownNoisePoints in a new environment for a series to show its own noise there.
	ownNoisePoints = 20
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
	// noiseRatio is the noise after it over that before.
	noiseRatio float64
	// shared counts the commits that both measured.
	shared int
	// earlierFork reports that a branch begins here, and that its shift may only mean
	// that it was cut earlier than is guessed.
	earlierFork bool
}

// findBoundaries sets the offsets, each from those before it.
func (t *timeline) findBoundaries(peers *peers) {
	samples := make([]sample, len(t.at))
	for i, p := range t.at {
		samples[i] = sample{p, t.scale.To(p.Value) - t.machineOffsets[p.Machine]}
	}
	for i, p := range t.at {
		if p.Environment == t.at[0].Environment || t.stdErrs[p.Environment] > 0 {
			continue
		}
		b := t.newBoundary(samples, i, peers)
		base, first := peers.ledger.Track(b.base.Track), peers.ledger.Track(b.first.Track)
		b.earlierFork = t.Branch.ForkGuessed && base.Branch != first.Branch && t.withinEarlierLevels(b, samples[:i], peers)
		moved := base.Workload != first.Workload || peers.view.EnvironmentOf(base) != peers.view.EnvironmentOf(first)
		// Even a shift that is only noise is taken out. If only the large ones were,
		// their errors would add up to steps.
		if t.offsets[p.Environment] = t.offsets[b.base.Environment]; moved || b.earlierFork {
			t.offsets[p.Environment] += b.shift
		}
		if math.Abs(b.shift) <= shiftSigmas*b.stdErr || !moved {
			b.shift = 0
		}
		if t.boundaries, t.stdErrs[p.Environment] = append(t.boundaries, b), b.stdErr; b.changesNoise() {
			t.stdErrs[p.Environment] *= min(b.noiseRatio, 1) // A quieter part is judged on its own.
		}
	}
}

// newBoundary takes the index of an environment's first sample.
func (t *timeline) newBoundary(samples []sample, i int, peers *peers) *boundary {
	b := &boundary{base: samples[i-1].Point, first: samples[i].Point}
	before, after, paired := t.around(samples, i)
	sigma := max(noiseOf(before), minSigma)
	if len(before) < minLevel {
		sigma = max(sigma, noiseOf(after))
	}
	if b.noiseRatio = max(noiseOf(after), minSigma) / sigma; len(after) < ownNoisePoints {
		b.noiseRatio = peers.across(t, b).noiseRatio
	}
	sigma *= max(b.noiseRatio, 1)

	b.before, b.after, b.shared = t.sideBefore(before, sigma), t.sideAfter(after, sigma), len(paired)
	t.weighEdges(b, sigma, before, after, peers)
	// A median has a quarter more error than a mean.
	b.stdErr = 1.25 * sigma * math.Sqrt(1/float64(b.before.n)+1/float64(b.after.n))

	// Commits that both measured settle it, whatever steps lie among them.
	if len(paired) >= minLevel {
		direct, stdErr := change.Median(paired), sigma*math.Sqrt(2/float64(len(paired)))
		if math.Abs(b.after.level-b.before.level-direct) > sureSigmas*stdErr {
			b.after.moveTo(b.before.level + direct)
			b.stdErr = stdErr
		}
	}
	if b.shift = b.after.level - b.before.level - t.offsets[b.base.Environment]; math.Abs(b.shift) < 1e-11 {
		b.shift = 0 // An exact count must not pick up a rounding error.
	}
	return b
}

// around returns the samples before an environment's first, without their offsets, and
// its own until it misses a commit. Paired are their differences where both have a commit.
func (t *timeline) around(samples []sample, i int) (before, after []sample, paired []float64) {
	environment := samples[i].Environment
	add := func(s sample) {
		s.x -= t.offsets[s.Environment]
		before = append(before, s)
	}
	before = make([]sample, 0, contextPoints)
	for _, s := range samples[max(i-contextPoints, 0):i] {
		add(s)
	}
	for ; i < len(samples) && len(after) < levelPoints; i++ {
		s := samples[i]
		if s.Environment < environment && i+1 < len(samples) && samples[i+1].Rank == s.Rank {
			add(s)
			continue
		}
		if s.Environment != environment {
			break
		}
		if after = append(after, s); before[len(before)-1].Rank == s.Rank {
			paired = append(paired, s.x-before[len(before)-1].x)
		}
	}
	return before, after, paired
}

// withinEarlierLevels reports whether the level after a boundary lies among those that
// were measured before it. Beyond them, no earlier fork would explain it.
func (t *timeline) withinEarlierLevels(b *boundary, earlier []sample, peers *peers) bool {
	within := func(x []float64) bool {
		low, high := math.Inf(1), math.Inf(-1)
		for few := range slices.Chunk(x, minLevel) {
			low, high = min(low, change.Median(few)), max(high, change.Median(few))
		}
		return low-sureSigmas*b.stdErr <= b.after.level && b.after.level <= high+sureSigmas*b.stdErr
	}
	if within(xOf(earlier)) {
		return true
	}
	// The series has only the end of the other branch's history.
	var all []float64
	peers.readAll(b.base.Track, func(p history.Point) {
		if p.Rank <= b.base.Rank && (p.Value > 0 || !t.scale.Logs) {
			all = append(all, t.scale.To(p.Value))
		}
	})
	return within(all)
}

// beyondOffsets leaves out the steps near a change of environment that the error of
// an offset could have made.
func (t *timeline) beyondOffsets(found []steps.Step) []steps.Step {
	return slices.DeleteFunc(found, func(s steps.Step) bool {
		size := math.Abs(t.scale.To(s.After) - t.scale.To(s.Before))
		for i := max(s.Index-levelPoints, 1); i < min(s.Index+s.Span+levelPoints, len(t.at)); i++ {
			from, to := t.at[i-1].Environment, t.at[i].Environment
			if from != to && size < sureSigmas*max(t.stdErrs[from], t.stdErrs[to]) {
				return true
			}
		}
		return false
	})
}
