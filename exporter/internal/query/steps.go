package query

import (
	"context"
	"math"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// closedIncidentHold is how long a closed incident's gauge stays at 0. Rules
// look back so as to ride out a restart, and only a 0 resolves them at once.
const closedIncidentHold = 24 * time.Hour

func (e *Engine) eachStep(s *selection, visit func(*ledger.Step, *ledger.Track, *ledger.Run) error) error {
	// In this order, each list has all that the one before it refers to.
	steps, tracks, runs := e.ledger.Steps(), e.ledger.Tracks(), e.ledger.Runs()
	for _, step := range steps {
		if t := tracks[step.Track-1]; step.State != ledger.StateRetired && s.admitsTrack(t) {
			if err := visit(step, t, runs[step.Run-1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// stepReader reads one figure of each step. A figure of NaN is left out.
func (e *Engine) stepReader(figure func(*ledger.Step) float64) func(context.Context, *selection) error {
	return func(_ context.Context, s *selection) error {
		return e.eachStep(s, func(step *ledger.Step, t *ledger.Track, run *ledger.Run) error {
			if value := figure(step); !math.IsNaN(value) {
				return s.emitState(t.Series(s.family.Name, series.StepID, step.ID.String()), run.Time, value)
			}
			return nil
		})
	}
}

func stepRatio(s *ledger.Step) float64 {
	if s.Before == 0 {
		return math.NaN()
	}
	return s.After / s.Before
}

func (e *Engine) stepTimestamp(s *ledger.Step) float64 { return seconds(e.ledger.Run(s.Run).Time) }

func (e *Engine) readStepInfo(_ context.Context, s *selection) error {
	return e.eachStep(s, func(step *ledger.Step, t *ledger.Track, run *ledger.Run) error {
		return s.emitState(t.Series(s.family.Name,
			series.StepID, step.ID.String(), series.IncidentID, step.Incident.String(),
			series.Commit, run.Commit, series.BaseCommit, e.ledger.Run(step.BaseRun).Commit,
			series.Verdict, step.Verdict, series.State, step.State,
		), run.Time, 1)
	})
}

func (e *Engine) readIncidentInfo(_ context.Context, s *selection) error {
	for _, in := range e.ledger.Incidents() {
		if in.State == ledger.StateRetired {
			continue
		}
		if err := s.emitState(ledger.Series(s.family.Name,
			series.Suite, in.Run.Suite, series.IncidentID, in.ID.String(),
			series.Commit, in.Run.Commit, series.BaseCommit, in.BaseRun.Commit, series.State, in.State,
		), in.Run.Time, 1); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) readOpenSteps(_ context.Context, s *selection) error {
	heldSince := e.now().Add(-closedIncidentHold)
	for _, in := range e.ledger.Incidents() {
		open := map[string]float64{} // by verdict
		for _, step := range in.Steps {
			if step.State == series.StateOpen {
				open[step.Verdict]++
			} else if step.ClosedAt.After(heldSince) {
				open[step.Verdict] += 0
			}
		}
		for verdict, count := range open {
			l := ledger.Series(s.family.Name, series.Suite, in.Run.Suite, series.IncidentID, in.ID.String(), series.Verdict, verdict)
			if err := s.emitState(l, in.Run.Time, count); err != nil {
				return err
			}
		}
	}
	return nil
}
