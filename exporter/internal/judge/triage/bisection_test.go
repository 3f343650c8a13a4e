package triage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// newGap returns a suite in which two workloads have got worse in c35..c40.
func newGap(t *testing.T) *suite {
	s := newSuite(t)
	s.add(15, 36, 1, 1)
	s.add(40, 46, 2, 2)
	s.sync()
	return s
}

func (s *suite) narrow(id string, day int) {
	s.Helper()
	found := ledger.Bisection{Base: s.commit(day - 1), Commit: s.commit(day), Subject: fmt.Sprint("Day ", day), Author: "Ann"}
	if err := s.triage.Narrow(s.Context(), []string{id}, found, s.now); err != nil {
		s.Fatal(err)
	}
}

func TestACommitNamesOnlyTheStepsThatWereBisectedToIt(t *testing.T) {
	for _, c := range []struct {
		second       int
		target, want string
	}{
		{39, "c37", "[s1]"},
		{39, "c38..c39", "[s2]"},
		{39, "c35..c40", "[s1 s2]"},
		{37, "c37", "[s1 s2]"},
		{40, "c40", "[s2]"},
		{0, "c37", "[s1]"},
		{0, "c40", "[s2]"},
		{0, "c35..c40", "[s1 s2]"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			s := newGap(t)
			if s.narrow("s1", 37); c.second != 0 {
				s.narrow("s2", c.second)
			}
			if ids, err := s.triage.Decide(t.Context(), Request{Target: c.target, State: "acknowledged", At: s.now}); fmt.Sprint(ids) != c.want {
				t.Errorf("got %v and the error %v", ids, err)
			}
		})
	}
}

func TestAnAlertNamesACommitOnlyIfItMadeAllItsSteps(t *testing.T) {
	s := newGap(t)
	expect := func(span, rest string) {
		t.Helper()
		base, commit := s.ledger.Commits(s.ledger.Incidents()[0].Typical)
		var got []string
		for _, a := range s.ledger.Alerts() {
			got = append(got, a.Summary, a.Incident.Summary)
		}
		if want := "s: 2 workloads got worse in " + span + rest; base+".."+commit != span || !slices.Equal(got, []string{want, want}) {
			t.Errorf("got %s..%s and %s, want %s", base, commit, strings.Join(got, "; "), want)
		}
	}
	s.narrow("s1", 37)
	expect("c35..c40", "")
	s.narrow("s2", 37)
	expect("c36..c37", " (Day 37, by Ann)")
	s.narrow("s2", 39)
	expect("c35..c40", "")
	s.decide("s1", "acknowledged")
	expect("c35..c40", "")
}

func TestABisectionOfTheWholeRangeTakesBackAnEarlierOne(t *testing.T) {
	s := newGap(t)
	s.narrow("s1", 37)
	if err := s.triage.Narrow(t.Context(), []string{"s1"}, ledger.Bisection{Base: "c35", Commit: "c40"}, s.now); err != nil || s.ledger.Bisected(s.ledger.Steps()[0]) {
		t.Errorf("got %+v and the error %v", s.ledger.Steps()[0].Bisection, err)
	}
}

func TestABisectionRaisesNoAlertOnHalfAnImport(t *testing.T) {
	s := newGap(t)
	s.told(series.AlertRegression)
	// The second workload gets worse again, and recovers in files that have yet to be read.
	s.add(46, 56, 2, 3)
	s.triage.Flush = func(context.Context) error {
		if _, read := s.parts[56]; !read {
			s.add(56, 66, 2, 2)
		}
		return nil
	}
	s.narrow("s1", 37)
	s.told()
}
