package triage

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/steps"
)

// findMachineOffsets sets machineOffsets, each pool's from that pool's own points.
func (t *timeline) findMachineOffsets() {
	for environment := 0; environment < t.Environments && t.Machines > 1; environment++ {
		var (
			x        []float64
			machines []int
		)
		for _, p := range t.at {
			if p.Environment == environment && p.Machine > 0 {
				x, machines = append(x, t.scale.To(p.Value)), append(machines, p.Machine)
			}
		}
		if len(x) > 0 {
			for machine, offset := range change.MachineOffsets(x, machines) {
				t.machineOffsets[machine] += offset
			}
		}
	}
}

// mayBePool reports whether a new machine may yet turn out to take turns with the old one:
// neither has had enough commits in a row to itself.
func (r *round) mayBePool(t *timeline, b *boundary) bool {
	base, first := r.view.EnvironmentOf(r.ledger.Track(b.base.Track)), r.view.EnvironmentOf(r.ledger.Track(b.first.Track))
	at := t.index(b.first.Rank)
	steady := func(from int) bool {
		if from < 0 || from+history.SteadyCommits > len(t.at) {
			return false
		}
		machine := r.ledger.Track(t.at[from].Track).Machine
		return !slices.ContainsFunc(t.at[from:from+history.SteadyCommits], func(p history.Point) bool { return r.ledger.Track(p.Track).Machine != machine })
	}
	lasted := first.Machine() == "" && len(t.at)-at >= history.SteadyCommits // A pool has no machine to be steady.
	return !base.SameMachine(first) && !lasted && !steady(at) && (base.IsPool() || !steady(at-history.SteadyCommits))
}

// withStepsOfOneMachine adds the steps in the first n points that only one machine of a pool has, as
// when code that uses its instructions gets slower. Among all points they look like outliers.
func (t *timeline) withStepsOfOneMachine(found []steps.Step, n int) []steps.Step {
	for machine := 1; machine <= t.Machines && t.Machines > 1; machine++ {
		var (
			points  []steps.Point
			indexes []int
		)
		for i, p := range t.at[:n] {
			if p.Machine == machine {
				points, indexes = append(points, t.points[i]), append(indexes, i)
			}
		}
		for _, s := range steps.Detect(points) {
			if !s.Confirmed || s.Span > 0 {
				continue
			}
			// A step that the pool has too may be placed a few of this machine's turns away.
			from, to := indexes[max(s.Index-minLevel, 0)], indexes[min(s.Index+minLevel-1, len(indexes)-1)]
			inRange := func(other steps.Step) bool {
				return (other.After > other.Before) == (s.After > s.Before) && other.Index+other.Span > from && other.Index <= to
			}
			if slices.ContainsFunc(found, func(other steps.Step) bool { return inRange(other) && other.Confirmed }) {
				continue
			}
			if s.Index = indexes[s.Index]; t.ofOneMachine == nil {
				t.ofOneMachine = map[int]bool{}
			}
			// Every machine is one more test.
			s.Evidence = max(s.Evidence-math.Log(float64(t.Machines)), 0)
			s.Confidence = -math.Expm1(-s.Evidence)
			found, t.ofOneMachine[s.Index] = withStep(slices.DeleteFunc(found, inRange), s), true
		}
	}
	return found
}
