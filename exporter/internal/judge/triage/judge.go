package triage

import (
	"cmp"
	"math"
	"path"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/exporter/steps"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// recoveredShare is how much of a step may be left for it to count as undone.
	recoveredShare = 0.25
	// A step that the detector has confirmed and then lets go of stays while
	// standingShare of it shows in standingPoints on either side.
	standingShare  = 0.5
	standingPoints = 20
	// sharpSigmas is the size from which a step's place is certain.
	sharpSigmas = 8
)

// judge finds a track's steps and its standing.
func (r *round) judge(d detection) []*finding {
	track, h, all, judging := d.track, d.timeline, d.steps, r.JudgingOf(d.track)
	detected := slices.DeleteFunc(slices.Clone(all), func(s steps.Step) bool { return !matters(s, judging) })
	known := slices.DeleteFunc(slices.Clone(r.known[track.ID]), func(s ledger.Step) bool { return s.Verdict == series.VerdictEnvironment })
	detected, matches := r.identify(h, detected, known, judging)

	var findings []*finding
	for i, s := range detected {
		f := r.newFinding(track, matches[i], s, h.at[s.Index-1].run, h.at[s.Index+max(s.Span-1, 0)].run)
		f.outgrown = f.ID == 0 && slices.ContainsFunc(known, func(k ledger.Step) bool {
			was, ok := r.locate(h, &k, s.Index)
			return ok && s.Same(was) && outgrows(s, &k)
		})
		// The way back from what was noise is noise too.
		if last := len(findings) - 1; last >= 0 && f.Decision.State == "" && findings[last].State == series.StateDismissed &&
			math.Abs(remaining(s.After, findings[last].Before, findings[last].After)) <= recoveredShare {
			f.Decision, f.Decision.All, f.Decision.Level = findings[last].Decision, false, s.After
		}
		f.Verdict, f.State = change.Verdict(s.Before, s.After, judging.Better), state(s, all, f.Decision)
		f.sharp = f.moved && math.Abs(s.After-s.Before) >= sharpSigmas*steps.Noise(h.points)*math.Abs(s.Before)
		// Where timers overlap, nothing is left over, and a rise from that says
		// only that they overlap less. A real cost shows in the parent.
		if s.Before != 0 || path.Base(track.Phase) != result.SelfPhase {
			r.weigh(f, s, h, track.Suite)
		}
		findings = append(findings, f)
	}
	r.found = append(r.found, findings...)
	r.standings[track.ID] = standing(d, detected, findings)
	return findings
}

func (r *round) newFinding(track *ledger.Track, known *ledger.Step, s steps.Step, base, run ledger.RunID) *finding {
	f := &finding{moved: true}
	if known != nil {
		f.Step, f.moved = *known, known.BaseRun != base || known.Run != run
	}
	f.Track, f.BaseRun, f.Run, f.Drift = track.ID, base, run, s.Span > 0
	f.Before, f.After, f.Confidence = s.Before, s.After, s.Confidence
	return f
}

func matters(s steps.Step, j config.Judging) bool {
	return change.Matters(s.Before, s.After, j.MinChange, j.MinAbsoluteChange)
}

// remaining returns the share of a step that is left at a level.
func remaining(level, before, after float64) float64 { return (level - before) / (after - before) }

// state takes all steps of the track, since several small ones can undo a large.
func state(s steps.Step, all []steps.Step, decision ledger.Decision) string {
	undoes := func(t steps.Step) bool {
		return t.Index > s.Index && t.Confirmed && remaining(t.After, s.Before, s.After) <= recoveredShare
	}
	switch {
	case decision.State != series.StateDismissed && slices.ContainsFunc(all, undoes):
		return series.StateRecovered
	case !s.Confirmed:
		return cmp.Or(decision.State, series.StateSuspected)
	}
	return cmp.Or(decision.State, series.StateOpen)
}

// weigh decides whether an open step alerts by its own evidence. It is news only
// if the data from before the maximum age had not proven it already.
func (r *round) weigh(f *finding, s steps.Step, h timeline, suite string) {
	if f.State != series.StateOpen || f.News != ledger.Unproven {
		return
	}
	tracks := r.watched[suite]
	var confirmedThen, provenThen bool
	if old := h.until(r.now.Add(-r.config.Alerts.MaxAge).UnixMilli()); len(old) == len(h.points) {
		confirmedThen, provenThen = true, true
	} else if len(old) > s.Index && !f.outgrown {
		for _, then := range steps.Detect(old) {
			if then.Confirmed && then.Same(s) {
				confirmedThen, provenThen = true, provenThen || then.StandsOut(tracks)
			}
		}
	}
	f.recent = !confirmedThen
	if s.StandsOut(tracks) {
		if f.News = ledger.Alerting; provenThen {
			f.News = ledger.Stale
		}
	}
}

// standing takes the newest level as the baseline, unless it is in doubt or a
// regression that nobody has accepted. A dismissed step parts no levels.
func standing(d detection, detected []steps.Step, findings []*finding) ledger.TrackState {
	h := d.timeline
	from, to := 0, len(h.points)
	for _, s := range slices.Backward(d.steps) {
		var f finding
		if i := slices.Index(detected, s); i >= 0 {
			f = *findings[i]
		}
		if f.State == series.StateSuspected || f.State == series.StateOpen && f.Verdict == series.VerdictRegression {
			to = s.Index
		} else if f.State != series.StateDismissed {
			from = s.Index + max(s.Span-1, 0)
			break
		}
	}
	from = min(from, to-1)
	last := len(h.points) - 1
	s := ledger.TrackState{Baseline: steps.Level(h.points[from:to]), Since: h.at[from].time, Newest: h.points[last].Value, LastRun: h.at[last].run}
	s.Noise = d.noise
	if len(h.at) >= ledger.Streak {
		s.StreakRun = h.at[len(h.at)-ledger.Streak].run
	}
	return s
}
