package ledger

import (
	"context"
	"strconv"
	"time"
)

// A StepID numbers a step, counting from 1 without gaps.
type StepID int64

func (id StepID) String() string { return "s" + strconv.FormatInt(int64(id), 10) }

// StateRetired is the state of a step that the detector no longer finds. It is
// shown nowhere, and is kept so that the step has the same id should it return.
const StateRetired = "retired"

// A Step is a lasting change of level in one track.
type Step struct {
	ID       StepID
	Incident IncidentID
	Track    TrackID
	// BaseRun is the last run at the old level, and Run the first at the new.
	BaseRun, Run  RunID
	Before, After float64
	// Verdict and State hold the values of the labels of those names.
	Verdict, State string
	// ClosedAt is when it last stopped being open.
	ClosedAt time.Time
}

// A Baseline is the level that a track's newest value is judged against.
type Baseline struct {
	Level float64
	// Since is the time of the level's first run, in Unix milliseconds.
	Since int64
}

// Steps returns all steps, retired ones too, in order of id.
func (c *catalog) Steps() []*Step {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.steps
}

// Baseline returns a track's baseline, if it has one.
func (c *catalog) Baseline(track TrackID) (Baseline, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	b := c.baselines[track]
	return b, b != Baseline{}
}

func (ch *changes) loadSteps(ctx context.Context, db queryer) error {
	steps, err := collect(ctx, db, func(s *Step) []any {
		return []any{&s.ID, &s.Incident, &s.Track, &s.BaseRun, &s.Run, &s.Before, &s.After, &s.Verdict, &s.State, fromMillis{&s.ClosedAt}}
	}, `SELECT id, incident_id, track_id, base_run_id, run_id, level_before, level_after, verdict, state, closed_at FROM steps`)
	if err != nil {
		return err
	}
	for i := range steps {
		ch.steps[steps[i].ID] = &steps[i]
	}
	type row struct {
		track    TrackID
		baseline Baseline
	}
	baselines, err := collect(ctx, db, func(r *row) []any { return []any{&r.track, &r.baseline.Level, &r.baseline.Since} },
		`SELECT track_id, level, since FROM baselines`)
	for _, r := range baselines {
		ch.baselines[r.track] = r.baseline
	}
	return err
}

// PutStep stores a step, as a new one if it has no ID.
func (tx *Tx) PutStep(s Step) error {
	id, err := tx.insert(`INSERT OR REPLACE INTO steps VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		s.ID, s.Incident, s.Track, s.BaseRun, s.Run, s.Before, s.After, s.Verdict, s.State, toMillis(s.ClosedAt))
	s.ID = StepID(id)
	tx.changes.steps[s.ID] = &s
	return err
}

// PutBaseline stores a track's baseline. The zero Baseline removes it.
func (tx *Tx) PutBaseline(track TrackID, b Baseline) error {
	if tx.catalog.baselines[track] == b {
		return nil
	}
	tx.changes.baselines[track] = b
	return tx.exec(`INSERT OR REPLACE INTO baselines VALUES (?, ?, ?)`, track, b.Level, b.Since)
}
