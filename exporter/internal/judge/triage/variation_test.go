package triage

import (
	"fmt"
	"math"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

// Every workload is made slower by its own sensitivity, or by half of that. Only a step's own
// evidence counts here, since so many steps together would alert anyway.
func TestARegressionAsLargeAsTheSensitivityIsFoundAsOftenAsStated(t *testing.T) {
	const kinds, perKind, history = 5, 48, 60
	for share, want := range map[float64][2]float64{1: {0.7, 0.92}, 0.5: {0, 0.3}} {
		t.Run(fmt.Sprint(share), func(t *testing.T) {
			s, noise, slower := newSuite(t), make([]float64, kinds*perKind), make([]float64, kinds*perKind)
			found := map[ledger.TrackID]bool{}
			for day := range history + change.SensitivityCommits {
				var samples []result.Sample
				for w := range noise {
					noise[w] = noises[w%kinds](s.random, noise[w])
					size := []float64{0.004, 0.015, 0.06}[w/kinds%3]
					samples = append(samples, ledgertest.Time(fmt.Sprint("w", w), math.Exp(size*noise[w])*(1+share*slower[w])))
				}
				if s.addSamples(day, samples...); day < history-1 {
					continue
				}
				s.sync()
				for w := 0; w < len(slower) && day == history-1; w++ {
					slower[w] = s.ledger.State(ledger.TrackID(w + 1)).Sensitivity
				}
				for _, step := range s.ledger.Steps() {
					if step.State == series.StateOpen && step.Verdict == series.VerdictRegression && -math.Log1p(-step.Confidence) >= steps.NeededEvidence(len(noise)) {
						found[step.Track] = true
					}
				}
			}
			var byKind [kinds][3]float64
			for track := range found {
				byKind[(track-1)%kinds][(track-1)/kinds%3] += 3.0 / perKind
			}
			rate := float64(len(found)) / float64(len(noise))
			if t.Logf("%.2f are found; by kind of noise and by its size, %.2f", rate, byKind); rate < want[0] || rate > want[1] {
				t.Errorf("want from %v to %v", want[0], want[1])
			}
		})
	}
}

func TestSelfTimeUnderOverlappingTimersIsNotJudged(t *testing.T) {
	s := newSuite(t)
	for day := range 60 {
		total, self := ledgertest.Time("w", 1+0.003*s.random.NormFloat64()), ledgertest.Time("w", 0)
		if self.Phase, self.ParentPhase = result.SelfPhase, result.TotalPhase; day >= 20 {
			self.Value = float64(day/20) * 0.01 * total.Value
		}
		s.addSamples(day, total, self)
	}
	s.sync()
	s.expect("s1 i1 w c39..c40 regression open")
	if cost := s.ledger.Cost(s.ledger.Steps()[0]); math.Abs(cost-0.01) > 0.001 {
		t.Errorf("a phase that doubles from 1%% of its workload costs %v", cost)
	}
}

func TestAnExactCountAlertsAtOnceAndAGrowingSizeNever(t *testing.T) {
	s, sizes := newSuite(t), []float64{1e6, 2e6, 3e6, 4e6, 5e6, 6e6}
	for day := range 121 {
		samples := []result.Sample{{Key: result.Key{Workload: "w", Phase: result.TotalPhase, Measure: "allocations"}, Unit: result.Items, Better: result.Lower, Value: float64(3 + day/120)}}
		for i := range sizes {
			sizes[i] += math.Round(500 + 2000*s.random.NormFloat64())
			samples = append(samples, result.Sample{Key: result.Key{Workload: fmt.Sprint("binary", i), Phase: result.TotalPhase, Measure: "size"}, Unit: result.Bytes, Better: result.Lower, Value: sizes[i]})
		}
		s.addSamples(day, samples...)
		if s.sync(); day < 120 {
			s.told()
		}
	}
	s.told(series.AlertRegression)
}
