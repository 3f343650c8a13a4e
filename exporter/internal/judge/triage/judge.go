package triage

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	minLevel, recoveredShare = change.MinLevel, change.RecoveredShare
	// A step that the detector has confirmed and then lets go of stays while
	// keptShare of it shows in keptPoints on either side.
	keptShare, keptPoints = 0.5, 20
	// sharpSigmas is the size from which a step's place is certain.
	sharpSigmas = 8
)

// judge finds the steps of a series, and the states of its tracks.
func (r *round) judge(d detection) {
	maps.Copy(r.states, d.States())
	if d.ignored {
		return
	}
	judging, last := r.judgingOf(d.Track), d.at[len(d.at)-1]
	var ofCommits, ofEnvironments []ledger.Step
	for _, track := range d.Tracks {
		for _, s := range r.known[track.ID] {
			if d.EnvironmentOf(s.Track) == last.Environment {
				r.lastRanks[s.ID] = last.Rank
			}
			if s.Verdict == series.VerdictEnvironment {
				ofEnvironments = append(ofEnvironments, s)
			} else {
				ofCommits = append(ofCommits, s)
			}
		}
	}
	// A decision on an environment's step holds if that turns out to be a commit's.
	for _, s := range r.judgeBoundaries(d, ofEnvironments, judging) {
		if s.Decision.State != "" && !r.view.Removed(s.Run) {
			ofCommits = append(ofCommits, s)
		}
	}
	findings := r.judgeCommits(d, ofCommits, judging)
	if last.Track != d.Track.ID {
		return
	}
	// Each machine of a pool has the level as it would measure it.
	level := d.level(findings)
	level.Variation = d.variation
	for _, track := range d.Tracks {
		if state := r.states[track.ID]; state.LastRun != 0 && !state.Replaced {
			state.Level, state.Baseline, state.Newest = level, d.measured(level.Baseline, track.ID), d.newestOf(track.ID)
			r.states[track.ID] = state
		}
	}
}

// judgeCommits finds the steps that commits have made.
func (r *round) judgeCommits(d detection, known []ledger.Step, judging config.Judging) map[steps.Step]*finding {
	// An inherited step is the other branch's to report.
	detected := slices.DeleteFunc(slices.Clone(d.steps), func(s steps.Step) bool {
		_, run := d.rangeOf(s)
		return d.Branch.Inherits(run.Rank) || !matters(d.asMeasured(s), judging) || d.nextToClamped(s)
	})
	var (
		findings = map[steps.Step]*finding{}
		previous steps.Step
		// left is the step by which a value that should not move left its accepted level.
		left *steps.Step
	)
	known = slices.DeleteFunc(known, func(k ledger.Step) bool {
		return change.Clamped(d.Track.Phase, k.Before) || change.Clamped(d.Track.Phase, k.After)
	})
	for _, m := range d.identify(detected, known, judging) {
		s := m.Step
		base, run := d.rangeOf(s)
		f := r.newFinding(m.known, d.asMeasured(s), base, run)
		if f.outgrown = m.outgrown; f.Decision.State != "" && d.offsetOf(m.known.Track) != d.offsetOf(run.Track) {
			f.Decision.Level = d.measured(d.adjusted(f.Decision.Level, m.known.Track), run.Track)
		}
		// The way back from what was noise is noise too.
		if p := findings[previous]; p != nil && f.Decision.At.IsZero() && p.State == series.StateDismissed &&
			math.Abs(remaining(s.After, previous.Before, previous.After)) <= recoveredShare {
			f.Decision, f.Decision.All, f.Decision.Level = p.Decision, false, f.After
		}
		// Several small steps can undo a large one, so all count here.
		undoneBy := slices.IndexFunc(d.steps, func(t steps.Step) bool {
			return t.Index > s.Index && t.Confirmed && remaining(t.After, s.Before, s.After) <= recoveredShare
		})
		if f.Adjusted = math.Expm1(d.shifts[s.Index]); f.Adjusted != 0 {
			undoneBy = d.undoesShift(s)
		}
		if f.RecoveredRun, f.RecoveredTrack = 0, 0; undoneBy >= 0 {
			_, back := d.rangeOf(d.steps[undoneBy])
			f.RecoveredRun, f.RecoveredTrack = back.Run, back.Track
		}
		f.Verdict, f.State = change.Verdict(s.Before, s.After, judging.Better), stateOf(s, f.Decision, undoneBy >= 0 || r.undoneAtBoundary(d, s))
		// What should not move is better for being back where it was, unless the move was accepted.
		if judging.Better == result.Neither {
			switch {
			case left != nil && math.Abs(remaining(s.After, left.Before, s.Before)) <= recoveredShare:
				f.Verdict, left = series.VerdictImprovement, nil
			case f.Decision.State == series.StateAcknowledged:
				left = nil
			default:
				left = cmp.Or(left, &s)
			}
		}
		f.sharp = f.moved && math.Abs(s.After-s.Before) >= sharpSigmas*steps.Noise(d.points)*math.Abs(s.Before)
		r.weigh(f, s, d.timeline)
		findings[s], previous, r.found = f, s, append(r.found, f)
	}
	return findings
}

// nextToClamped reports whether the level before a step or after it has self time that was clamped.
func (d detection) nextToClamped(s steps.Step) bool {
	from, to := 0, len(d.at)
	for _, other := range d.steps {
		if other.Index < s.Index {
			from = other.Index
		} else if other.Index > s.Index {
			to = min(to, other.Index)
		}
	}
	return slices.ContainsFunc(d.at[from:to], func(p history.Point) bool { return change.Clamped(d.Track.Phase, p.Value) })
}

// asMeasured returns a step with the levels that it has in the environment where it shows.
func (t *timeline) asMeasured(s steps.Step) steps.Step {
	_, run := t.rangeOf(s)
	s.Before, s.After = t.measured(s.Before, run.Track), t.measured(s.After, run.Track)
	return s
}

func (r *round) newFinding(known *ledger.Step, s steps.Step, base, run history.Point) *finding {
	f := &finding{moved: true}
	if known != nil {
		f.Step, f.moved = *known, known.BaseRun != base.Run || known.Run != run.Run
	}
	f.Track, f.BaseRun, f.Run, f.Drift = run.Track, base.Run, run.Run, s.Span > 0
	f.Before, f.After, f.Confidence = s.Before, s.After, s.Confidence
	return f
}

func matters(s steps.Step, j config.Judging) bool {
	return change.Matters(s.Before, s.After, j.MinChange, j.MinAbsoluteChange)
}

// remaining returns the share of a step that is left at a level.
func remaining(level, before, after float64) float64 { return (level - before) / (after - before) }

func stateOf(s steps.Step, decision ledger.Decision, undone bool) string {
	switch {
	case undone && decision.State != series.StateDismissed:
		return series.StateRecovered
	case !s.Confirmed:
		return cmp.Or(decision.State, series.StateSuspected)
	}
	return cmp.Or(decision.State, series.StateOpen)
}

// weigh notes the evidence for an open step that has yet to alert: now, and in the
// data from before the maximum age.
func (r *round) weigh(f *finding, s steps.Step, t *timeline) {
	if f.State != series.StateOpen || f.Alert != ledger.Unproven {
		return
	}
	f.evidence, f.recent = s.Evidence, true
	if old := t.until(r.now.Add(-r.config.Alerts.MaxAge.Duration).UnixMilli()); old == len(t.points) {
		f.oldEvidence, f.recent = math.Inf(1), false
	} else if old > s.Index && !f.outgrown {
		found, _ := t.detect(old, nil)
		for _, then := range found {
			if then.Confirmed && then.Same(s) {
				f.oldEvidence, f.recent = max(f.oldEvidence, then.Evidence), false
			}
		}
	}
}

// level takes the newest level as the baseline, unless it is in doubt or a
// regression that nobody has accepted. A dismissed step parts no levels.
func (d detection) level(findings map[steps.Step]*finding) ledger.Level {
	from, to := 0, len(d.points)
	for _, s := range slices.Backward(d.steps) {
		confirmed := s
		confirmed.Confirmed = true
		f := cmp.Or(findings[s], findings[confirmed], &finding{})
		if f.State == series.StateSuspected || f.State == series.StateOpen && f.Verdict == series.VerdictRegression {
			to = s.Index
		} else if f.State != series.StateDismissed {
			from = s.Index + max(s.Span-1, 0)
			break
		}
	}
	from = min(from, to-1)
	return ledger.Level{Baseline: steps.Level(d.points[from:to]), Since: d.at[from].Time}
}

// newestOf returns the value of a track's newest commit.
func (t *timeline) newestOf(track ledger.TrackID) (value float64) {
	for _, p := range slices.Backward(t.Pooled()) {
		if p.Environment == t.EnvironmentOf(track) && p.Machine == t.MachineOf(track) {
			return p.Value
		}
	}
	return 0
}
