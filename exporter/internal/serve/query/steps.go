package query

import (
	"cmp"
	"context"
	"math"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
)

func (e *Engine) eachStep(s *selection, visit func(*ledger.Step, *ledger.Track, *ledger.Run) error) error {
	for _, step := range e.ledger.Steps() {
		if t := e.ledger.Track(step.Track); step.State != ledger.StateRetired && s.matchesTrack(t) {
			if err := visit(step, t, e.ledger.Run(step.Run)); err != nil {
				return err
			}
		}
	}
	return nil
}

// stepReader returns a reader of one value from each step. It leaves out NaN.
func (e *Engine) stepReader(valueOf func(*ledger.Step) float64) func(context.Context, *selection) error {
	return func(_ context.Context, s *selection) error {
		return e.eachStep(s, func(step *ledger.Step, t *ledger.Track, run *ledger.Run) error {
			if value := valueOf(step); !math.IsNaN(value) {
				return s.emitState(projection.OfTrack(t, s.family.Name, series.StepID, step.ID.String()), run.Time, value)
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

func adjustedRatio(s *ledger.Step) float64 { return 1 + cmp.Or(s.Adjusted, math.NaN()) }

func (e *Engine) stepTimestamp(s *ledger.Step) float64 { return seconds(e.ledger.Run(s.Run).Time) }

func (e *Engine) readStepInfo(_ context.Context, s *selection) error {
	return e.eachStep(s, func(step *ledger.Step, t *ledger.Track, run *ledger.Run) error {
		base, commit := e.ledger.Commits(step)
		return s.emitState(projection.OfTrack(t, s.family.Name,
			series.StepID, step.ID.String(), series.IncidentID, step.Incident.String(),
			series.Commit, commit, series.BaseCommit, base,
			series.Verdict, step.Verdict, series.State, step.State,
		), run.Time, 1)
	})
}

func (e *Engine) readIncidentInfo(_ context.Context, s *selection) error {
	for _, in := range e.ledger.Incidents() {
		if in.State == ledger.StateRetired {
			continue
		}
		base, commit := e.ledger.Commits(in.Typical)
		if err := s.emitState(projection.Series(s.family.Name,
			series.Suite, in.Run.Suite, series.IncidentID, in.ID.String(),
			series.Commit, commit, series.BaseCommit, base, series.State, in.State,
		), in.Run.Time, 1); err != nil {
			return err
		}
	}
	return nil
}

// readAlerts reads the gauges that alert rules watch.
func (e *Engine) readAlerts(_ context.Context, s *selection) error {
	for _, a := range e.ledger.Alerts() {
		if a.Family == s.family.Name {
			if err := s.emitState(projection.Series(a.Family, pairs(a.Labels)...), a.Since, a.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

// readAlertInfo reads the text of alerts. Rules of earlier releases take any series of an incident
// from bench_alert_info, so there each has the text of the whole.
func (e *Engine) readAlertInfo(_ context.Context, s *selection) error {
	for _, a := range e.ledger.Alerts() {
		if a.Family == "" || a.Name == "" || s.family.Name == series.RoutedAlertInfo && a.Labels[series.IncidentID] == "" {
			continue
		}
		if whole := a.Incident; s.family.Name == series.AlertInfo && whole.Summary != "" {
			a.Summary, a.Description, a.DashboardURL, a.CompareURL = whole.Summary, whole.Description, whole.DashboardURL, whole.CompareURL
		}
		l := projection.Series(s.family.Name, append(pairs(a.Identity()),
			series.Alert, a.Name, series.Summary, a.Summary, series.Description, a.Description,
			series.DashboardURL, a.DashboardURL, series.TriageURL, a.TriageURL, series.CompareURL, a.CompareURL)...)
		if err := s.emitState(l, a.Since, 1); err != nil {
			return err
		}
	}
	return nil
}

func pairs(labels map[string]string) (list []string) {
	for name, value := range labels {
		list = append(list, name, value)
	}
	return list
}
