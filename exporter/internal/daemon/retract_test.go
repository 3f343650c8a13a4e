package daemon

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/setup/demo"
	"github.com/benchtail/benchtail/exporter/series"
)

func TestAStepGoesWithItsResultsAndReturnsWithItsAck(t *testing.T) {
	drops := t.TempDir()
	if err := demo.Compiler.Write(drops, time.Now()); err != nil {
		t.Fatal(err)
	}
	client, _ := start(t, drops, t.TempDir())
	await(t, client, `bench_incident_open_steps{verdict="regression"} > 0`)
	regression := func() api.Step {
		steps, err := client.Steps(t.Context(), true)
		if err != nil {
			t.Fatal(err)
		}
		i := slices.IndexFunc(steps, func(s api.Step) bool { return s.Workload == "generics" && s.Phase == "total" })
		if i < 0 {
			return api.Step{}
		}
		return steps[i]
	}
	step := regression()
	if _, err := client.Decide(t.Context(), api.Decision{Target: step.ID, State: series.StateAcknowledged, Note: "known"}); err != nil {
		t.Fatal(err)
	}
	runs, err := client.Runs(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	since := slices.DeleteFunc(runs.Runs, func(r api.Run) bool { return r.Time.Before(step.Time) })
	for _, run := range since {
		if _, err := client.Retract(t.Context(), api.Retract{Target: run.ID, Workloads: []string{"generics"}, Reason: "why"}); err != nil {
			t.Fatal(err)
		}
	}
	if left := regression(); left.ID != "" {
		t.Errorf("the step is still there: %+v", left)
	}
	for _, run := range since {
		if _, err := client.Restore(t.Context(), api.Restore{Target: run.ID}); err != nil {
			t.Fatal(err)
		}
	}
	if back := regression(); back.ID != step.ID || back.State != series.StateAcknowledged || back.Note != "known" {
		t.Errorf("got %+v, want %s acknowledged", back, step.ID)
	}
}

func TestAnAlertEndsWithTheRetractionAndDoesNotFireAgain(t *testing.T) {
	drops := t.TempDir()
	if err := demo.Compiler.Write(drops, time.Now()); err != nil {
		t.Fatal(err)
	}
	client, _ := start(t, drops, t.TempDir())
	const firing = `bench_incident_open_steps{verdict="regression"} > 0`
	await(t, client, firing)
	steps, stepsErr := client.Steps(t.Context(), false)
	runs, err := client.Runs(t.Context(), 0)
	if err := errors.Join(stepsErr, err); err != nil {
		t.Fatal(err)
	}
	step := steps[slices.IndexFunc(steps, func(s api.Step) bool { return s.Alerting })]
	since := slices.DeleteFunc(runs.Runs, func(r api.Run) bool { return r.Time.Before(step.Time) })
	for _, change := range []func(api.Run) (api.Correction, error){
		func(r api.Run) (api.Correction, error) {
			return client.Retract(t.Context(), api.Retract{Target: r.Commit, Reason: "why"})
		},
		func(r api.Run) (api.Correction, error) {
			return client.Restore(t.Context(), api.Restore{Target: r.Commit})
		},
	} {
		for _, run := range since {
			if _, err := change(run); err != nil {
				t.Fatal(err)
			}
		}
		if reply, err := client.Query(t.Context(), firing, ""); err != nil || string(reply.Data.Result) != "[]" {
			t.Errorf("got %s and error %v, want no alert", reply.Data.Result, err)
		}
	}
}
