package triage

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
)

// A NoMatchError says that a target names no step that can be decided on.
type NoMatchError struct{ error }

// Decide records what a person has made of the steps that a target names, and
// returns their ids. A target is a step's id, an incident's id, a commit range
// BASE..COMMIT, or the commit that ends one. A suite, if given, narrows it.
// Results that are still being read or judged count first.
func (t *Triage) Decide(ctx context.Context, target, suite string, d ledger.Decision) ([]ledger.StepID, error) {
	if err := t.awaitImport(ctx); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.sync(ctx, d.At, nil); err != nil {
		return nil, err
	}
	target = t.ledger.ResolveIncident(target)
	d.At = d.At.UTC().Truncate(time.Millisecond)
	decisions := map[ledger.StepID]ledger.Decision{}
	for _, in := range t.ledger.Incidents() {
		if suite != "" && in.Run.Suite != suite {
			continue
		}
		live := slices.DeleteFunc(in.Steps, func(s *ledger.Step) bool { return s.State == ledger.StateRetired || s.State == series.StateRecovered })
		named := t.named(live, target)
		d.All = len(named) == len(live) && !slices.ContainsFunc(named, func(s *ledger.Step) bool { return s.ID.String() == target })
		for _, s := range named {
			d.Level = s.After
			decisions[s.ID] = d
		}
	}
	if len(decisions) == 0 {
		return nil, NoMatchError{fmt.Errorf("%q names no step that can be decided on: give an id such as s12 or i3, or a range, as benchtail steps lists them", target)}
	}
	return slices.Sorted(maps.Keys(decisions)), t.sync(ctx, d.At, decisions)
}

// awaitImport returns once the files that have come are in the ledger, and no more
// follow for a moment. It waits for no further ones past longestWait.
func (t *Triage) awaitImport(ctx context.Context) error {
	for deadline := time.Now().Add(longestWait); ; {
		if err := t.Flush(ctx); err != nil {
			return err
		}
		_, grown := t.ledger.Head()
		select {
		case <-grown:
			if time.Now().After(deadline) {
				return nil
			}
		case <-time.After(lull):
			return nil
		}
	}
}

// named returns those of an incident's steps that a target names. A range takes
// in those that may have been misplaced, but not those that a bisect has parted from it.
func (t *Triage) named(steps []*ledger.Step, target string) []*ledger.Step {
	i := slices.IndexFunc(steps, func(s *ledger.Step) bool { return t.hasRange(s, target) })
	return slices.DeleteFunc(slices.Clone(steps), func(s *ledger.Step) bool {
		near := i >= 0 && t.spanOf(t.view, s).overlaps(t.spanOf(t.view, steps[i]), maxTolerance)
		return !near && s.ID.String() != target && s.Incident.String() != target
	})
}

func (t *Triage) hasRange(s *ledger.Step, target string) bool {
	base, commit := t.ledger.Commits(s)
	if from, to, isRange := strings.Cut(target, ".."); isRange {
		return selector.Commit(from).Matches(base) && selector.Commit(strings.TrimPrefix(to, ".")).Matches(commit)
	}
	return selector.Commit(target).Matches(commit)
}
