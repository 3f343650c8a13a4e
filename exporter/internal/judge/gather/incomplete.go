package gather

import (
	"fmt"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// problemOf says what is wrong with a file, or nothing.
func problemOf(file string, f ledger.Problems) string {
	switch {
	case f.Failed:
		return file + " reports a failure"
	case f.CutShort:
		return file + " is cut short"
	}
	return ""
}

// lacks says why a revision is not whole, or nothing.
func (q *search) lacks(r revision) string {
	type piece struct {
		pool
		shard string
	}
	var (
		arrived shards
		seen    = map[piece]bool{}
	)
	// Only a later run of the same shard makes up for a harness that was killed.
	for _, run := range slices.Backward(r) {
		notes := q.notes[run.ID]
		names := notes.Shards
		if _, hasProblem := notes.Problems[""]; hasProblem || len(names) == 0 {
			names = append([]string{""}, names...)
		}
		for _, shard := range names {
			p := piece{poolOf(run.Labels), shard}
			if problem := problemOf("a file of "+run.ID.String(), notes.Problems[shard]); problem != "" && !seen[p] {
				return problem
			}
			seen[p] = true
			arrived.add(run.Labels, shard)
		}
	}
	return arrived.lack()
}

// lags says which suite of a pull request is still at an earlier push, or nothing.
// On a branch that is no error: a suite may run only at night.
func lags(choices []choice) string {
	for _, a := range choices {
		for _, b := range choices {
			old, next := a.revision[0], b.revision[0]
			if ledger.IsPullRequest(old.Branch) && old.Branch == next.Branch && old.ID < next.ID && old.Commit != "" && next.Commit != "" && !a.revision.has(next.Commit) {
				return fmt.Sprintf("the suite %s is at %s, and %s at %s", old.Suite, display.Commit(old.Commit), next.Suite, display.Commit(next.Commit))
			}
		}
	}
	return ""
}
