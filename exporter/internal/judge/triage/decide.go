package triage

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
)

// A NoMatchError says that a target names no step that can be decided on.
type NoMatchError struct{ error }

// A ConflictError says that someone else has decided on the same steps meanwhile.
type ConflictError struct{ Other *ledger.DecisionRecord }

func (e ConflictError) Error() string {
	return "meanwhile it was " + display.Decision(e.Other.State, e.Other.By, e.Other.Note, e.Other.At)
}

// A Request asks for a decision.
type Request struct {
	// Target is a step's id, an incident's id, a commit range BASE..COMMIT, or the
	// commit that ends one. Suite, if given, narrows it.
	Target, Suite string
	// State is acknowledged or dismissed, or open to undo either.
	State, Note, By string
	At              time.Time
	// Seen, if set, is the last decision on those steps that the person knows of.
	Seen *ledger.DecisionID
}

// Validate checks the state.
func (r Request) Validate() error {
	if r.State != series.StateAcknowledged && r.State != series.StateDismissed && r.State != series.StateOpen {
		return fmt.Errorf("the state is %q, and must be %s, %s or %s", r.State, series.StateAcknowledged, series.StateDismissed, series.StateOpen)
	}
	return nil
}

// decisions are one person's, by step, with their entry for the history. The zero value has none.
type decisions struct {
	byStep map[ledger.StepID]ledger.Decision
	record ledger.DecisionRecord
}

// Decide records what a person has made of some steps, and returns their ids.
// Results that are still being read or judged count first.
func (t *Triage) Decide(ctx context.Context, r Request) ([]ledger.StepID, error) {
	if err := t.awaitImport(ctx); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.sync(ctx, r.At, decisions{}); err != nil {
		return nil, err
	}
	var (
		target, reopens = t.ledger.ResolveIncident(r.Target), r.State == series.StateOpen
		d               = ledger.Decision{State: r.State, Note: r.Note, At: r.At.UTC().Truncate(time.Millisecond)}
		byStep          = map[ledger.StepID]ledger.Decision{}
	)
	if reopens {
		d.State = ""
	}
	for _, in := range t.ledger.Incidents() {
		if r.Suite != "" && in.Run.Suite != r.Suite {
			continue
		}
		live := slices.DeleteFunc(in.Steps, func(s *ledger.Step) bool { return s.State == ledger.StateRetired || s.State == series.StateRecovered })
		named := t.named(live, target)
		if earlier := t.ledger.DecisionsOn(named...); r.Seen != nil && len(earlier) > 0 && earlier[len(earlier)-1].ID > *r.Seen {
			return nil, ConflictError{earlier[len(earlier)-1]}
		}
		d.All = len(named) == len(live) && !slices.ContainsFunc(named, func(s *ledger.Step) bool { return s.ID.String() == target })
		for _, s := range named {
			if d.Level = s.After; !reopens || s.Decision.State != "" {
				byStep[s.ID] = d
			}
		}
	}
	switch {
	case len(byStep) == 0 && reopens:
		return nil, NoMatchError{fmt.Errorf("%q names no step that is acknowledged or dismissed: benchtail steps --all lists those", target)}
	case len(byStep) == 0:
		return nil, NoMatchError{fmt.Errorf("%q names no step that can be decided on: give an id such as s12 or i3, or a range, as benchtail steps lists them", target)}
	}
	ids := slices.Sorted(maps.Keys(byStep))
	return ids, t.sync(ctx, d.At, decisions{byStep, ledger.DecisionRecord{Steps: ids, State: r.State, Note: r.Note, By: r.By, At: d.At}})
}

// decided returns a step with a decision. One that is reopened alerts again, unless it was never proven.
func decided(s ledger.Step, d ledger.Decision) ledger.Step {
	if s.Decision = d; d.State == "" {
		s.State, s.Alert = series.StateOpen, min(s.Alert, ledger.Alerting)
	}
	return s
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

// named returns those of an incident's steps that a target names. A range of runs takes in
// the steps that may have been misplaced. A bisection is exact, so it neither takes in nor is taken in.
func (t *Triage) named(steps []*ledger.Step, target string) []*ledger.Step {
	i := slices.IndexFunc(steps, func(s *ledger.Step) bool { return !t.ledger.Bisected(s) && t.hasRange(s, target) })
	return slices.DeleteFunc(slices.Clone(steps), func(s *ledger.Step) bool {
		near := i >= 0 && !t.ledger.Bisected(s) && t.spanOf(t.view, s).overlaps(t.spanOf(t.view, steps[i]), maxTolerance)
		return !near && !t.hasRange(s, target) && s.ID.String() != target && s.Incident.String() != target
	})
}

// hasRange reports whether a target is a step's range or its last commit. A bisected step
// also has the range of its runs, which its alert may still show.
func (t *Triage) hasRange(s *ledger.Step, target string) bool {
	base, commit := t.ledger.Commits(s)
	if strings.Contains(target, "..") {
		runsBase, runsCommit := t.ledger.Commits(s.Unbisected())
		return selector.IsRange(target, base, commit) || selector.IsRange(target, runsBase, runsCommit)
	}
	return selector.Commit(target).Matches(commit)
}
