package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger/checksum"
)

// Repaired says what [Repair] did.
type Repaired struct {
	// Corrected counts the pages in which a flipped bit was put right.
	Corrected int
	// Kept is where the damaged file is now, if the ledger had to be rebuilt.
	Kept string
	// Reparsed reports that the results were read again from the stored drops.
	Reparsed bool
	// LostDrops counts the drops whose stored files were lost. Their results are kept.
	LostDrops int
	// LostProfiles counts the profiles that were lost.
	LostProfiles int
}

// Repair mends the ledger in dir, which no daemon may have open. It corrects flipped
// bits in place. For other damage it builds a new ledger from all that can be read,
// and calls reparse if the results are lost: that must parse every stored drop
// again. It fails with [ErrDamaged] if only a backup helps.
func Repair(ctx context.Context, dir string, now time.Time, reparse func(Drops) error) (r Repaired, err error) {
	path := pathIn(dir)
	if _, err := os.Stat(path); err != nil {
		return r, fmt.Errorf("%w: --data must name the daemon's data folder", err)
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	present, err := checksum.Present(path)
	if err != nil {
		return r, err
	}
	if present {
		if r.Corrected, err = checksum.CorrectAll(path); err != nil {
			return r, err
		}
	}
	l := newLedger()
	if err = l.report(l.open(ctx, path)); err == nil {
		err = l.Check(ctx)
	}
	if err = errors.Join(err, l.closeDatabase()); !errors.Is(err, ErrDamaged) || !present {
		return r, err
	}

	rebuilt := path + ".new"
	if err := removeFiles(rebuilt); err != nil {
		return r, err
	}
	if err := r.rebuild(ctx, path, rebuilt, now, reparse); err != nil {
		return r, errors.Join(explainFull(err), removeFiles(rebuilt))
	}
	r.Kept = path + ".damaged"
	if err := removeFiles(r.Kept); err != nil {
		return r, err
	}
	if err := setAside(path, r.Kept); err != nil {
		return r, err
	}
	return r, replace(path, rebuilt)
}

// setAside gives a ledger another name. Where there are hard links it keeps the old
// one too, so that a crash cannot leave a folder that looks new.
func setAside(path, name string) error {
	if os.Link(path, name) != nil {
		if err := os.Rename(path, name); err != nil {
			return err
		}
	}
	if err := os.Rename(path+walSuffix, name+walSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (r *Repaired) rebuild(ctx context.Context, from, to string, now time.Time, reparse func(Drops) error) (err error) {
	l := newLedger()
	defer func() { err = errors.Join(err, l.closeDatabase()) }()
	if err := addChecksums(ctx, to); err != nil {
		return err
	}
	if err := l.openWriter(ctx, to); err != nil {
		return err
	}
	lost, err := salvage(ctx, l.writer, from)
	if err != nil {
		return err
	}
	if err := l.openReaders(ctx, to); err != nil {
		return err
	}
	switch r.Reparsed, r.LostDrops, r.LostProfiles = lost.journal, lost.drops, lost.profiles; {
	case lost.journal:
		err = l.refillFromDrops(ctx, now, reparse)
	case lost.chunks:
		err = l.refillChunks(ctx, now)
	}
	if err != nil {
		return err
	}
	return l.Check(ctx)
}

// refillChunks fills the empty table of chunks from the journal.
func (l *store) refillChunks(ctx context.Context, now time.Time) error {
	return l.updateDrops(ctx, now, func(tx *DropTx) error {
		for _, run := range tx.catalog.runs {
			entries, err := readJournal(ctx, tx.db, `run_id = ?`, run.ID)
			if err != nil {
				return err
			}
			if err := tx.updateChunks(run, nil, replay(entries)); err != nil {
				return err
			}
		}
		return nil
	})
}

// refillFromDrops fills the empty journal from the stored drops. Runs and tracks
// keep their ids, so steps, decisions and retractions stay attached to them.
func (l *Ledger) refillFromDrops(ctx context.Context, now time.Time, reparse func(Drops) error) error {
	runs, tracks := l.Runs(), len(l.Tracks())
	if err := l.updateDrops(ctx, now, (*DropTx).forgetResults); err != nil {
		return err
	}
	if err := reparse(l.Drops); err != nil {
		return err
	}
	const advice = "If --config is the one that the results were read with, only a backup helps"
	for _, was := range runs {
		if is := l.Run(was.ID); is.Results != was.Results || is.Retracted != was.Retracted {
			return fmt.Errorf("%w: its stored files give %d results for run %v, which had %d. %s",
				ErrDamaged, is.Results+is.Retracted, was.ID, was.Results+was.Retracted, advice)
		}
	}
	if len(l.Runs()) != len(runs) || len(l.Tracks()) != tracks {
		return fmt.Errorf("%w: its stored files give other labels than it had. %s", ErrDamaged, advice)
	}
	return nil
}

// forgetResults makes all else agree with an empty journal.
func (tx *DropTx) forgetResults() error {
	for _, run := range tx.catalog.runs {
		empty := *run
		empty.Results, empty.Retracted = 0, 0
		if err := tx.putRun(empty); err != nil {
			return err
		}
	}
	for _, statement := range []string{
		`DELETE FROM chunks`,
		`DELETE FROM retracted_results`,
		// A reparse leaves a part empty if its drop's identity is unchanged. It stores the identity again.
		`UPDATE drops SET identity = x'' WHERE ` + reparsable,
		// Sinks are sent everything again, since their progress is in entries of the lost journal.
		`DELETE FROM deliveries`,
		`DELETE FROM copies`,
		`UPDATE sinks SET seq = 0, settings = ''`,
	} {
		if err := tx.exec(statement, 0, ""); err != nil {
			return err
		}
	}
	return nil
}
