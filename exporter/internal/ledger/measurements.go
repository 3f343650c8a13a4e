package ledger

import "context"

// Measurements returns the results that stand in a run, with their repetitions.
func (l *Ledger) Measurements(ctx context.Context, run RunID) ([]Result, error) {
	entries, err := readJournal(ctx, l.readers, `run_id = ?`, run)
	return replay(entries), err
}
