package ledger

import (
	"context"
)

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

// State returns a track's state, which is zero if it has none.
func (l Findings) State(track TrackID) TrackState {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.states[track]
}

func (ch *changes) loadStates(ctx context.Context, db queryer) error {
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
