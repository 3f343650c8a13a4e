package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// spreadDF is what a harness's spread is taken to be worth, its samples unseen.
	spreadDF = 4
	// agreeSigmas is how near a base must be to the level before it to be a part of it.
	agreeSigmas = 3
)

// A test is a t-test of one row, on a scale where noise is the same at any level.
type test struct {
	*Row
	baseSeries, headSeries *Series
	scale                  change.Scale
	base, head             change.Level
	history                historyNoise
	// own is the row's sum of squares. The variance and its degrees of freedom are as its peers have moderated it.
	own          change.SumOfSquares
	prior        prior
	variance, df float64
	up, down     spikeLimit
}

// A historyNoise is the noise of a history. Its residuals refer to points.
type historyNoise struct {
	change.Noise
	points []Point
}

func newHistoryNoise(history []Point, scale change.Scale) historyNoise {
	points := make([]steps.Point, len(history))
	for i, p := range history {
		points[i].Value = p.Value
	}
	return historyNoise{change.EstimateNoise(points, steps.Detect(points), scale), history}
}

func newTest(row *Row, base, head *Series) *test {
	t := &test{Row: row, baseSeries: base, headSeries: head}
	t.chooseScale()
	t.base, t.head = change.LevelOf(t.scaled(base.values())), change.LevelOf(t.scaled(head.values()))
	t.history = newHistoryNoise(base.History, t.scale)
	// Another toolchain or machine may be the noisier, or the only one with a history.
	if base.Track != head.Track || t.history.DF < change.EnoughDF {
		if other := newHistoryNoise(head.History, t.scale); other.DF >= change.EnoughDF &&
			(t.history.DF < change.EnoughDF || other.Variance() > t.history.Variance()) {
			t.history.SumOfSquares, t.history.Residuals, t.history.points = other.SumOfSquares, other.Residuals, other.points
		}
	}
	t.own = t.history.Plus(t.base.SumOfSquares).Plus(t.head.SumOfSquares)

	repeated := row.Base.Samples > row.Base.Runs || row.Head.Samples > row.Head.Runs
	baseSpread, headSpread := base.Runs[0].Spread, head.Runs[0].Spread
	switch {
	case t.own.DF < change.EnoughDF && repeated:
		t.Basis = ByRepetitions
		t.base, t.head = trimmedLevel(t.scaled(base.samples())), trimmedLevel(t.scaled(head.samples()))
		t.own = t.base.Plus(t.head.SumOfSquares)
	case t.own.DF < change.EnoughDF && baseSpread > 0 && headSpread > 0:
		t.Basis = BySpread
		t.own = t.own.Plus(change.SumOfSquares{Sum: spreadDF * (baseSpread*baseSpread + headSpread*headSpread), DF: 2 * spreadDF})
	case !t.own.Known():
	case t.history.DF > 0:
		t.Basis = ByHistory
	default:
		t.Basis = ByReruns
	}
	// Medians of a coarse timer may repeat for long, though repetitions differ.
	if spread := max(baseSpread, headSpread); t.betweenRuns() && t.own.Variance() == 0 {
		t.own.Sum = t.own.DF * spread * spread / spreadDF
	}
	return t
}

func (t *test) chooseScale() {
	smallest := math.Inf(1)
	for _, s := range []*Series{t.baseSeries, t.headSeries} {
		smallest = min(smallest, slices.Min(s.samples()), slices.Min(s.values()))
		for _, p := range s.History {
			smallest = min(smallest, p.Value)
		}
	}
	t.scale = change.NewScale(smallest, t.Base.Value, t.Head.Value)
}

func (t *test) scaled(values []float64) []float64 {
	for i, v := range values {
		values[i] = t.scale.To(v)
	}
	return values
}

func (t *test) betweenRuns() bool { return t.Basis == ByHistory || t.Basis == ByReruns }

// exact reports whether the row has shown no noise, and is of a kind that may have none.
// A time that repeats within a run has only been rounded.
func (t *test) exact() bool {
	return t.own.Variance() == 0 && (t.betweenRuns() || t.Unit == result.Items || t.Unit == result.Bytes)
}

// direct returns the difference of the sides, and its standard error.
func (t *test) direct() (difference, stdErr float64) {
	variance := t.variance * (1/t.base.N + 1/t.head.N)
	if t.Basis == ByRepetitions {
		// Pooling flatters a side that has few samples and much noise.
		variance = max(variance, t.base.Variance()/t.base.N+t.head.Variance()/t.head.N)
	}
	return t.head.Mean - t.base.Mean, math.Sqrt(variance)
}

// contrast is like direct, but takes the level of the history as the base if the
// base agrees with it. That halves the variance where each side is one run.
func (t *test) contrast() (difference, stdErr float64) {
	if t.Basis != ByHistory || !t.baseIsOnLevel() {
		return t.direct()
	}
	last := t.history.Last
	n := last.N + t.base.N
	return t.head.Mean - (last.Mean*last.N+t.base.Mean*t.base.N)/n, math.Sqrt(t.variance * (1/t.head.N + 1/n))
}

func (t *test) baseIsOnLevel() bool {
	last := t.history.Last
	return last.N > 0 && math.Abs(t.base.Mean-last.Mean) <= agreeSigmas*math.Sqrt(t.variance*(1/t.base.N+1/last.N))
}

// gap returns by how much the nearest of the head's runs lies beyond a level.
func (t *test) gap(level, direction float64) float64 {
	gap := math.Inf(1)
	for _, run := range t.headSeries.Runs {
		gap = min(gap, direction*(t.scale.To(run.Value)-level))
	}
	return gap
}
