package triage

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// withRepository gives a suite a repository with a commit for each of 40 days.
func withRepository(s *suite) (git func(input string, args ...string) string, hashes []string) {
	dir := s.TempDir()
	git = func(input string, args ...string) string {
		s.Helper()
		cmd := exec.Command("git", append([]string{"-C", dir}, args...)...)
		cmd.Stdin, cmd.Env = strings.NewReader(input), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := cmd.CombinedOutput()
		if err != nil {
			s.Fatalf("git %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	git("", "init", "-b", "main")
	var commits strings.Builder
	for day := range 40 {
		fmt.Fprintf(&commits, "commit refs/heads/main\ncommitter t <t@example.com> %d +0000\ndata <<E\nDay %d\nE\n", ledgertest.Day(day).Unix(), day)
	}
	git(commits.String(), "fast-import", "--quiet")
	hashes = strings.Fields(git("", "rev-list", "--reverse", "main"))
	s.restart(fmt.Sprintf("repositories: [{path: %q}]", dir))
	s.commit = func(day int) string { return hashes[day] }
	return git, hashes
}

func TestABisectingRunTakesItsPlaceInGitsOrder(t *testing.T) {
	s := newSuite(t)
	_, hashes := withRepository(s)
	subjects := func() (list []string) {
		for _, c := range s.triage.history.View().Commits(s.ledger.Steps()[0]) {
			list = append(list, c.Subject)
		}
		return list
	}
	s.run(0, 20, 1)
	s.run(23, 30, 2)
	if got, want := subjects(), []string{"Day 20", "Day 21", "Day 22", "Day 23"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	// These are dated when they ran, and name their commits in short.
	s.commit = func(day int) string { return hashes[day-10][:9] }
	s.run(30, 31, 1)
	s.run(31, 32, 2)
	s.expect(fmt.Sprintf("s1 i1 w0 %.9s..%.9s regression open", hashes[20], hashes[21]))
	if got, want := subjects(), []string{"Day 21"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	s.told("BenchmarkRegression")
}

func TestARangeThatABisectHasSplitIsDecidedInParts(t *testing.T) {
	s := newSuite(t)
	_, hashes := withRepository(s)
	s.run(0, 20, 1, 1)
	s.run(30, 36, 2, 2)
	s.add(20, 22, 1, 1)
	s.add(22, 28, 2, 1)
	s.run(28, 30, 2, 2)
	s.decide(hashes[22], "acknowledged")
	s.expect(fmt.Sprintf("s1 i1 w0 %s..%s regression acknowledged", hashes[21], hashes[22]), fmt.Sprintf("s2 i1 w1 %s..%s regression open", hashes[27], hashes[28]))
}

func TestADecisionOutlastsARebase(t *testing.T) {
	s := newSuite(t)
	git, hashes := withRepository(s)
	s.run(0, 20, 1)
	s.run(20, 24, 2)
	s.decide("i1", "acknowledged")
	git("", "update-ref", "refs/heads/main", hashes[19])
	s.commit = func(day int) string { return fmt.Sprintf("%040d", day) }
	s.run(24, 28, 2)
	s.expect(fmt.Sprintf("s1 i1 w0 %s..%040d regression acknowledged", hashes[19], 24))
}

func TestAForcePushTakesItsResultsOutOfDetection(t *testing.T) {
	s := newSuite(t)
	git, hashes := withRepository(s)
	s.run(0, 20, 1)
	s.run(20, 24, 2)
	s.told("BenchmarkRegression")
	git("", "update-ref", "refs/heads/main", hashes[19])
	s.sync()
	s.told("resolved BenchmarkRegression")
	s.expectBaseline(1)
}

func TestCommitsThatTheCloneHasYetToFetchCount(t *testing.T) {
	s := newSuite(t)
	withRepository(s)
	s.run(20, 40, 1)
	s.commit = func(day int) string { return fmt.Sprintf("%040d", day) }
	s.run(40, 44, 2)
	s.told("BenchmarkRegression")
}
