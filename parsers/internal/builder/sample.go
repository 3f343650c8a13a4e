package builder

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/result"
)

// samples returns the run's samples, a workload at a time in the file's order. It
// lets go of the workloads, so that a long history is not held twice.
func (r *Run) samples() []result.Sample {
	n := 0
	for _, w := range r.workloads {
		n += len(w.tracks)
	}
	r.file.Memory.Take(sampleBytes * n)
	samples := make([]result.Sample, 0, n)
	for _, w := range r.workloads {
		start, nested := len(samples), false
		// A sample is large, so it is filled in place.
		samples = slices.Grow(samples, len(w.tracks))[:start+len(w.tracks)]
		for i := range w.tracks {
			t, s := &w.tracks[i], &samples[start+i]
			w.label(s, t.measure, t.cleanPhase.Phase)
			t.summarise(s)
			nested = nested || s.ParentPhase != ""
		}
		if nested {
			self := w.selfValues(samples[start:])
			r.file.Memory.Take(2 * sampleBytes * len(self))
			samples = append(samples, self...)
		}
	}
	r.workloads, r.groups = nil, nil
	r.take(-r.held)
	return samples
}

// label sets every field of s except its numbers.
func (w *Workload) label(s *result.Sample, m *measure, p phase.Phase) {
	s.Group, s.Workload, s.Phase, s.ParentPhase = w.group.name, w.name, p.Path, p.Parent
	s.Measure, s.Unit, s.Better = m.name, m.base, m.better
	if m.better == result.Neither {
		s.Better = result.UnknownDirection // In a file, it only takes the direction away.
	}
}

// selfValues returns the self phases that follow from the samples of w's tracks.
func (w *Workload) selfValues(samples []result.Sample) []result.Sample {
	var measures []*measure
	values := map[*measure][]phase.Value{}
	for i, t := range w.tracks {
		if values[t.measure] == nil && addsUp(t.measure.base) {
			measures = append(measures, t.measure)
		}
		values[t.measure] = append(values[t.measure], phase.Value{Phase: t.cleanPhase.Phase, Value: samples[i].Value})
	}
	var selfValues []result.Sample
	for _, m := range measures {
		for _, v := range phase.SelfValues(values[m]) {
			if finite(v.Value) {
				s := result.Sample{Value: v.Value}
				w.label(&s, m, v.Phase)
				selfValues = append(selfValues, s)
			}
		}
	}
	return selfValues
}

// addsUp reports whether the values of phases sum to that of their parent.
func addsUp(u result.Unit) bool {
	return u != result.Ratio && u != result.BytesPerSecond && u != result.ItemsPerSecond
}

// summarise sets the value, repetitions and spread of s.
func (t *track) summarise(s *result.Sample) {
	deviation := math.NaN()
	switch {
	case t.summary != nil:
		if s.Value = t.summary.Value; t.summary.N > 1 {
			deviation = t.summary.StdDev
		}
	case t.repetitions != nil:
		s.Value = median(t.repetitions)
	default:
		s.Value = t.first
	}
	if len(t.repetitions) > 1 {
		s.Repetitions, deviation = t.repetitions, stdDev(t.repetitions)
	}
	if deviation == 0 {
		s.HasSpread = true // The spread is 0, even if the value is 0 too.
	} else if spread := deviation / math.Abs(s.Value); spread > 0 && finite(spread) {
		s.Spread, s.HasSpread = spread, true
	}
}

func median(values []float64) float64 {
	n := len(values)
	var room [32]float64 // On the stack, so that most calls do not allocate.
	sorted := append(room[:0], values...)
	slices.Sort(sorted)
	if n%2 == 1 {
		return sorted[n/2]
	}
	return sorted[n/2-1]/2 + sorted[n/2]/2 // The sum could overflow.
}

// stdDev returns the sample standard deviation. It works on the differences
// from the first value, so that equal values give exactly 0.
func stdDev(values []float64) float64 {
	var mean, squares float64
	for _, v := range values {
		mean += v - values[0]
	}
	mean /= float64(len(values))
	for _, v := range values {
		d := v - values[0] - mean
		squares += d * d
	}
	return math.Sqrt(squares / float64(len(values)-1))
}
