package ledger

import (
	"context"
	"strconv"

	"github.com/benchtail/benchtail/exporter/series"
)

// A StepID identifies a step. Ids count from 1 without gaps.
type StepID int64

func (id StepID) String() string { return "s" + strconv.FormatInt(int64(id), 10) }

// StateRetired is the state of a step that the detector no longer finds. It is
// shown nowhere, and is kept so that the step has the same id if it is found
// again.
const StateRetired = "retired"

// A Step is a lasting change of level in one track.
type Step struct {
	ID       StepID
	Incident IncidentID
	Track    TrackID
	// BaseRun is the last run at the old level, and Run the first at the new. If Drift
	// is set, the change built up gradually between them.
	BaseRun, Run  RunID
	Drift         bool
	Before, After float64
	// Adjusted is the relative change with the noise of the runs taken out. Only a step
	// that the rank test has found has one.
	Adjusted   float64
	Confidence float64
	// Phases are the phases that account for most of the change, the largest first.
	Phases [3]PhaseShare
	// Verdict and State hold the values of the labels of those names.
	Verdict, State string
	Alert          AlertState
	Decision       Decision
	// RecoveredRun and RecoveredTrack are the Run and Track of the step that undid it, if one has.
	RecoveredRun   RunID
	RecoveredTrack TrackID
	Bisection      Bisection
}

// A PhaseShare is how much of a step one phase accounts for.
type PhaseShare struct {
	Phase string  `json:"phase,omitempty"`
	Share float64 `json:"share,omitempty"`
}

// An AlertState says whether a step alerts. Unless someone reopens it, a step only
// moves to a higher value, so it never alerts twice.
type AlertState int

// These numbers are stored in the ledger, so their order must not change.
const (
	// Unproven means that the step's evidence is too weak to alert, given the size of its suite.
	Unproven AlertState = iota
	// Alerting means that the step alerts for as long as it is open.
	Alerting
	// Stale means that the step has had its alert, or that the results which prove it
	// were already old when it was found.
	Stale
)

// A Bisection is the part of a step's range that the step was shown to lie in.
type Bisection struct {
	// OfBase and OfCommit are the range that was searched. The finding holds while the step has it.
	OfBase   string `json:"of_base,omitempty"`
	OfCommit string `json:"of_commit,omitempty"`
	Base     string `json:"base,omitempty"`
	Commit   string `json:"commit,omitempty"`
	// Subject and Author are those of Commit.
	Subject string `json:"subject,omitempty"`
	Author  string `json:"author,omitempty"`
}

// A TrackState summarises a track as of the last time that it was judged.
type TrackState struct {
	// LastRun is the run of its newest result. StreakRun is the first run of its last
	// [Streak] commits, or 0 if it has fewer.
	LastRun, StreakRun RunID
	// MaxMissed is how many commits it may miss before it counts as ended, or 0 if
	// that is not known.
	MaxMissed int
	// Replaced reports that a track of another toolchain or machine continues it.
	Replaced bool
	// Level is zero for a track that is replaced or ignored.
	Level
}

// A Level is a track's current value and baseline, and how much its results vary.
type Level struct {
	// Baseline is the level that Newest is judged against, and Since the time of
	// that level's first run, in Unix milliseconds.
	Baseline float64
	Since    int64
	Newest   float64
	Variation
}

// Variation is how much a track's results vary, and how small a regression shows through that.
type Variation struct {
	// Noise is the relative standard deviation from run to run, leaving out
	// outliers, or 0 if unknown.
	Noise float64
	// SumOfSquares and DF, its degrees of freedom, give the noise that a change
	// between two runs is tested against.
	SumOfSquares, DF float64
	// Sensitivity is the smallest relative regression that would alert soon, or 0 if there
	// are too few results for any to.
	Sensitivity float64
	// SharedNoise is the part of the variance that other workloads of a run have too.
	SharedNoise float64
	// Flaky names the kind of noise that Noise hides, if there is one.
	Flaky string
}

// Judged reports whether the state has a level.
func (s TrackState) Judged() bool { return s.Level != Level{} }

// Streak is how many commits in a row a track must have results for to count as
// regularly measured. Only such a track can alert that it has vanished.
const Streak = 5

// Steps returns all steps, retired ones too, in order of id.
func (l Findings) Steps() []*Step {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.steps
}

// Bisected reports whether a bisection has narrowed the range that a step has now.
func (l Findings) Bisected(s *Step) bool {
	b := s.Bisection
	return b.Commit != "" && b.OfBase == l.Run(s.BaseRun).Commit && b.OfCommit == l.Run(s.Run).Commit
}

// Unbisected returns a copy of a step that has the range of its runs.
func (s *Step) Unbisected() *Step {
	whole := *s
	whole.Bisection = Bisection{}
	return &whole
}

// Commits returns the ends of a step's commit range, as narrow as it is known. Both are empty for a step
// that is due to a new toolchain or machine.
func (l Findings) Commits(s *Step) (base, commit string) {
	if s.Verdict == series.VerdictEnvironment {
		return "", ""
	} else if l.Bisected(s) {
		return s.Bisection.Base, s.Bisection.Commit
	}
	return l.Run(s.BaseRun).Commit, l.Run(s.Run).Commit
}

// State returns a track's state, which is zero if it has none.
func (l Findings) State(track TrackID) TrackState {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.states[track]
}

func (ch *changes) loadSteps(ctx context.Context, db queryer) error {
	steps, err := collect(ctx, db, func(s *Step) []any {
		return []any{
			&s.ID, &s.Incident, &s.Track, &s.BaseRun, &s.Run, &s.Before, &s.After, &s.Confidence, &s.Drift, fromJSON{&s.Phases},
			&s.Verdict, &s.State, &s.Alert, &s.Decision.State, &s.Decision.Note, fromMillis{&s.Decision.At}, &s.Decision.All, &s.Decision.Level, &s.Adjusted,
			&s.RecoveredRun, &s.RecoveredTrack, fromJSON{&s.Bisection},
		}
	}, `SELECT id, incident_id, track_id, base_run_id, run_id, level_before, level_after, confidence, drift, phases,
			verdict, state, news, decision, note, decided_at, decided_all, decided_on, adjusted, recovered_run, recovered_track, bisection FROM steps`)
	if err != nil {
		return err
	}
	for i := range steps {
		ch.steps[steps[i].ID] = &steps[i]
	}
	type row struct {
		track TrackID
		TrackState
	}
	states, err := collect(ctx, db, func(r *row) []any {
		return []any{
			&r.track, &r.Baseline, &r.Since, &r.Newest, &r.LastRun, &r.StreakRun, &r.Noise, &r.SumOfSquares, &r.DF, &r.MaxMissed, &r.Replaced,
			&r.Sensitivity, &r.SharedNoise, &r.Flaky,
		}
	}, `SELECT track_id, baseline, since, newest, last_run, streak_run, noise, sum_of_squares, df, max_missed, replaced,
			sensitivity, shared_noise, flaky FROM track_states`)
	for _, r := range states {
		ch.states[r.track] = r.TrackState
	}
	return err
}

// PutStep stores a step, as a new one if it has no ID.
func (tx *StepTx) PutStep(s Step) error {
	if err := tx.recordIncident(s); err != nil {
		return err
	}
	id, err := tx.insert(`INSERT OR REPLACE INTO steps VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		s.ID, s.Incident, s.Track, s.BaseRun, s.Run, s.Before, s.After, s.Confidence, s.Drift, toJSON{s.Phases},
		s.Verdict, s.State, s.Alert, s.Decision.State, s.Decision.Note, toMillis(s.Decision.At), s.Decision.All, s.Decision.Level, s.Adjusted,
		s.RecoveredRun, s.RecoveredTrack, toJSON{s.Bisection})
	s.ID = StepID(id)
	tx.changes.steps[s.ID] = &s
	return err
}

// PutState stores a track's state. The zero TrackState removes it.
func (tx *StepTx) PutState(track TrackID, s TrackState) error {
	if tx.catalog.states[track] == s {
		return nil
	}
	tx.changes.states[track] = s
	if s == (TrackState{}) {
		return tx.exec(`DELETE FROM track_states WHERE track_id = ?`, track)
	}
	return tx.exec(`INSERT OR REPLACE INTO track_states VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		track, s.Baseline, s.Since, s.Newest, s.LastRun, s.StreakRun, s.Noise, s.SumOfSquares, s.DF, s.MaxMissed, s.Replaced, s.Sensitivity, s.SharedNoise, s.Flaky)
}

// Pages reports whether the step causes an alert that notifies someone. An
// improvement never does.
func (s *Step) Pages() bool {
	return s.Alert == Alerting && (s.Verdict == series.VerdictRegression || s.Verdict == series.VerdictEnvironment)
}
