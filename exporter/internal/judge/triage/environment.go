package triage

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
)

// judgeBoundaries finds the steps that new toolchains and machines have made. It returns
// the known ones that it has not found again.
func (r *round) judgeBoundaries(d detection, known []ledger.Step, judging config.Judging) []ledger.Step {
	for i, b := range d.boundaries {
		if b.shift == 0 || b.earlierFork || r.ledger.Track(b.first.Track).Branch != d.Branch.Name {
			continue
		}
		across, at := d.across(i)
		found := slices.DeleteFunc(steps.Detect(across.points), func(s steps.Step) bool { return (s.After > s.Before) != (b.shift > 0) })
		if len(found) == 0 {
			continue
		}
		s := slices.MinFunc(found, func(s, t steps.Step) int { return cmp.Compare(distance(s.Index, at), distance(t.Index, at)) })
		// The old one may only be lagging behind.
		s.Confirmed = s.Confirmed && len(d.at)-d.index(b.first.Rank)-b.shared >= minLevel && !r.mayBePool(d.timeline, b)
		clamped := change.Clamped(d.Track.Phase, s.Before) || change.Clamped(d.Track.Phase, s.After)
		if !matters(s, judging) || clamped || !s.Confirmed && d.at[len(d.at)-1].Environment < b.first.Environment {
			continue
		}

		var was *ledger.Step
		if k := slices.IndexFunc(known, func(k ledger.Step) bool { return d.EnvironmentOf(k.Track) == b.first.Environment }); k >= 0 {
			was, known = new(known[k]), slices.Delete(known, k, k+1)
		}
		s.Span = 0
		f := r.newFinding(was, s, b.base, b.first)
		f.Verdict, f.State = series.VerdictEnvironment, stateOf(s, f.Decision, d.undoesMeasured(b.first.Rank, s))
		// A branch may well be measured elsewhere than the one that it was cut from.
		if change.Verdict(s.Before, s.After, judging.Better) != series.VerdictImprovement && !d.Branch.Inherits(b.base.Rank) {
			r.weigh(f, s, across)
		}
		r.found = append(r.found, f)
	}
	return known
}

func distance(a, b int) int { return max(a-b, b-a) }

// across returns the levels on both sides of the ith boundary as they were measured,
// without the steps of commits, and the index at which they meet.
func (t *timeline) across(i int) (across *timeline, at int) {
	b, across := t.boundaries[i], &timeline{Series: &history.Series{}}
	add := func(s *side, level float64) {
		for j, p := range s.samples {
			across.points, across.at = append(across.points, steps.Point{Value: t.value(level + p.x - s.levelAt(j))}), append(across.at, p.Point)
		}
	}
	add(b.before, b.after.level-b.shift)
	slices.Reverse(across.points)
	slices.Reverse(across.at)
	at = len(across.points)
	// An environment that did not last is confirmed by the noise of those after it.
	for _, next := range t.boundaries[i:] {
		if len(across.points)-at < levelPoints && (next == b || len(across.points)-at < 2*minLevel) {
			add(next.after, b.after.level)
		}
	}
	return across, at
}

// undoesMeasured reports whether a level after a rank, as it was measured, has undone
// a step. A level begins at a commit's step, and where the environment changes.
func (d detection) undoesMeasured(rank int, s steps.Step) bool {
	undoes := func(level float64, p history.Point) bool {
		return p.Rank > rank && remaining(d.measured(level, p.Track), s.Before, s.After) <= recoveredShare
	}
	for i := 1; i+minLevel <= len(d.at); i++ {
		if p := d.at[i]; p.Environment != d.at[i-1].Environment && d.at[i+minLevel-1].Environment == p.Environment &&
			undoes(steps.Level(d.points[i:i+minLevel]), p) {
			return true
		}
	}
	return slices.ContainsFunc(d.steps, func(t steps.Step) bool { return t.Confirmed && undoes(t.After, d.at[t.Index]) })
}

// undoneAtBoundary reports whether a commit's step went away with its environment.
// A machine that is faster for all workloads undoes nothing.
func (r *round) undoneAtBoundary(d detection, s steps.Step) bool {
	return slices.ContainsFunc(d.boundaries, func(b *boundary) bool {
		undoes := func(shift float64) bool {
			return remaining(d.value(b.before.level+shift), s.Before, s.After) <= recoveredShare
		}
		return b.first.Rank > d.at[s.Index].Rank && len(b.after.samples)-b.shared >= minLevel && b.shift != 0 &&
			undoes(b.shift) && undoes(b.shift-r.peers.across(d.timeline, b).median)
	})
}
