package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// spreadDF is the degrees of freedom assumed for a harness's spread, whose samples
	// are unknown.
	spreadDF = 4
	// A base within agreeSigmas standard errors of the history's last level counts as
	// part of that level.
	agreeSigmas = 3
)

// A test is a t-test of one row, on a scale where noise is the same at any level.
type test struct {
	// Row is the test's own, with the values that it judges.
	*Row
	offsetVariance         float64
	unknownOffset          bool
	baseSeries, headSeries *Series
	scale                  change.Scale
	base, head             change.Level
	history                historyNoise
	// own is the row's own sum of squares. The variance and df, its degrees of
	// freedom, are the estimate after moderation by the prior.
	own          change.SumOfSquares
	prior        prior
	variance, df float64
	up, down     spikeLimit
}

// A historyNoise is the noise of a track's earlier runs. The Index of each
// residual refers to points.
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

func newTest(subject Subject, p pair) *test {
	base, head := p.base, p.head
	row := &Row{Subject: subject, Base: base.summary(), Head: head.summary()}
	row.Delta = relative(row.Base.Value, row.Head.Value)
	t := &test{Row: row, baseSeries: base, headSeries: head, offsetVariance: p.offsetVariance, unknownOffset: p.unknownOffset}
	t.chooseScale()
	t.base, t.head = change.LevelOf(t.scaled(base.values())), change.LevelOf(t.scaled(head.values()))
	t.history = newHistoryNoise(base.History, t.scale)
	// The head's toolchain or machine may be the noisier, or the only one with a history.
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
	// With a coarse timer, many runs may have the same median although their
	// repetitions differ. Then take the noise from the spread.
	if spread := max(baseSpread, headSpread); t.betweenRuns() && t.own.Variance() == 0 {
		t.own.Sum = t.own.DF * spread * spread / spreadDF
	}
	return t
}

// report copies its outcome to the row of the measured values.
func (t *test) report(row *Row) {
	row.Verdict, row.Reason, row.Basis, row.P, row.Threshold, row.Reruns = t.Verdict, t.Reason, t.Basis, t.P, t.Threshold, t.Reruns
	row.Accepted = t.Verdict == Slower && (t.baseSeries.Muted || t.headSeries.Muted)
	if *t.Base != *row.Base || *t.Head != *row.Head {
		row.AdjustedDelta = t.Delta
	}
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

// exact reports whether the row has shown no noise and can be trusted to have
// none. Equal repetitions of a time do not count: they only show that the timer is
// coarse.
func (t *test) exact() bool {
	return t.own.Variance() == 0 && (t.betweenRuns() || t.Unit == result.Items || t.Unit == result.Bytes)
}

// direct returns the head's mean minus the base's, and the standard error of that.
func (t *test) direct() (difference, stdErr float64) {
	variance := t.variance * (1/t.base.N + 1/t.head.N)
	if t.Basis == ByRepetitions {
		// A pooled variance is too low if one side has few samples and much noise, so take
		// Welch's if that is larger.
		variance = max(variance, t.base.Variance()/t.base.N+t.head.Variance()/t.head.N)
	}
	return t.head.Mean - t.base.Mean, math.Sqrt(variance)
}

// contrast is like direct, but pools the base with the history's last level if the
// two agree. That about halves the variance where each side is one run.
func (t *test) contrast() (difference, stdErr float64) {
	if t.Basis != ByHistory || !t.baseIsOnLevel() {
		return t.direct()
	}
	last := t.history.Last
	n := last.N + t.base.N
	return t.head.Mean - (last.Mean*last.N+t.base.Mean*t.base.N)/n, math.Sqrt(t.variance * (1/t.head.N + max(1/n, t.offsetVariance)))
}

func (t *test) baseIsOnLevel() bool {
	last := t.history.Last
	return last.N > 0 && math.Abs(t.base.Mean-last.Mean) <= agreeSigmas*math.Sqrt(t.variance*(1/t.base.N+1/last.N))
}

// gap returns how far the nearest of the head's runs lies past level, in direction
// (1 or -1). It is negative if a run falls short of level.
func (t *test) gap(level, direction float64) float64 {
	gap := math.Inf(1)
	for _, run := range t.headSeries.Runs {
		gap = min(gap, direction*(t.scale.To(run.Value)-level))
	}
	return gap
}
