package tally

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/result"
)

// samples returns the run's samples, a workload at a time in the file's order.
func (r *Run) samples() []result.Sample {
	n := 0
	for _, w := range r.workloads {
		n += len(w.tracks)
	}
	samples := make([]result.Sample, 0, n)
	for _, w := range r.workloads {
		start := len(samples)
		for i := range w.tracks {
			t := &w.tracks[i]
			samples = append(samples, w.sample(t.trackKey))
			t.summarise(&samples[len(samples)-1])
		}
		samples = append(samples, w.selves(samples[start:])...)
	}
	return samples
}

func (w *Workload) sample(key trackKey) result.Sample {
	m := key.measure
	return result.Sample{
		Key:    result.Key{Group: w.group, Workload: w.name, Phase: key.phase.Path, ParentPhase: key.phase.Parent, Measure: m.name},
		Unit:   m.base,
		Better: m.better,
	}
}

// selves returns the self phases that follow from the samples of w's tracks.
func (w *Workload) selves(samples []result.Sample) []result.Sample {
	if !slices.ContainsFunc(samples, func(s result.Sample) bool { return s.ParentPhase != "" }) {
		return nil
	}
	var measures []*measure
	values := map[*measure][]phase.Value{}
	for i, t := range w.tracks {
		if values[t.measure] == nil && addsUp(t.measure.base) {
			measures = append(measures, t.measure)
		}
		values[t.measure] = append(values[t.measure], phase.Value{Phase: t.phase, Value: samples[i].Value})
	}
	var selves []result.Sample
	for _, m := range measures {
		for _, v := range phase.Selves(values[m]) {
			if s := w.sample(trackKey{m, v.Phase}); finite(v.Value) {
				s.Value = v.Value
				selves = append(selves, s)
			}
		}
	}
	return selves
}

// addsUp reports whether the values of phases sum to that of their parent.
func addsUp(u result.Unit) bool {
	return u != result.Ratio && u != result.BytesPerSecond && u != result.ItemsPerSecond
}

// summarise sets the figures of s.
func (t *track) summarise(s *result.Sample) {
	deviation := math.NaN()
	if t.summary == nil {
		s.Value = median(t.repetitions)
	} else if s.Value = t.summary.Value; t.summary.N > 1 {
		deviation = t.summary.StdDev
	}
	if len(t.repetitions) > 1 {
		s.Repetitions, deviation = t.repetitions, stdDev(t.repetitions)
	}
	if deviation == 0 {
		s.HasSpread = true // Even around a value of 0.
	} else if spread := deviation / math.Abs(s.Value); spread > 0 && finite(spread) {
		s.Spread, s.HasSpread = spread, true
	}
}

func median(values []float64) float64 {
	n := len(values)
	if n == 1 {
		return values[0]
	}
	var room [32]float64 // spares most calls an allocation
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
