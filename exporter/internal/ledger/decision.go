package ledger

import (
	"context"
	"slices"
	"time"
)

// A Decision is a person's triage of a step.
type Decision struct {
	// State is acknowledged or dismissed. It is empty if nobody has decided or, where At
	// is set, if the step has been reopened.
	State string
	Note  string
	At    time.Time
	// All reports that it applies to the whole incident, including steps found later.
	All bool
	// Level is the step's After at the time of the decision.
	Level float64
}

// A DecisionID identifies a record of a decision. Ids count from 1 without gaps.
type DecisionID int64

// A DecisionRecord is an entry in the history of decisions. None is ever changed.
type DecisionRecord struct {
	ID DecisionID
	// Steps are those that it was about, in order of id.
	Steps []StepID
	// State is acknowledged, dismissed, or open for a reopening.
	State, Note, By string
	At              time.Time
}

// DecisionsOn returns the decisions that were about any of some steps, oldest first.
func (l Findings) DecisionsOn(steps ...*Step) (found []*DecisionRecord) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, d := range l.decisions {
		if slices.ContainsFunc(steps, func(s *Step) bool { _, has := slices.BinarySearch(d.Steps, s.ID); return has }) {
			found = append(found, d)
		}
	}
	return found
}

func (ch *changes) loadDecisions(ctx context.Context, db queryer) error {
	all, err := collect(ctx, db, func(d *DecisionRecord) []any {
		return []any{&d.ID, fromJSON{&d.Steps}, &d.State, &d.Note, &d.By, fromMillis{&d.At}}
	}, `SELECT id, steps, state, note, decided_by, decided_at FROM decisions`)
	for i := range all {
		ch.decisions[all[i].ID] = &all[i]
	}
	return err
}

// AddDecision adds to the history of decisions.
func (tx *StepTx) AddDecision(d DecisionRecord) error {
	id, err := tx.insert(`INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?)`, toJSON{d.Steps}, d.State, d.Note, d.By, toMillis(d.At))
	d.ID = DecisionID(id)
	tx.changes.decisions[d.ID] = &d
	return err
}
