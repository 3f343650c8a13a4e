package triage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
)

// Narrow records that the steps with some ids came in a part of their range. They keep
// their runs, their incident and so their alert, which only gets a new text. A finding replaces
// the last one, and one of the whole range that has no author only takes that back.
func (t *Triage) Narrow(ctx context.Context, ids []string, found ledger.Bisection, now time.Time) error {
	if err := t.awaitImport(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.sync(ctx, now, decisions{}); err != nil {
		return err
	}
	byID := map[string]*ledger.Step{}
	for _, s := range t.ledger.Steps() {
		byID[s.ID.String()] = s
	}
	if err := t.ledger.Update(ctx, now, func(tx *ledger.StepTx) error {
		for _, id := range ids {
			if byID[id] == nil {
				return NoMatchError{fmt.Errorf("there is no step %q", id)}
			}
			s := *byID[id].Unbisected()
			// Without a clone, only the last commit of a range is known.
			if commits := t.view.Commits(&s); len(commits) == 0 || len(commits) > 1 &&
				!slices.ContainsFunc(commits, func(c gitlog.Commit) bool { return selector.Commit(found.Commit).Matches(c.Hash) }) {
				return NoMatchError{fmt.Errorf("%s is not in the range of %s", found.Commit, id)}
			}
			found.OfBase, found.OfCommit = t.ledger.Commits(&s)
			if found.Author != "" || !selector.Commit(found.Base).Matches(found.OfBase) || !selector.Commit(found.Commit).Matches(found.OfCommit) {
				s.Bisection = found
			}
			if err := tx.PutStep(s); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return t.judged(ctx, t.view, now)
}
