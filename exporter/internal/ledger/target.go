package ledger

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/selector"
)

// A TargetError reports that the target of a retraction or restoration matches
// nothing, or is ambiguous.
type TargetError struct {
	error
	Ambiguous bool
}

var retractionID = regexp.MustCompile(`^x\d+$`)

// findRuns returns the run whose id is target, or all runs of the commit that it
// names, which must be in one suite. It skips empty runs.
func findRuns(all []*Run, target, suite string) ([]RunID, error) {
	var found []*Run
	for _, run := range all {
		if suite != "" && run.Suite != suite {
			continue
		}
		switch {
		case run.ID.String() == target && run.Expired:
			return nil, TargetError{error: fmt.Errorf("%s has expired", target)}
		case run.Empty():
		case run.ID.String() == target:
			return []RunID{run.ID}, nil
		case selector.Commit(target).Matches(run.Commit):
			found = append(found, run)
		}
	}
	if len(found) == 0 {
		if suite != "" {
			suite = fmt.Sprintf(" in the suite %q", suite)
		}
		return nil, TargetError{error: fmt.Errorf("%q names no run with results%s: give an id such as r12, or %d or more digits of a commit, as benchtail runs lists them",
			target, suite, selector.ShortestCommit)}
	}
	var (
		ids             []RunID
		suites, commits []string
	)
	for _, run := range found {
		ids, suites, commits = append(ids, run.ID), append(suites, run.Suite), append(commits, run.Commit)
	}
	slices.Sort(suites)
	slices.Sort(commits)
	suites, commits = slices.Compact(suites), slices.Compact(commits)
	if len(suites) > 1 {
		return nil, TargetError{fmt.Errorf("%s is in the suites %s: choose one with --suite", target, strings.Join(suites, ", ")), true}
	}
	// The same commit may be stored both as a short hash and as a full one.
	if slices.ContainsFunc(commits, func(c string) bool { return !selector.Commit(commits[len(commits)-1]).Matches(c) }) {
		return nil, TargetError{fmt.Errorf("%s fits the commits %s: give more of it", target, strings.Join(commits, ", ")), true}
	}
	return ids, nil
}
