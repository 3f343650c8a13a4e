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

func (ch *changes) loadSteps(ctx context.Context, db queryer) error {
	steps, err := collect(ctx, db, func(s *Step) []any {
		return []any{
			&s.ID, &s.Incident, &s.Track, &s.BaseRun, &s.Run, &s.Before, &s.After, &s.Confidence, &s.Drift, fromJSON{&s.Phases},
			&s.Verdict, &s.State, &s.Alert, &s.Decision.State, &s.Decision.Note, fromMillis{&s.Decision.At}, &s.Decision.All, &s.Decision.Level, &s.Adjusted,
			&s.RecoveredRun, &s.RecoveredTrack, fromJSON{&s.Bisection},
		}
	}, `SELECT id, incident_id, track_id, base_run_id, run_id, level_before, level_after, confidence, drift, phases,
			verdict, state, news, decision, note, decided_at, decided_all, decided_on, adjusted, recovered_run, recovered_track, bisection FROM steps`)
	for i := range steps {
		ch.steps[steps[i].ID] = &steps[i]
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

// Pages reports whether the step causes an alert that notifies someone. An
// improvement never does.
func (s *Step) Pages() bool {
	return s.Alert == Alerting && (s.Verdict == series.VerdictRegression || s.Verdict == series.VerdictEnvironment)
}
