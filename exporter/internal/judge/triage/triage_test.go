package triage

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/parsers/result"
)

// A suite has a commit c<n> on each day n, and is judged after every run.
type suite struct {
	*testing.T
	dir    string
	ledger *ledger.Ledger
	random *rand.Rand
	labels result.Labels
	parts  map[int]ledger.Part
	triage *Triage
	now    time.Time
	// commit names the commit of a day.
	commit func(day int) string
}

func newSuite(t *testing.T) *suite {
	t.Parallel()
	s := &suite{
		T: t, dir: t.TempDir(), random: rand.New(rand.NewPCG(1, 1)), labels: ledgertest.Labels(""), parts: map[int]ledger.Part{},
		commit: func(day int) string { return fmt.Sprint("c", day) },
	}
	s.restart("")
	return s
}

// restart opens the ledger anew, with the given settings.
func (s *suite) restart(settings string) {
	s.Helper()
	if s.ledger != nil {
		s.ledger.Close()
	}
	name := filepath.Join(s.dir, "config.yml")
	writeErr := os.WriteFile(name, []byte(settings), 0o600)
	c, err := config.Load(name)
	if err := errors.Join(writeErr, err); err != nil {
		s.Fatal(err)
	}
	s.ledger = ledgertest.Open(s, s.dir)
	log := slog.New(slog.NewTextHandler(s.Output(), nil))
	h := history.New(s.ledger.Findings, &c, log)
	alerter := alerting.New(s.ledger.AlertWriter, h, alerting.Options{Config: &c, OwnURL: "http://own", GrafanaURL: "http://grafana/", Destinations: func() []config.Destination {
		return []config.Destination{{Name: "all"}}
	}})
	s.triage = New(s.ledger.StepWriter, h, &c, alerter.Update, log)
}

// run adds the commits from one day up to another, with a level for each workload.
func (s *suite) run(from, until int, levels ...float64) {
	s.Helper()
	for day := from; day < until; day++ {
		s.add(day, day+1, levels...)
		s.sync()
	}
}

// add is run with no judging. A level of 0 leaves a workload out.
func (s *suite) add(from, until int, levels ...float64) {
	s.Helper()
	for day := from; day < until; day++ {
		var samples []result.Sample
		for i, level := range levels {
			if level != 0 {
				samples = append(samples, ledgertest.Time(fmt.Sprint("w", i), level*(1+0.003*s.random.NormFloat64())))
			}
		}
		s.addSamples(day, samples...)
	}
}

func (s *suite) addSamples(day int, samples ...result.Sample) {
	s.Helper()
	s.labels.Commit = s.commit(day)
	s.parts[day] = ledgertest.AddRun(s, s.ledger, s.labels, ledgertest.Day(day), samples...)
	if ledgertest.Day(day).After(s.now) {
		s.now = ledgertest.Day(day)
	}
}

func (s *suite) sync() {
	s.Helper()
	if err := s.triage.Sync(s.Context(), s.now); err != nil {
		s.Fatal(err)
	}
}

func (s *suite) expect(want ...string) {
	s.Helper()
	var got []string
	for _, step := range s.ledger.Steps() {
		got = append(got, fmt.Sprintf("%v %v %s %s..%s %s %s", step.ID, step.Incident, s.ledger.Track(step.Track).Workload,
			s.ledger.Run(step.BaseRun).Commit, s.ledger.Run(step.Run).Commit, step.Verdict, step.State))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("got  %q\nwant %q", got, want)
	}
}

// told checks the messages in the outbox, takes them out, and returns them.
func (s *suite) told(want ...string) (alerts []ledger.Alert) {
	s.Helper()
	messages, err := s.ledger.Outbox.Messages(s.Context())
	var got []string
	for _, m := range messages {
		name := m.Alert.Name
		if !m.Alert.EndedAt.IsZero() {
			name = "resolved " + name
		}
		got, alerts = append(got, name), append(alerts, m.Alert)
		err = errors.Join(err, s.ledger.Outbox.Remove(s.Context(), m, "all"))
	}
	if err != nil || !slices.Equal(got, want) {
		s.Fatalf("got the messages %q and error %v, want %q\n%+v", got, err, want, alerts)
	}
	return alerts
}

func (s *suite) decide(target, state string) {
	s.Helper()
	if _, err := s.triage.Decide(s.Context(), Request{Target: target, State: state, Note: "why", At: s.now}); err != nil {
		s.Fatal(err)
	}
}

func (s *suite) expectBaseline(want float64) {
	s.Helper()
	if got := s.ledger.State(1); got.Baseline < want*0.99 || got.Baseline > want*1.01 {
		s.Errorf("got the baseline %v, want about %v", got.Baseline, want)
	}
}

func TestAStepKeepsItsIDFromSuspicionToRecovery(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1, 1, 1)
	s.expect()
	s.run(20, 21, 1.2, 1, 0.5)
	s.expect("s1 i1 w0 c19..c20 regression suspected", "s2 i1 w2 c19..c20 improvement suspected")

	s.restart("")
	s.run(21, 30, 1.2, 1, 0.5)
	s.expect("s1 i1 w0 c19..c20 regression open", "s2 i1 w2 c19..c20 improvement open")
	s.expectBaseline(1)

	s.run(30, 35, 0.9, 1, 0.5)
	s.expect("s1 i1 w0 c19..c20 regression recovered", "s2 i1 w2 c19..c20 improvement open", "s3 i2 w0 c29..c30 improvement open")
	s.expectBaseline(0.9)
	s.told("BenchmarkRegression", "resolved BenchmarkRegression")
}

func TestASpikeLeavesNoStep(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.run(20, 21, 3)
	s.run(21, 25, 1)
	s.expect("s1 i1 w0 c19..c20 regression retired")
}

func TestLateRunsNarrowTheRangeAndKeepTheIDs(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.run(40, 50, 1.2)
	s.expect("s1 i1 w0 c19..c40 regression open")
	s.run(30, 31, 1)
	s.run(35, 36, 1.2)
	s.expect("s1 i1 w0 c30..c35 regression open")
}

func TestMachinesShareAnIncidentAndNeighbouringCommitsDoNot(t *testing.T) {
	s := newSuite(t)
	for _, s.labels.Machine = range []string{"a", "b"} {
		s.run(0, 20, 1, 1)
		s.run(20, 21, 2, 1)
		s.run(21, 25, 2, 2)
	}
	s.expect("s1 i1 w0 c19..c20 regression open", "s2 i2 w1 c20..c21 regression open",
		"s3 i1 w0 c19..c20 regression open", "s4 i2 w1 c20..c21 regression open")
}

func TestRerunsOfACommitConfirmNothing(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	for range 4 {
		s.run(20, 21, 1.2)
	}
	s.expect("s1 i1 w0 c19..c20 regression suspected")
}

func TestLaterRerunsOfOldCommitsCloseNothing(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.run(20, 24, 2)
	for i := range 4 {
		ledgertest.AddRun(t, s.ledger, ledgertest.Labels(fmt.Sprint("c", i)), ledgertest.Day(30+i), ledgertest.Time("w0", 1))
	}
	s.sync()
	s.expect("s1 i1 w0 c19..c20 regression open")
}

func TestWithdrawnResultsTakeTheirStepAlong(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.run(20, 24, 2)
	for day := 20; day < 24; day++ {
		ledgertest.Rewrite(t, s.ledger, s.parts[day], time.Now())
	}
	s.sync()
	s.expect("s1 i1 w0 c19..c20 regression retired")
}

func TestPullRequestsHaveNoSteps(t *testing.T) {
	s := newSuite(t)
	s.labels.Branch = "pr/7"
	s.run(0, 10, 1)
	s.run(10, 15, 2)
	s.expect()
}

func TestDecisionsLastAndCoverLateSteps(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1, 1, 1)
	s.restart("detection: [{workload: w2, one_off: true}]")
	s.run(20, 24, 2, 2, 0)
	s.told("BenchmarkRegression")
	s.decide("s2", "dismissed")
	s.told()
	s.decide("c19..c20", "acknowledged")
	s.told("resolved BenchmarkRegression")
	s.expectBaseline(2)

	s.restart("")
	s.add(20, 28, 0, 0, 2) // A late shard.
	s.run(24, 28, 2, 2, 0)
	s.expect("s1 i1 w0 c19..c20 regression acknowledged", "s2 i1 w1 c19..c20 regression acknowledged", "s3 i1 w2 c19..c20 regression acknowledged")
	s.run(28, 32, 1, 2, 2)
	if got := s.ledger.Steps()[0]; got.State != "recovered" || got.Decision.Note != "why" {
		t.Errorf("got %+v, want it recovered with its note", got)
	}
	if _, err := s.triage.Decide(t.Context(), Request{Target: "c2", State: "dismissed"}); !errors.As(err, new(NoMatchError)) {
		t.Errorf("the start of a commit's name gave %v", err)
	}
}

func TestOnlyAHashIsNamedByItsStart(t *testing.T) {
	for _, tc := range []struct {
		format, typed string
		names         bool
	}{
		{"v1.0.%d", "v1.0.2", false},
		{"v1.0.%d", "v1.0.20", true},
		{"%dabcdef", "20ABC", true},
	} {
		t.Run(tc.typed, func(t *testing.T) {
			s := newSuite(t)
			s.commit = func(day int) string { return fmt.Sprintf(tc.format, day) }
			s.add(0, 20, 1)
			s.add(20, 24, 2)
			s.sync()
			if _, err := s.triage.Decide(t.Context(), Request{Target: tc.typed, State: "dismissed"}); (err == nil) != tc.names {
				t.Errorf("got the error %v", err)
			}
		})
	}
}

func TestADecisionHidesNothingElse(t *testing.T) {
	t.Run("a larger step in its place", func(t *testing.T) {
		s := newSuite(t)
		s.run(0, 30, 1)
		s.run(30, 31, 1.5)
		s.decide("i1", "dismissed")
		s.run(31, 32, 1)
		s.run(32, 40, 3)
		s.told("BenchmarkRegression")
	})
	t.Run("a wider range", func(t *testing.T) {
		s := newSuite(t)
		s.restart("detection: [{one_off: true}]")
		s.run(0, 20, 1, 1)
		s.run(20, 24, 1, 0)
		s.run(24, 30, 1.1, 0)
		s.decide("i1", "dismissed")
		s.run(30, 34, 1.1, 3)
		s.told("BenchmarkRegression", "resolved BenchmarkRegression", "BenchmarkRegression")
	})
	t.Run("a drift that goes on", func(t *testing.T) {
		s := newSuite(t)
		s.add(0, 60, 1)
		drift := func(from, until int) {
			for day := from; day < until; day++ {
				s.run(day, day+1, 1+0.001*float64(day-60))
			}
		}
		drift(60, 130)
		first := s.ledger.Steps()[len(s.ledger.Steps())-1]
		s.decide(first.Incident.String(), "acknowledged")
		drift(130, 200)
		if last := s.ledger.Steps()[len(s.ledger.Steps())-1]; !first.Drift || last.ID == first.ID || !last.Pages() {
			t.Errorf("after %+v came %+v, want another step that alerts", first, last)
		}
	})
}

func TestTheWayBackFromADismissedDipIsNoRegression(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.run(20, 26, 0.8)
	s.decide("s1", "dismissed")
	s.run(26, 36, 1)
	s.told()
	s.expectBaseline(1)
}

func TestARegressionRecoversInTheToolchainThatTookOver(t *testing.T) {
	s := newSuite(t)
	s.restart("detection: [{measure: time, budget: 1.2}]")
	s.run(0, 20, 1)
	s.run(20, 30, 1.5)
	s.labels.Toolchain = "new"
	s.run(30, 40, 1.5)
	s.told("BenchmarkOverBudget", "BenchmarkRegression")
	s.run(40, 45, 1)
	s.told("resolved BenchmarkOverBudget", "resolved BenchmarkRegression")
}

func TestPoliciesApplyInOrderAndOnRestart(t *testing.T) {
	s := newSuite(t)
	s.add(0, 20, 1, 1, 1, 0.001, 1)
	s.add(20, 24, 1.2, 1.2, 1.2, 0.002, 1.2)
	s.sync()
	s.restart(`detection:
  - {min_change: 25%, min_absolute_change: 0.002}
  - {workload: "w[124]", min_change: 5%}
  - {workload: w1, better: higher}
  - {workload: w2, ignore: true}`)
	s.sync()
	s.expect("s1 i1 w0 c19..c20 regression retired", "s2 i1 w1 c19..c20 improvement open", "s3 i1 w2 c19..c20 regression retired",
		"s4 i1 w3 c19..c20 regression retired", "s5 i1 w4 c19..c20 regression open")
}

func TestANewToolchainIsNoCommitsFault(t *testing.T) {
	s := newSuite(t)
	s.labels.Toolchain = "old"
	s.run(0, 20, 1, 1, 1)
	s.labels.Toolchain = "new"
	s.run(20, 26, 1.1, 1, 0.8)
	s.expect("s1 i1 w0 c19..c20 environment open", "s2 i1 w2 c19..c20 environment open")
	a := s.told("BenchmarkEnvironmentChanged")[0]
	if want := "s: 2 workloads changed when new took over from old"; a.Summary != want || a.CompareURL != "" {
		t.Errorf("got %+v, want %q and no commits", a, want)
	}
}

func TestAStepSoonAfterAHandoverIsNotTheMachines(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	s.labels.Machine = "new"
	s.run(20, 23, 1)
	s.run(23, 30, 2)
	s.expect("s1 i1 w0 c22..c23 regression open")
}

func TestASecondMachineTakesNothingOver(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1)
	for day := 20; day < 40; day++ {
		s.labels.Machine = "slow"
		s.run(day, day+1, 2)
		s.labels.Machine = ""
		s.run(day, day+1, 1)
	}
	s.told()
}

func TestAStepNamesItsPhasesAndAPhaseCanStepAlone(t *testing.T) {
	s := newSuite(t)
	for day := range 24 {
		grown := 0.0
		if day >= 20 {
			grown = 1
		}
		phase := func(workload, phase, parent string, value float64) result.Sample {
			sample := ledgertest.Time(workload, value)
			sample.Phase, sample.ParentPhase = phase, parent
			return sample
		}
		s.addSamples(day,
			phase("w", "total", "", 10+4*grown), phase("w", "front", "total", 5+3*grown), phase("w", "front/lex", "front", 1),
			phase("w", "front/parse", "front", 4+3*grown), phase("w", "back", "total", 4+grown), phase("w", "link", "total", 1),
			phase("flat", "total", "", 10), phase("flat", "a", "total", 5+grown), phase("flat", "b", "total", 5-grown))
	}
	s.sync()
	want := [3]ledger.PhaseShare{{Phase: "front/parse", Share: 0.75}, {Phase: "back", Share: 0.25}}
	if got := s.ledger.Steps()[0].Phases; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	const description = "w 10 s → 14 s (+40.0%), most of all in front/parse; flat a 5 s → 6 s (+20.0%)"
	if got := s.told("BenchmarkRegression")[0].Description; got != description {
		t.Errorf("got %q, want %q", got, description)
	}
}

func TestTheErrorsOfOffsetsMakeNoSteps(t *testing.T) {
	for name, toolchainOf := range map[string]func(day int) string{
		"many toolchains":        func(day int) string { return fmt.Sprint("go", day/4) },
		"one tried, later taken": func(day int) string { return fmt.Sprint(day == 30 || day >= 50) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSuite(t)
			for day := range 120 {
				s.labels.Toolchain = toolchainOf(day)
				s.add(day, day+1, slices.Repeat([]float64{1}, 200)...)
			}
			s.sync()
			for _, step := range s.ledger.Steps() {
				if step.Verdict != "environment" && step.State == "open" {
					t.Errorf("got %+v", step)
				}
			}
		})
	}
}
