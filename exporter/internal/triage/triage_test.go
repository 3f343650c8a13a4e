package triage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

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
}

func newSuite(t *testing.T) *suite {
	t.Parallel()
	dir := t.TempDir()
	return &suite{t, dir, ledgertest.Open(t, dir), rand.New(rand.NewPCG(1, 1)), ledgertest.Labels(""), map[int]ledger.Part{}}
}

// run adds the commits from one day up to another, with a level for each workload.
func (s *suite) run(from, until int, levels ...float64) {
	s.Helper()
	for day := from; day < until; day++ {
		var samples []result.Sample
		for i, level := range levels {
			samples = append(samples, ledgertest.Time(fmt.Sprint("w", i), level*(1+0.003*s.random.NormFloat64())))
		}
		s.labels.Commit = fmt.Sprint("c", day)
		s.parts[day] = ledgertest.AddRun(s, s.ledger, s.labels, ledgertest.Day(day), samples...)
		s.sync()
	}
}

func (s *suite) sync() {
	s.Helper()
	if err := Sync(s.Context(), s.ledger, ledgertest.Day(999)); err != nil {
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

func (s *suite) expectBaseline(want float64) {
	s.Helper()
	if got, ok := s.ledger.Baseline(1); !ok || got.Level < want*0.99 || got.Level > want*1.01 {
		s.Errorf("got the baseline %v, want about %v", got.Level, want)
	}
}

func TestAStepKeepsItsIDFromSuspicionToRecovery(t *testing.T) {
	s := newSuite(t)
	s.run(0, 20, 1, 1, 1)
	s.expect()
	s.run(20, 21, 1.2, 1, 0.5)
	s.expect("s1 i1 w0 c19..c20 regression suspected", "s2 i1 w2 c19..c20 improvement suspected")

	s.ledger.Close()
	s.ledger = ledgertest.Open(t, s.dir)
	s.run(21, 30, 1.2, 1, 0.5)
	s.expect("s1 i1 w0 c19..c20 regression open", "s2 i1 w2 c19..c20 improvement open")
	s.expectBaseline(1)

	s.run(30, 35, 0.9, 1, 0.5)
	s.expect("s1 i1 w0 c19..c20 regression recovered", "s2 i1 w2 c19..c20 improvement open", "s3 i2 w0 c29..c30 improvement open")
	s.expectBaseline(0.9)
	if s.ledger.Steps()[0].ClosedAt.IsZero() {
		t.Error("the recovered step has no time of closing")
	}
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
