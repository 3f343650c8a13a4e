package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// It takes minSharedRuns earlier runs to learn what noise the workloads share.
	minSharedRuns = 20
	// maxPeers workloads are plenty to tell how slow a run was.
	maxPeers = 32
)

// A sharedTest judges a row once more, without the noise that it shares with the other workloads of its runs.
type sharedTest struct {
	*test
	// measured is the row's first test.
	measured *test
	series   *change.Series
}

// withoutSharedNoise returns a test for each of those that share enough noise with their peers.
func withoutSharedNoise(tests []*test) (shared []sharedTest) {
	var (
		measures  []string
		byMeasure = map[string][]*test{}
	)
	for _, t := range tests {
		if t.Basis == ByHistory && t.scale.Logs && !t.exact() && !t.unknownOffset && len(t.baseSeries.History) >= minSharedRuns {
			if byMeasure[t.Measure] = append(byMeasure[t.Measure], t); len(byMeasure[t.Measure]) == 1 {
				measures = append(measures, t.Measure)
			}
		}
	}
	for _, measure := range measures {
		shared = append(shared, newRunTable(byMeasure[measure]).sharedTests()...)
	}
	return shared
}

// A runTable lines tests up by run: first the earlier runs, then the base's, and then the head's.
type runTable struct {
	tests      []*test
	earlier    map[int64]int
	base, head int
}

// newRunTable takes the runs of the test with the longest history, and the tests that have no others.
func newRunTable(tests []*test) runTable {
	longest := slices.MaxFunc(tests, func(a, b *test) int { return len(a.baseSeries.History) - len(b.baseSeries.History) })
	r := runTable{earlier: map[int64]int{}, base: len(longest.baseSeries.Runs), head: len(longest.headSeries.Runs)}
	for _, p := range longest.baseSeries.History {
		if _, seen := r.earlier[p.Run]; !seen {
			r.earlier[p.Run] = len(r.earlier)
		}
	}
	r.tests = slices.DeleteFunc(tests, func(t *test) bool { return len(t.baseSeries.Runs) != r.base || len(t.headSeries.Runs) != r.head })
	return r
}

func (r runTable) peerOf(t *test) change.Peer {
	x := slices.Repeat([]float64{math.NaN()}, len(r.earlier))
	for _, p := range t.baseSeries.History {
		if i, ok := r.earlier[p.Run]; ok {
			x[i] = math.Log(p.Value)
		}
	}
	return change.Peer{Name: t.Group + "\x00" + t.Workload, X: slices.Concat(x, t.scaled(t.baseSeries.values()), t.scaled(t.headSeries.values()))}
}

func (r runTable) sharedTests() (shared []sharedTest) {
	totals := slices.DeleteFunc(slices.Clone(r.tests), func(t *test) bool { return t.Phase != result.TotalPhase })
	var peers []change.Peer
	for i := 0; i < len(totals); i += (len(totals) + maxPeers - 1) / maxPeers {
		peers = append(peers, r.peerOf(totals[i]))
	}
	panel := change.NewPanel(peers, len(r.tests))
	for _, t := range r.tests {
		s := panel.Series(r.peerOf(t))
		if s.Noise == nil {
			continue
		}
		// Earlier runs that the table lacks have no prediction, and are left out.
		base, head := *t.baseSeries, *t.headSeries
		base.History, head.History = slices.DeleteFunc(slices.Clone(base.History), func(p Point) bool { _, ok := r.earlier[p.Run]; return !ok }), nil
		from := func(first int) func(int) float64 { return func(i int) float64 { return math.Exp(-s.Noise[first+i]) } }
		adjusted := pair{
			base:           base.scaled(func(i int) float64 { return from(0)(r.earlier[base.History[i].Run]) }, from(len(r.earlier))),
			head:           head.scaled(nil, from(len(r.earlier)+r.base)),
			offsetVariance: t.offsetVariance,
		}
		shared = append(shared, sharedTest{newTest(t.Subject, adjusted), t, s})
	}
	// A slow machine slows many workloads. Where only a few seem to share noise, that is chance.
	if 4*len(shared) < len(r.tests) {
		return nil
	}
	return shared
}

// settles reports whether its verdict should replace that on the measured values, which have shown no change.
func (t sharedTest) settles() bool {
	switch m := t.measured; {
	case m.moved():
		return false
	case t.moved():
		n := len(t.series.Measured)
		difference, _ := t.contrast()
		return t.series.MovedItself(0, n, change.Shift{Index: n - len(t.headSeries.Runs), Size: difference}) && (m.Head.Value > m.Base.Value) == (difference > 0)
	case t.Verdict == Unchanged:
		// A change of all workloads looks like a slow run, so a large one is never explained away.
		difference, _ := m.contrast()
		return m.Reason == reasonFew && math.Abs(difference) < math.Log1p(maxThreshold)
	}
	return false
}
