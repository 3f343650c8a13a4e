package ledger

import (
	"slices"
	"time"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Part is one file's share of a run. It lasts through the file's appends and
// rewrites, so that the journal has only what they changed.
type Part struct {
	id  int64
	Run RunID
	// RunTime is the harness's own, which differs between the shards of a run.
	RunTime time.Time
}

func partColumns(p *Part) []any { return []any{&p.id, &p.Run, fromMillis{&p.RunTime}} }

// Parts returns the parts that a drop has set, oldest first.
func (tx *Tx) Parts(drop DropID) ([]Part, error) {
	return collect(tx.ctx, tx.db, partColumns,
		`SELECT id, run_id, run_time FROM parts JOIN drop_parts ON part_id = id WHERE drop_id = ? ORDER BY id`, drop)
}

// PartsAt returns the parts of a suite's commit that have the given run time.
func (tx *Tx) PartsAt(suite, commit string, runTime time.Time) ([]Part, error) {
	// Of the commit and the time, the one that is known picks few rows.
	tables := `runs CROSS JOIN parts INDEXED BY parts_by_run`
	if commit == "" {
		tables = `parts CROSS JOIN runs`
	}
	return collect(tx.ctx, tx.db, partColumns, `SELECT parts.id, run_id, parts.run_time FROM `+tables+`
		WHERE runs.id = run_id AND suite = ? AND commit_hash = ? AND parts.run_time = ?`, suite, commit, toMillis(runTime))
}

// Holds reports whether a part has the values of all the samples.
func (tx *Tx) Holds(p Part, samples []result.Sample) (bool, error) {
	entries, err := readJournal(tx.ctx, tx.db, `part_id = ?`, p.id)
	held, run := replay(entries), tx.Run(p.Run)
	return !slices.ContainsFunc(samples, func(s result.Sample) bool {
		r, found := findResult(held, tx.findTrack(run.Track(s.Key)))
		return !found || r.Value != s.Value
	}), err
}

// AddPart adds an empty part to a run.
func (tx *Tx) AddPart(run RunID, runTime time.Time) (Part, error) {
	id, err := tx.insert(`INSERT INTO parts VALUES (NULL, ?, ?)`, run, toMillis(runTime))
	return Part{id: id, Run: run, RunTime: runTime}, err
}

// Overlaps reports whether any of the samples has a result in the part's run
// that another part gave. A Part with only Run set stands for a new one.
func (tx *Tx) Overlaps(p Part, samples []result.Sample) (bool, error) {
	entries, err := readJournal(tx.ctx, tx.db, `part_id = ?`, p.id)
	if err != nil {
		return false, err
	}
	own, run, tiles := replay(entries), tx.Run(p.Run), map[int64]tile{}
	for i := range samples {
		track := tx.findTrack(run.Track(samples[i].Key))
		if _, isOwn := findResult(own, track); track == 0 || isOwn {
			continue
		}
		t, ok := tiles[track.bucket()]
		if !ok {
			if t, err = tx.readTile(track.bucket(), run); err != nil {
				return false, err
			}
			tiles[track.bucket()] = t
		}
		if t.has(track.slot()) {
			return true, nil
		}
	}
	return false, nil
}

// Set makes samples the results of a part, on behalf of a drop. They must not
// overlap those of the run's other parts. It may fail with a [*MeasureError].
func (tx *Tx) Set(p Part, drop DropID, samples []result.Sample) error {
	run := tx.Run(p.Run)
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

	if err := tx.exec(`INSERT OR IGNORE INTO drop_parts VALUES (?, ?)`, drop, p.id); err != nil {
		return err
	}
	entries, err := readJournal(tx.ctx, tx.db, `part_id = ?`, p.id)
	if err != nil {
		return err
	}
	return tx.change(p, drop, replay(entries), results, tx.now)
}

// revert gives a part the results that it had before a drop first changed it.
func (tx *Tx) revert(p Part, drop DropID) error {
	entries, err := readJournal(tx.ctx, tx.db, `part_id = ?`, p.id)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return e.drop == drop })
	if i < 0 {
		return nil
	}
	others, err := readJournal(tx.ctx, tx.db, `run_id = ? AND part_id != ?`, p.Run, p.id)
	if err != nil {
		return err
	}
	// Another part may have taken up a track that the drop gave up.
	return tx.change(p, drop, replay(entries), withoutTracks(replay(entries[:i]), replay(others)), tx.now)
}

// change journals the difference between two states of a part, and brings the
// tiles in line with it. Results that it adds count as having arrived then.
func (tx *Tx) change(p Part, drop DropID, from, to []Result, arrived time.Time) error {
	withdrawn, added := withoutEqual(from, to), withoutEqual(to, from)
	if len(withdrawn)+len(added) == 0 {
		return nil
	}
	if err := tx.journal(opWithdraw, p, drop, withdrawn); err != nil {
		return err
	}
	if err := tx.journal(opAdd, p, drop, added); err != nil {
		return err
	}
	if err := tx.updateTiles(tx.Run(p.Run), withdrawn, added); err != nil {
		return err
	}
	return tx.countResults(p.Run, len(added), len(withdrawn), arrived)
}
