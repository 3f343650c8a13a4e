package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Part is one file's share of a run. It stays the same part when the file is
// appended to or rewritten, so that only the difference is journalled.
type Part struct {
	id  int64
	Run RunID
	// RunTime is the time that the harness reported. The shards of a run have different ones.
	RunTime time.Time
}

func partColumns(p *Part) []any { return []any{&p.id, &p.Run, fromMillis{&p.RunTime}} }

// Parts returns the parts whose results a drop has set, oldest first.
func (tx *DropTx) Parts(drop DropID) ([]Part, error) {
	return collect(tx.ctx, tx.db, partColumns,
		`SELECT id, run_id, run_time FROM parts JOIN drop_parts ON part_id = id WHERE drop_id = ? ORDER BY id`, drop)
}

// PartsAt returns the parts of a suite's commit that have the given run time.
func (tx *DropTx) PartsAt(suite, commit string, runTime time.Time) ([]Part, error) {
	// CROSS JOIN fixes SQLite's join order. Start from the commit if there is one, and
	// else from the time: either selects few rows.
	tables := `runs CROSS JOIN parts INDEXED BY parts_by_run`
	if commit == "" {
		tables = `parts CROSS JOIN runs`
	}
	return collect(tx.ctx, tx.db, partColumns, `SELECT parts.id, run_id, parts.run_time FROM `+tables+`
		WHERE runs.id = run_id AND suite = ? AND commit_hash = ? AND parts.run_time = ?`, suite, commit, toMillis(runTime))
}

// partsOf returns the parts of a run, oldest first.
func (tx *DropTx) partsOf(run RunID) ([]Part, error) {
	return collect(tx.ctx, tx.db, partColumns, `SELECT id, run_id, run_time FROM parts WHERE run_id = ? ORDER BY id`, run)
}

// partResults are all the results that a part's file gives. A retraction only
// decides which of them are live, so files are matched to runs as if nothing were
// retracted.
type partResults struct{ live, retracted []Result }

func (h partResults) all() []Result { return union(h.retracted, h.live) }

func (tx *DropTx) partResults(p Part) (h partResults, err error) {
	entries, err := readJournal(tx.ctx, tx.db, `part_id = ?`, p.id)
	if h.live = replay(entries); err == nil && tx.Run(p.Run).Retracted > 0 {
		h.retracted, err = first(tx.ctx, tx.db, oneColumn[storedResults], `SELECT results FROM retracted_results WHERE part_id = ?`, p.id)
	}
	return h, err
}

// resultsOfOthers returns the live and retracted results of the other parts of p's
// run. For a Part with only Run set, those are all of the run's.
func (tx *DropTx) resultsOfOthers(p Part) ([]Result, error) {
	entries, err := readJournal(tx.ctx, tx.db, `run_id = ? AND part_id != ?`, p.Run, p.id)
	if err != nil {
		return nil, err
	}
	retracted, err := tx.retractedByOthers(p)
	return union(retracted, replay(entries)), err
}

func (tx *DropTx) retractedByOthers(p Part) ([]Result, error) {
	if tx.Run(p.Run).Retracted == 0 {
		return nil, nil
	}
	lists, err := collect(tx.ctx, tx.db, oneColumn[storedResults],
		`SELECT results FROM parts JOIN retracted_results ON part_id = id WHERE run_id = ? AND id != ?`, p.Run, p.id)
	return sortResults(slices.Concat(lists...)), err
}

// IsEmpty reports whether a part has no results, live or retracted. A part whose
// results have expired does not count as empty.
func (tx *DropTx) IsEmpty(p Part) (bool, error) {
	h, err := tx.partResults(p)
	return len(h.live)+len(h.retracted) == 0 && !tx.Run(p.Run).Expired, err
}

// Holds reports whether a part has the values of all the samples. An expired part
// is assumed to have had them.
func (tx *DropTx) Holds(p Part, samples []result.Sample) (bool, error) {
	h, err := tx.partResults(p)
	held, run := h.all(), tx.Run(p.Run)
	return run.Expired || !slices.ContainsFunc(samples, func(s result.Sample) bool {
		r, found := findResult(held, tx.findTrack(run.Track(s.Key)))
		return !found || r.Value != s.Value
	}), err
}

// AddPart adds an empty part to a run.
func (tx *DropTx) AddPart(run RunID, runTime time.Time) (Part, error) {
	id, err := tx.insert(`INSERT INTO parts VALUES (NULL, ?, ?)`, run, toMillis(runTime))
	return Part{id: id, Run: run, RunTime: runTime}, err
}

// Overlaps reports whether another part of p's run has a result for the track of
// any of the samples. To ask about a new part, pass a Part with only Run set.
func (tx *DropTx) Overlaps(p Part, samples []result.Sample) (bool, error) {
	h, err := tx.partResults(p)
	retracted, retractedErr := tx.retractedByOthers(p)
	if err := cmp.Or(err, retractedErr); err != nil {
		return false, err
	}
	own, run, chunks := h.all(), tx.Run(p.Run), map[int64]chunk{}
	for i := range samples {
		track := tx.findTrack(run.Track(samples[i].Key))
		if _, isOwn := findResult(own, track); track == 0 || isOwn {
			continue
		}
		c, ok := chunks[track.Bucket()]
		if !ok {
			if c, err = tx.readChunk(track.Bucket(), run); err != nil {
				return false, err
			}
			chunks[track.Bucket()] = c
		}
		if _, isRetracted := findResult(retracted, track); isRetracted || c.has(track.slot()) {
			return true, nil
		}
	}
	return false, nil
}

// Set replaces the results of a part with samples, which come from drop. They must
// not overlap those of the run's other parts. It may fail with a [*MeasureError].
func (tx *DropTx) Set(p Part, drop DropID, samples []result.Sample) error {
	run := tx.Run(p.Run)
	if run.Expired {
		return nil
	}
	results := make([]Result, len(samples))
	for i := range samples {
		s := &samples[i]
		track, err := tx.trackFor(&run.Labels, s)
		if err != nil {
			return err
		}
		results[i] = Result{Track: track, Value: s.Value, HasSpread: s.HasSpread, Repetitions: s.Repetitions}
		if s.HasSpread {
			results[i].Spread = s.Spread
		}
	}
	sortResults(results)

	from, err := tx.partResults(p)
	if err != nil {
		return err
	}
	if err := tx.exec(`INSERT OR IGNORE INTO drop_parts VALUES (?, ?, ?)`, drop, p.id, encodeResults(from.all())); err != nil {
		return err
	}
	return tx.change(p, drop, from, results, tx.arrival)
}

// revert gives a part the results that it had before a drop first set it.
func (tx *DropTx) revert(p Part, drop DropID) error {
	earlier, err := first(tx.ctx, tx.db, oneColumn[storedResults], `SELECT earlier FROM drop_parts WHERE drop_id = ? AND part_id = ?`, drop, p.id)
	from, fromErr := tx.partResults(p)
	others, othersErr := tx.resultsOfOthers(p)
	if err := cmp.Or(err, fromErr, othersErr); err != nil {
		return err
	}
	// Another part may since have added a result for a track that the drop removed.
	return tx.change(p, drop, from, withoutTracks(earlier, others), tx.arrival)
}

// Owner returns the drop that a part's results come from: the last one that set
// them and has not been undone.
func (tx *DropTx) Owner(p Part) (DropID, error) {
	return first(tx.ctx, tx.db, oneColumn[DropID], `SELECT id FROM drop_parts JOIN drops ON id = drop_id
		WHERE part_id = ? ORDER BY replaced_by = id, id DESC LIMIT 1`, p.id)
}

// amend changes a part's results when no file has arrived, as for a retraction or a rename.
func (tx *DropTx) amend(p Part, from partResults, results []Result) error {
	drop, err := tx.Owner(p)
	if err != nil {
		return err
	}
	return tx.change(p, drop, from, results, time.Time{})
}

// change replaces a part's results. It stores the retracted ones separately,
// journals the difference in the live ones, and updates the chunks to match. If it
// adds any result, the run's ArrivedAt moves forward to arrived.
func (tx *DropTx) change(p Part, drop DropID, from partResults, results []Result, arrived time.Time) error {
	to, err := tx.splitRetracted(p, results)
	if err != nil {
		return err
	}
	withdrawn, added := withoutEqual(from.live, to.live), withoutEqual(to.live, from.live)
	if len(withdrawn)+len(added) == 0 && len(from.retracted) == len(to.retracted) && len(withoutEqual(to.retracted, from.retracted)) == 0 {
		return nil
	}
	if err := tx.journal(opWithdraw, p, drop, withdrawn); err != nil {
		return err
	}
	if err := tx.journal(opAdd, p, drop, added); err != nil {
		return err
	}
	if err := tx.updateChunks(tx.Run(p.Run), withdrawn, added); err != nil {
		return err
	}
	if len(to.retracted) > 0 {
		err = tx.exec(`INSERT OR REPLACE INTO retracted_results VALUES (?, ?)`, p.id, encodeResults(to.retracted))
	} else if len(from.retracted) > 0 {
		err = tx.exec(`DELETE FROM retracted_results WHERE part_id = ?`, p.id)
	}
	if err != nil {
		return err
	}
	run := *tx.Run(p.Run)
	run.Results += len(added) - len(withdrawn)
	run.Retracted += len(to.retracted) - len(from.retracted)
	if len(added) > 0 && arrived.After(run.ArrivedAt) {
		run.ArrivedAt = arrived
	}
	return tx.putRun(run)
}
