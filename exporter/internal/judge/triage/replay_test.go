package triage

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// corpusDir holds other projects' results, which cannot be distributed with this one.
const corpusDir = "../../../../../shared/corpus"

// The long replays take minutes.
func skipUnlessLong(t *testing.T) {
	if os.Getenv("BENCHTAIL_YEAR") == "" {
		t.Skip("set BENCHTAIL_YEAR=1 to run it")
	}
}

// corpusRuns returns the runs of the files that match a pattern, in the order in which they were made.
func corpusRuns(t *testing.T, pattern string) (runs []result.Run) {
	fsys := os.DirFS(corpusDir)
	names, err := fs.Glob(fsys, pattern)
	if len(names) == 0 {
		t.Skipf("there is no %s in %s (%v)", pattern, corpusDir, err)
	}
	reader, err := ingest.NewReader(config.Default(), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		for parsed, err := range reader.Read(ingest.Input{FS: fsys, Name: name, DropPath: name}, time.Now()) {
			if err != nil {
				t.Fatal(err)
			}
			runs = append(runs, parsed.Runs...)
		}
	}
	slices.SortStableFunc(runs, func(a, b result.Run) int { return a.RunTime.Compare(b.RunTime) })
	return runs
}

// replay judges after each run, and returns the regressions that were ever open,
// as they were when they opened, and the alerts about regressions.
func (s *suite) replay(runs []result.Run) (opened map[ledger.StepID]*ledger.Step, alerts []ledger.Alert) {
	opened = map[ledger.StepID]*ledger.Step{}
	for _, run := range runs {
		ledgertest.AddRun(s, s.ledger, run.Labels, ingest.TimeOf(run.Labels), run.Samples...)
		s.now = run.RunTime
		s.sync()
		for _, step := range s.ledger.Steps() {
			if step.State == series.StateOpen && step.Verdict == series.VerdictRegression {
				opened[step.ID] = cmp.Or(opened[step.ID], step)
			}
		}
	}
	messages, err := s.ledger.Outbox.Messages(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	for _, m := range messages {
		if a := m.Alert; a.EndedAt.IsZero() && (a.Name == series.AlertRegression || a.Name == series.AlertDrift) {
			if slices.ContainsFunc(alerts, func(b ledger.Alert) bool { return maps.Equal(a.Labels, b.Labels) }) {
				s.Errorf("%v alerts twice", a.Labels)
			}
			alerts = append(alerts, a)
			s.Logf("%s %s %s\n\t%s", a.StartedAt.Format(time.DateOnly), a.Labels[series.IncidentID], a.Summary, a.Description)
		}
	}
	return opened, alerts
}

func TestSlangDayByDay(t *testing.T) {
	runs := corpusRuns(t, "slang/results/daily/*/results.json")
	s := newSuite(t)
	opened, alerts := s.replay(runs)
	for _, want := range []struct{ workload, phase, commit string }{
		{"serialize/", "writeSerializedModuleAST", "8f0c3515d"},
		{"interface_depth/", "total", "6c837d317"},
	} {
		found := false
		for _, step := range opened {
			track := s.ledger.Track(step.Track)
			found = found || strings.HasPrefix(track.Workload, want.workload) && track.Phase == want.phase && track.Measure == result.Time &&
				strings.HasPrefix(s.ledger.Run(step.Run).Commit, want.commit) &&
				slices.ContainsFunc(alerts, func(a ledger.Alert) bool { return a.Labels[series.IncidentID] == step.Incident.String() })
		}
		if !found {
			t.Errorf("no regression opened and alerted for %+v", want)
		}
	}

	for _, id := range slices.Sorted(maps.Keys(opened)) {
		base, commit := s.ledger.Commits(opened[id])
		now := s.ledger.Steps()[id-1]
		t.Logf("%v %.9s..%.9s %s: now %s", now.Incident, base, commit, display.Track(s.ledger.Track(now.Track).Track), now.State)
	}

	incidents := map[ledger.IncidentID]int{}
	for _, step := range s.ledger.Steps() {
		base, commit := s.ledger.Commits(step)
		if step.Verdict == series.VerdictImprovement && step.State == series.StateOpen && fmt.Sprintf("%.9s..%.9s", base, commit) == "0864e60e6..ff45b15ed" {
			incidents[step.Incident]++
		}
	}
	if t.Logf("%d regressions opened; the improvement has the steps %v", len(opened), incidents); len(incidents) != 1 {
		t.Errorf("the improvement is %d incidents, want 1", len(incidents))
	}
}

func TestLongRealHistoriesAreMostlyQuiet(t *testing.T) {
	skipUnlessLong(t)
	for _, name := range []string{"hyper", "markdown-it-py", "action-examples"} {
		t.Run(name, func(t *testing.T) {
			runs, points := corpusRuns(t, "gab/"+name+".data.js"), 0
			for _, run := range runs {
				points += len(run.Samples)
			}
			opened, alerts := newSuite(t).replay(runs)
			t.Logf("%d regressions opened on %d points (%.2f%%), with %d alerts", len(opened), points, 100*float64(len(opened))/float64(points), len(alerts))
			if 100*len(opened) >= points {
				t.Error("that is 1% or more")
			}
		})
	}
}

// noises have a standard deviation of about 1, outliers aside. They take their last value.
var noises = []func(r *rand.Rand, last float64) float64{
	func(r *rand.Rand, _ float64) float64 { return r.NormFloat64() },
	func(r *rand.Rand, _ float64) float64 { return (math.Exp(0.6*r.NormFloat64()) - 1) / 0.79 },
	func(r *rand.Rand, _ float64) float64 { // spikes
		if r.Float64() < 0.03 {
			return 5 + 15*r.Float64()
		}
		return r.NormFloat64()
	},
	func(r *rand.Rand, _ float64) float64 { return (r.NormFloat64() + 6*float64(r.IntN(10)/7)) / 2.93 }, // two modes
	func(r *rand.Rand, last float64) float64 { return 0.6*last + 0.8*r.NormFloat64() },
	func(r *rand.Rand, _ float64) float64 { return 2 * math.Round(r.NormFloat64()/2) },
	func(*rand.Rand, float64) float64 { return 0 },
}

func TestAQuietYearAlertsOnlyOnItsPlantedStep(t *testing.T) {
	skipUnlessLong(t)
	const tracks, commits, planted, plantedAt = 2652, 365, 700, 300
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, noise := rand.New(rand.NewPCG(seed, 9)), make([]float64, tracks)
			runs := make([]result.Run, commits)
			for day := range runs {
				runs[day].Labels = ledgertest.Labels(fmt.Sprint("c", day))
				runs[day].RunTime = ledgertest.Day(day)
				for w := range tracks {
					noise[w] = noises[w%len(noises)](random, noise[w])
					sigmas := noise[w]
					if w == planted && day >= plantedAt {
						sigmas += 5
					}
					size := []float64{0.005, 0.01, 0.02, 0.05}[w/len(noises)%4]
					runs[day].Samples = append(runs[day].Samples, ledgertest.Time(fmt.Sprint("w", w), 1+size*sigmas))
				}
			}
			opened, alerts := newSuite(t).replay(runs)
			others := slices.DeleteFunc(slices.Clone(alerts), func(a ledger.Alert) bool { return strings.Contains(a.Description, fmt.Sprint("w", planted, " ")) })
			t.Logf("%d regressions opened; %d false alerts", len(opened), len(others))
			if len(others) > 4 || len(alerts)-len(others) != 1 {
				t.Errorf("got %d false alerts and %d for the planted step, want at most 4 and exactly 1", len(others), len(alerts)-len(others))
			}
		})
	}
}
