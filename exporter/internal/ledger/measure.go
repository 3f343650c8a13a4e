package ledger

import (
	"context"
	"fmt"

	"github.com/benchtail/benchtail/parsers/result"
)

// A MeasureKey names a measure within a suite.
type MeasureKey struct {
	Suite string
	// PullRequest is empty for the measure that the suite's branches share. Each pull
	// request has its own, so that it cannot set a unit or direction for the branches.
	PullRequest string
	Measure     string
}

func measureKeyOf(t *result.Track) MeasureKey {
	if IsPullRequest(t.Branch) {
		return MeasureKey{t.Suite, t.Branch, t.Measure}
	}
	return MeasureKey{t.Suite, "", t.Measure}
}

// A Measure is the unit and the better direction of a measure, as its first results set them.
type Measure struct {
	Unit   result.Unit
	Better result.Direction
}

func (m Measure) agreesWith(other Measure) bool {
	return m.Unit == other.Unit && (m.Better == other.Better || m.Better == result.UnknownDirection || other.Better == result.UnknownDirection)
}

// A MeasureError reports a sample whose unit or direction contradicts its measure's.
type MeasureError struct {
	MeasureKey
	Workload     string
	Known, Given Measure
}

func (e *MeasureError) Error() string {
	known, given := "the unit "+string(e.Known.Unit), "the unit "+string(e.Given.Unit)
	if e.Known.Unit == e.Given.Unit {
		known, given = string(e.Known.Better)+" as better", string(e.Given.Better)+" as better"
	}
	owner := fmt.Sprintf("suite %q", e.Suite)
	if e.PullRequest != "" {
		owner = e.PullRequest + " of " + owner
	}
	return fmt.Sprintf("workload %q gives measure %q with %s, but %s has it with %s: use another measure name or another suite",
		e.Workload, e.Measure, given, owner, known)
}

// Measures returns the measures of all suites and pull requests.
func (l Results) Measures() map[MeasureKey]Measure {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.measures
}

// MeasureOf returns the measure of a track. A pull request uses the direction of
// its suite's branches, if they have one for the same unit.
func (l Results) MeasureOf(t *Track) Measure {
	measures := l.Measures()
	if shared := measures[MeasureKey{t.Suite, "", t.Measure}]; shared.Unit == t.Unit && shared.Better != result.UnknownDirection {
		return shared
	}
	return measures[measureKeyOf(&t.Track)]
}

func (ch *changes) loadMeasures(ctx context.Context, db queryer) error {
	type row struct {
		key     MeasureKey
		measure Measure
	}
	rows, err := collect(ctx, db, func(r *row) []any {
		return []any{&r.key.Suite, &r.key.PullRequest, &r.key.Measure, &r.measure.Unit, &r.measure.Better}
	}, `SELECT suite, pull_request, measure, unit, better FROM measures`)
	for _, r := range rows {
		ch.measures[r.key] = r.measure
	}
	return err
}

// checkMeasure checks a sample against the measure of its track. The first sample
// sets the unit, and the first that has a better direction sets that. A pull
// request must also agree with its suite's branches.
func (tx *DropTx) checkMeasure(t *result.Track, s *result.Sample) error {
	key, given := measureKeyOf(t), Measure{s.Unit, s.Better}
	if key.PullRequest != "" {
		shared := MeasureKey{key.Suite, "", key.Measure}
		if known, ok := tx.measure(shared); ok && !known.agreesWith(given) {
			return &MeasureError{MeasureKey: shared, Workload: s.Workload, Known: known, Given: given}
		}
	}
	switch known, ok := tx.measure(key); {
	case ok && !known.agreesWith(given):
		return &MeasureError{MeasureKey: key, Workload: s.Workload, Known: known, Given: given}
	case ok && (given.Better == known.Better || given.Better == result.UnknownDirection):
		return nil
	}
	tx.changes.measures[key] = given
	return tx.exec(`INSERT OR REPLACE INTO measures VALUES (?, ?, ?, ?, ?)`, key.Suite, key.PullRequest, key.Measure, string(s.Unit), string(s.Better))
}

func (tx *DropTx) measure(key MeasureKey) (Measure, bool) {
	if m, ok := tx.changes.measures[key]; ok {
		return m, true
	}
	m, ok := tx.catalog.measures[key]
	return m, ok
}
