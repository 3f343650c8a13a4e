package triage

import (
	"errors"
	"fmt"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

func TestAReopenedIncidentAlertsAgain(t *testing.T) {
	for _, state := range []string{"acknowledged", "dismissed"} {
		t.Run(state, func(t *testing.T) {
			s := newSuite(t)
			s.run(0, 20, 1, 1)
			s.run(20, 26, 1.5, 1.5)
			s.decide("i1", state)
			s.run(26, 28, 1.5, 1.5)
			s.decide("s2", "open")
			s.restart("{}")
			s.run(28, 30, 1.5, 1.5)
			s.told("BenchmarkRegression", "resolved BenchmarkRegression", "BenchmarkRegression")
			steps := s.ledger.Steps()
			if past := s.ledger.DecisionsOn(steps...); steps[0].State != state || !steps[1].Pages() || len(past) != 2 || past[0].State != state || past[1].State != "open" {
				t.Errorf("got the steps %+v, %+v and %d decisions", steps[0], steps[1], len(past))
			}
			if _, err := s.triage.Decide(t.Context(), Request{Target: "s2", State: "open", At: s.now}); !errors.As(err, new(NoMatchError)) {
				t.Errorf("reopening an open step gave %v", err)
			}
		})
	}
}

func TestADecisionOnAnOlderPageIsRefused(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.run(20, 26, 1.5)
	s.decide("i1", "acknowledged")
	for seen, refused := range []bool{true, false} {
		_, err := s.triage.Decide(t.Context(), Request{Target: "s1", State: "dismissed", At: s.now, Seen: new(ledger.DecisionID(seen))})
		if errors.As(err, new(ConflictError)) != refused {
			t.Errorf("having seen %d decisions: %v", seen, err)
		}
	}
}

func TestALaterRegressionInheritsAnAckButNoDismissal(t *testing.T) {
	for state, want := range map[string][]string{
		"acknowledged": {"BenchmarkRegression", "resolved BenchmarkRegression"},
		"dismissed":    {"BenchmarkRegression", "resolved BenchmarkRegression", "BenchmarkRegression"},
	} {
		t.Run(state, func(t *testing.T) {
			s := newSuite(t)
			s.restart("detection: [{workload: w1, ignore: true}]")
			s.run(0, 20, 1, 1)
			s.run(20, 26, 1.5, 2)
			s.decide("i1", state)
			s.restart("{}")
			s.run(26, 27, 1.5, 2)
			s.told(want...)
		})
	}
}

func TestARecoveryAndItsRegressionNameEachOther(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.run(20, 30, 1.5)
	s.run(30, 40, 1)
	steps := s.ledger.Steps()
	if undone := s.ledger.Undone(steps[1]); s.ledger.Recovery(steps[0]) != steps[1] || len(undone) != 1 || undone[0] != steps[0] || s.ledger.Recovery(steps[1]) != nil {
		t.Errorf("got %+v and %+v", steps[0], steps[1])
	}
}

func TestADismissalSparesAnotherWorkloadWhileItsIncidentFires(t *testing.T) {
	s := newSuite(t)
	s.restart("detection: [{workload: w2, ignore: true}]")
	s.run(0, 20, 1, 1, 1)
	s.run(20, 26, 1.5, 1.5, 3)
	s.decide("i1", "dismissed")
	s.decide("s1", "open")
	s.restart("{}")
	s.run(26, 27, 1.5, 1.5, 3)
	if late := s.ledger.Steps()[2]; !late.Pages() {
		t.Errorf("got %+v", late)
	}
}

func TestADismissalDoesNotReachARegressionByWayOfAnImprovement(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.run(20, 26, 1.5)
	s.decide("i1", "dismissed")
	for machine, level := range []float64{0.5, 3} {
		s.labels.Machine = fmt.Sprint("m", machine)
		s.add(0, 20, 0, 1)
		s.add(20, 26, 0, level)
		s.sync()
	}
	if late := s.ledger.Steps()[2]; !late.Pages() {
		t.Errorf("got %+v", late)
	}
}
