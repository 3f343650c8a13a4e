package compare

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
)

// A pair is what a row is judged on: its two series, or copies with adjusted values.
type pair struct {
	base, head *Series
	// offsetVariance is that of the offset of the head's machine, as a multiple of the variance of a run.
	offsetVariance float64
	// unknownOffset reports that the sides were measured on machines whose difference is not known.
	unknownOffset bool
}

// onOneMachine returns two series as the head's machine would have measured them, going by the
// offsets that the base's history shows. If the machines are what is compared, each keeps its own.
func onOneMachine(base, head *Series, comparesMachines bool) pair {
	if comparesMachines {
		return pair{base: newOffsets(base).apply(base, base.Runs[0].Machine), head: newOffsets(head).apply(head, head.Runs[0].Machine)}
	}
	target, offsets := head.Runs[0].Machine, newOffsets(base)
	p := pair{base: offsets.apply(base, target), head: offsets.apply(head, target)}
	for _, run := range slices.Concat(base.Runs, head.Runs) {
		if run.Machine != target && run.Machine != "" && target != "" && min(offsets.counts[run.Machine], offsets.counts[target]) < change.MinLevel {
			p.unknownOffset = true
		}
	}
	if n := offsets.counts[target]; n > 0 && len(offsets.counts) > 1 {
		p.offsetVariance = math.Pi / 2 / float64(n) // That of a median.
	}
	return p
}

// offsets say how far each machine's results lie above the others', in logarithms.
type offsets struct {
	byMachine map[string]float64
	counts    map[string]int
}

// newOffsets learns them from a series' history and runs. There are none if a value is not above 0.
func newOffsets(s *Series) offsets {
	var (
		names    []string
		x        []float64
		machines []int
	)
	add := func(machine string, value float64) {
		if !slices.Contains(names, machine) {
			names = append(names, machine)
		}
		x, machines = append(x, math.Log(value)), append(machines, slices.Index(names, machine))
	}
	if !slices.ContainsFunc(s.History, func(p Point) bool { return p.Machine != "" }) {
		return offsets{}
	}
	for _, p := range s.History {
		add(p.Machine, p.Value)
	}
	for _, run := range s.Runs {
		add(run.Machine, run.Value)
	}
	if slices.ContainsFunc(x, func(x float64) bool { return !finite(x) }) {
		return offsets{}
	}
	o := offsets{map[string]float64{}, map[string]int{}}
	for machine, offset := range change.MachineOffsets(x, machines) {
		o.byMachine[names[machine]] = offset
	}
	for _, machine := range machines {
		o.counts[names[machine]]++
	}
	return o
}

// apply returns a series as one machine would have measured it. That is the series itself if no value changes.
func (o offsets) apply(s *Series, target string) *Series {
	if len(o.counts) < 2 {
		return s
	}
	factor := func(machine string) float64 {
		if o.counts[machine] == 0 {
			return 1
		}
		return math.Exp(o.byMachine[target] - o.byMachine[machine])
	}
	return s.scaled(func(i int) float64 { return factor(s.History[i].Machine) }, func(i int) float64 { return factor(s.Runs[i].Machine) })
}
