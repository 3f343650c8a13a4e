// Package gather makes the sides of a comparison, from the ledger or from files.
// A side says which commit it was taken to mean, and what it lacks.
package gather

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// Stored finds sides in a ledger.
type Stored struct {
	Ledger  ledger.Findings
	Config  *config.Config
	History *history.History
}

// A search is one request's view of the ledger.
type search struct {
	Stored
	view  *history.View
	runs  []*ledger.Run // those with results
	notes map[ledger.RunID]ledger.Notes
}

func (s Stored) search(ctx context.Context, suite string) (*search, error) {
	// Notes are read first: a shard must not count before its results do.
	notes, err := s.Ledger.Notes(ctx)
	view := s.History.Refresh(ctx)
	runs := filter(view.Runs(), func(r *ledger.Run) bool { return r.Results > 0 && (suite == "" || r.Suite == suite) })
	return &search{Stored: s, view: view, runs: runs, notes: notes}, err
}

// Sides returns the sides that texts name, the base first. With no suite, they
// have all suites that a head has. It may fail with an [Error].
func (s Stored) Sides(ctx context.Context, suite string, texts []string) ([]compare.Side, error) {
	q, err := s.search(ctx, suite)
	if err != nil {
		return nil, err
	}
	selections := make([]*selection, len(texts))
	for i, text := range texts {
		if selections[i], err = q.selectRuns(text); err != nil {
			return nil, err
		}
	}
	base, suites := selections[0], []string(nil)
	for _, head := range selections[1:] {
		suites = append(suites, suitesOf(head.runs)...)
	}
	if err := base.keepSuites(suites); err != nil {
		return nil, err
	}

	choices := make([][]choice, len(texts))
	for i, head := range selections[1:] {
		for _, suite := range suitesOf(head.runs) {
			choices[i+1] = append(choices[i+1], q.chooseHead(suite, head, selections))
		}
	}
	for _, suite := range suitesOf(base.runs) {
		var head revision
		if i := slices.IndexFunc(choices[1], func(c choice) bool { return c.revision[0].Suite == suite }); i >= 0 {
			head = choices[1][i].revision
		}
		chosen, err := q.chooseBase(ctx, suite, selections, head)
		if err != nil {
			return nil, err
		}
		choices[0] = append(choices[0], chosen)
	}

	sides := make([]compare.Side, len(texts))
	for i := range sides {
		if sides[i], err = q.load(ctx, texts[i], choices[i]); err != nil {
			return nil, err
		}
		sides[i].NamesMachine = slices.Contains(selections[i].named, series.Machine)
	}
	return sides, nil
}

// Side returns one side, to be compared with files. If those are of a pull request
// and this is their base, head has their labels. It may fail with an [Error].
func (s Stored) Side(ctx context.Context, suite, text string, head result.Labels) (compare.Side, error) {
	q, err := s.search(ctx, suite)
	if err != nil {
		return compare.Side{}, err
	}
	selected, err := q.selectRuns(text)
	if err != nil {
		return compare.Side{}, err
	}
	suites := suitesOf(prefer(selected.runs, func(r *ledger.Run) bool { return r.Suite == head.Suite }))
	if len(suites) > 1 {
		return compare.Side{}, Error{error: fmt.Errorf("%s is in the suites %s: choose one with --suite", text, strings.Join(suites, ", "))}
	}
	var draft revision
	if ledger.IsPullRequest(head.Branch) {
		draft = revision{{Labels: head, Time: cmp.Or(head.CommitTime, time.Now()).UnixMilli()}}
	}
	chosen, err := q.chooseBase(ctx, suites[0], []*selection{selected}, draft)
	if err != nil {
		return compare.Side{}, err
	}
	side, err := q.load(ctx, text, []choice{chosen})
	side.NamesMachine = slices.Contains(selected.named, series.Machine)
	return side, err
}

// Runs returns a side for each of some runs.
func (s Stored) Runs(ctx context.Context, runs ...*ledger.Run) (sides []compare.Side, err error) {
	q := &search{Stored: s, view: s.History.View()}
	for _, run := range runs {
		side, err := q.load(ctx, run.ID.String(), []choice{{revision: revision{run}}})
		if err != nil {
			return nil, err
		}
		sides = append(sides, side)
	}
	return sides, nil
}

func suitesOf(runs []*ledger.Run) (suites []string) {
	for _, run := range runs {
		suites = with(suites, run.Suite)
	}
	return suites
}

// with adds a text to a sorted set, unless it is empty.
func with(set []string, text string) []string {
	if i, found := slices.BinarySearch(set, text); !found && text != "" {
		return slices.Insert(set, i, text)
	}
	return set
}
