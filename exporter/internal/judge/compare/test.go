package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// leastRunFreedom is from where runs tell the noise better than repetitions do.
	leastRunFreedom = 4
	// spreadFreedom is what a harness's spread is taken to be worth, its samples unseen.
	spreadFreedom = 4
	// agreeSigmas is how near a base must be to the level before it to be a part of it.
	agreeSigmas = 3
)

// A test is a t-test of one row, on a scale where noise is the same at any level.
type test struct {
	*Row
	baseSeries, headSeries *Series
	scale                  func(float64) float64
	logs                   bool
	base, head             level
	past                   past
	// own is the row's scatter. Variance and freedom are as its peers have moderated it.
	own               scatter
	prior             prior
	variance, freedom float64
	up, down          bar
}

func newTest(row *Row, base, head *Series) *test {
	t := &test{Row: row, baseSeries: base, headSeries: head}
	t.chooseScale()
	t.base, t.head = levelOf(t.scaled(base.values())), levelOf(t.scaled(head.values()))
	t.past = newPast(base.History, t.scale)
	// Another toolchain or machine may be the noisier, or the only one with a history.
	if base.Track != head.Track || t.past.freedom < leastRunFreedom {
		if other := newPast(head.History, t.scale); other.freedom >= leastRunFreedom &&
			(t.past.freedom < leastRunFreedom || other.variance() > t.past.variance()) {
			t.past.scatter, t.past.residuals = other.scatter, other.residuals
		}
	}
	t.own = t.past.plus(t.base.scatter).plus(t.head.scatter)

	repeated := row.Base.Samples > row.Base.Runs || row.Head.Samples > row.Head.Runs
	baseSpread, headSpread := base.Runs[0].Spread, head.Runs[0].Spread
	switch {
	case t.own.freedom < leastRunFreedom && repeated:
		t.Basis = ByRepetitions
		t.base, t.head = trimmedLevel(t.scaled(base.samples())), trimmedLevel(t.scaled(head.samples()))
		t.own = t.base.plus(t.head.scatter)
	case t.own.freedom < leastRunFreedom && baseSpread > 0 && headSpread > 0:
		t.Basis = BySpread
		t.own = t.own.plus(scatter{spreadFreedom * (baseSpread*baseSpread + headSpread*headSpread), 2 * spreadFreedom})
	case t.own.freedom < 2: // Two equal values are no proof of a track without noise.
	case t.past.freedom > 0:
		t.Basis = ByHistory
	default:
		t.Basis = ByReruns
	}
	// Medians of a coarse timer may repeat for long, though repetitions differ.
	if spread := max(baseSpread, headSpread); t.betweenRuns() && t.own.variance() == 0 {
		t.own.squares = t.own.freedom * spread * spread / spreadFreedom
	}
	return t
}

func (t *test) chooseScale() {
	least := math.Inf(1)
	for _, s := range []*Series{t.baseSeries, t.headSeries} {
		least = min(least, slices.Min(s.samples()), slices.Min(s.values()))
		for _, p := range s.History {
			least = min(least, p.Value)
		}
	}
	if t.logs = least > 0; t.logs {
		t.scale = math.Log
		return
	}
	size := math.Abs(t.Base.Value)
	if size == 0 {
		size = math.Abs(t.Head.Value)
	}
	if size == 0 {
		size = 1
	}
	t.scale = func(v float64) float64 { return v / size }
}

func (t *test) scaled(values []float64) []float64 {
	for i, v := range values {
		values[i] = t.scale(v)
	}
	return values
}

func (t *test) betweenRuns() bool { return t.Basis == ByHistory || t.Basis == ByReruns }

// exact reports whether the row has shown no noise, and is of a kind that may have none.
// A time that repeats within a run has only been rounded.
func (t *test) exact() bool {
	return t.own.variance() == 0 && (t.betweenRuns() || t.Unit == result.Items || t.Unit == result.Bytes)
}

// direct returns the difference of the sides, and its standard error.
func (t *test) direct() (difference, stdErr float64) {
	variance := t.variance * (1/t.base.n + 1/t.head.n)
	if t.Basis == ByRepetitions {
		// Pooling flatters a side that has few samples and much noise.
		variance = max(variance, t.base.variance()/t.base.n+t.head.variance()/t.head.n)
	}
	return t.head.mean - t.base.mean, math.Sqrt(variance)
}

// contrast is like direct, but takes the level of the history as the base if the
// base agrees with it. That halves the variance where each side is one run.
func (t *test) contrast() (difference, stdErr float64) {
	if t.Basis != ByHistory || !t.baseIsOnLevel() {
		return t.direct()
	}
	last := t.past.last
	n := last.n + t.base.n
	return t.head.mean - (last.mean*last.n+t.base.mean*t.base.n)/n, math.Sqrt(t.variance * (1/t.head.n + 1/n))
}

func (t *test) baseIsOnLevel() bool {
	last := t.past.last
	return last.n > 0 && math.Abs(t.base.mean-last.mean) <= agreeSigmas*math.Sqrt(t.variance*(1/t.base.n+1/last.n))
}

// gap returns by how much the nearest of the head's runs lies beyond a level.
func (t *test) gap(level, direction float64) float64 {
	gap := math.Inf(1)
	for _, run := range t.headSeries.Runs {
		gap = min(gap, direction*(t.scale(run.Value)-level))
	}
	return gap
}
