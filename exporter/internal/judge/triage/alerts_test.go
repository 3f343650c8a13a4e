package triage

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

func TestOneAlertTellsOfManyWorkloads(t *testing.T) {
	s := newSuite(t)
	s.restart(`detection: [{alert_labels: {owner: all}}]`)
	s.labels.Subject, s.labels.URL = "Check bounds", "https://example.com/o/r/actions/runs/5"
	slower := slices.Repeat([]float64{1.2}, 300)
	slower[7] = 2
	s.add(0, 20, slices.Repeat([]float64{1}, 300)...)
	s.run(20, 26, slower...)
	a := s.told("BenchmarkRegression")[0]
	for got, want := range map[string]string{
		a.Summary:                             "s: 300 workloads got worse in c19..c20 (Check bounds)",
		a.Description[:3]:                     "w7 ",
		a.Labels["owner"]:                     "all",
		a.TriageURL:                           "http://own/incidents/" + a.Labels["incident_id"],
		a.CompareURL:                          "https://example.com/o/r/compare/c19...c20",
		a.DashboardURL:                        "http://grafana/d/benchtail-workload?var-branch=main&var-measure=time&var-suite=s&var-workload=w7",
		a.Description[len(a.Description)-14:]: "; and 295 more",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	s.restart("")
	s.run(26, 28, slower...)
	s.told()
	s.decide(a.Labels["incident_id"], "acknowledged")
	s.told("resolved BenchmarkRegression")
	key, closed := slices.Collect(maps.Keys(s.ledger.Alerts()))[0], s.now
	for _, after := range []time.Duration{23 * time.Hour, 25 * time.Hour} {
		s.now = closed.Add(after)
		s.sync()
		if held, ok := s.ledger.Alerts()[key]; ok != (after < 24*time.Hour) || held.Value != 0 {
			t.Errorf("after %v: got %+v", after, held)
		}
	}
}

func TestManySmallStepsMakeOneAlert(t *testing.T) {
	s := newSuite(t)
	s.add(0, 40, slices.Repeat([]float64{1}, 100)...)
	s.run(40, 80, slices.Repeat([]float64{1.009}, 100)...)
	s.told("BenchmarkRegression")
}

func TestAnImportAlertsOnlyOnWhatIsRecent(t *testing.T) {
	for name, add := range map[string]func(*suite, int, int, ...float64){"at once": (*suite).add, "run by run": (*suite).run} {
		t.Run(name, func(t *testing.T) {
			s := newSuite(t)
			s.restart("detection: [{one_off: true}]") // Here runs arrive when they were made.
			s.now = ledgertest.Day(100)
			add(s, 0, 30, 1, 1)
			add(s, 30, 95, 2, 1)
			add(s, 95, 101, 2, 2)
			s.sync()
			s.expect("s1 i1 w0 c29..c30 regression open", "s2 i2 w1 c94..c95 regression open")
			if got := s.told("BenchmarkRegression")[0].Labels["incident_id"]; got != "i2" {
				t.Errorf("%s has alerted", got)
			}
		})
	}
}

func TestAStepThatMonthlyRunsConfirmIsRecent(t *testing.T) {
	s := newSuite(t)
	for month := range 13 {
		s.run(30*month, 30*month+1, 1+float64(month/10))
	}
	s.told("BenchmarkRegression")
}

func TestBudgets(t *testing.T) {
	s := newSuite(t)
	s.restart(`detection: [{measure: time, budget: 1.5}, {workload: w1, better: higher}]`)
	s.run(0, 1, 1, 2)
	s.told()
	s.run(1, 2, 2, 1)
	if got := s.told("BenchmarkOverBudget")[0]; got.Value != 2 || !strings.Contains(got.Description, "against a budget of 1.5 s") {
		t.Errorf("got %+v", got)
	}
	s.run(2, 3, 1, 2)
	s.told("resolved BenchmarkOverBudget")
}

func TestOnlyARegularWorkloadVanishes(t *testing.T) {
	s := newSuite(t)
	for week := range 6 {
		s.run(7*week, 7*week+1, 1, 1, 1)
		s.run(7*week+1, 7*week+7, 1, 1, 0)
	}
	s.run(42, 44, 1, 0, 0)
	s.told()
	s.run(44, 45, 1, 0, 0)
	if got := s.told("BenchmarkWorkloadVanished")[0].Description; got != "w1" {
		t.Errorf("got %q, want w1", got)
	}
	s.run(45, 46, 1, 1, 0)
	s.told("resolved BenchmarkWorkloadVanished")
}

func TestSilenceIsJudgedByARunnersOwnSchedule(t *testing.T) {
	weekdays := func(s *suite) {
		for week := range 4 {
			s.add(7*week, 7*week+5, 1)
		}
	}
	for name, tc := range map[string]struct {
		settings string
		history  func(*suite)
		// The last run is on day 25.
		day    int
		silent bool
	}{
		"a weekend":       {"", weekdays, 29, false},
		"a week":          {"", weekdays, 32, true},
		"a daily runner":  {"", func(s *suite) { s.add(0, 26, 1) }, 29, true},
		"long dead":       {"", weekdays, 90, false},
		"marked one-off":  {"detection: [{suite: s, one_off: true}]", weekdays, 32, false},
		"a few probes":    {"", func(s *suite) { s.add(22, 26, 1) }, 32, false},
		"pull requests":   {"", func(s *suite) { s.labels.Branch = "pr/1"; weekdays(s) }, 32, false},
		"a new machine's": {"", func(s *suite) { weekdays(s); s.labels.Machine = "new"; s.add(26, 33, 1) }, 32, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSuite(t)
			s.restart(tc.settings)
			tc.history(s)
			s.now = ledgertest.Day(tc.day)
			s.sync()
			if !tc.silent {
				s.told()
				return
			}
			s.told("BenchmarkRunnerSilent")
			s.run(tc.day, tc.day+1, 1)
			s.told("resolved BenchmarkRunnerSilent")
		})
	}
}
