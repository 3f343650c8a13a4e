package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing/fstest"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// Reparsed says what parsing a stored drop again has changed.
type Reparsed struct {
	Drop             ledger.DropID
	Path             string
	Added, Withdrawn int // A result that changes counts as both.
	// Err is why it cannot be read now. It then keeps its results.
	Err error
}

var errDryRun = errors.New("a dry run")

// DropsAfter counts the drops that [Ingester.ReparseNext] has yet to read.
func (in *Ingester) DropsAfter(ctx context.Context, after ledger.DropID, suite string) (int, error) {
	return in.ledger.DropsAfter(ctx, after, suite)
}

// ReparseNext parses and labels the first stored drop after another again, in a
// transaction of its own. Drop is 0 if there is none.
func (in *Ingester) ReparseNext(ctx context.Context, after ledger.DropID, suite string, dryRun bool, now time.Time) (Reparsed, error) {
	s := &slot{slots: in.slots}
	defer s.release()
	if err := s.enlarge(ctx); err != nil {
		return Reparsed{}, err
	}
	stored, err := in.ledger.NextDrop(ctx, after, suite)
	if stored == nil {
		return Reparsed{}, err
	}
	v := in.reread(stored, now)
	r := Reparsed{Drop: stored.ID, Path: stored.Path, Err: v.err}
	if r.Err != nil {
		return r, nil
	}
	err = in.ledger.Update(ctx, now, func(tx *ledger.DropTx) error {
		if err := (&placer{tx: tx, v: v, now: stored.ArrivedAt, stopped: ctx.Err, reparsing: true, tracksBefore: len(in.ledger.Tracks())}).reparse(); err != nil {
			return err
		}
		if r.Added, r.Withdrawn = tx.Counts(); dryRun {
			return errDryRun
		}
		return nil
	})
	if isRefusal(err) {
		r.Err = inFile(v.input.Name, err)
	} else if err != nil && !errors.Is(err, errDryRun) {
		return r, fmt.Errorf("store %s in the ledger: %w", stored.Path, err)
	}
	return r, nil
}

// reread parses a stored drop with the sidecars and the path that it arrived with.
func (in *Ingester) reread(stored *ledger.StoredDrop, now time.Time) *Version {
	files, source := fstest.MapFS{}, stored.Source
	for name, data := range stored.Files {
		files[name] = &fstest.MapFile{Data: data}
	}
	v := &Version{
		reader: in.Reader(),
		input:  Input{FS: files, Name: source.Name, DropPath: source.DropPath, Given: stored.Given, archives: source.Archives},
		upload: source.Upload, continues: source.BadLines, content: stored.Files[source.Name],
	}
	v.files = v.reader.snapshotAlone(v.input)
	v.files.meter.bytes = len(v.content)
	v.setSegment(v.parseSegment(0, len(v.content), source.Header, now))
	v.drop.ID = stored.ID
	return v
}

// reparse gives the parts of a stored drop the results that it now parses to.
func (p *placer) reparse() error {
	drop := &p.v.drop
	state, err := p.tx.CompareWithStored(drop)
	if resumed := *drop; err == nil && !state.SameIdentity {
		resumed.Identity = p.v.resumedIdentity
		state, err = p.tx.CompareWithStored(&resumed)
	}
	if err != nil || !state.SameBytes {
		return err // It has grown meanwhile, and so has just been read.
	}
	parts, err := p.tx.Parts(drop.ID)
	if err != nil {
		return err
	}
	if p.predecessors, err = p.pair(drop.ID, parts); err != nil {
		return err
	}
	// These keep the runs of an overwritten file apart from those of its previous version.
	if p.previousParts, err = p.tx.Parts(drop.Previous); err != nil {
		return err
	}
	successors := map[ledger.Part][]*result.Run{}
	var newRuns []*result.Run
	for i := range p.v.parsed.Runs {
		run := &p.v.parsed.Runs[i]
		if part, ok := p.predecessors[run]; ok {
			successors[part] = append(successors[part], run)
		} else if !state.SameIdentity && !state.Replaced {
			newRuns = append(newRuns, run)
		}
	}
	for _, part := range parts {
		if err := cmp.Or(p.reparsePart(part, successors[part], state.SameIdentity), p.stopped()); err != nil {
			return err
		}
	}
	p.tx.SetArrival(p.now)
	for _, run := range newRuns {
		if err := cmp.Or(p.insertUnlessGiven(run), p.stopped()); err != nil {
			return err
		}
	}
	return p.tx.PutParseOutcome(drop)
}

// reparsePart keeps a part in its run, at its timestamp, if its labels allow.
func (p *placer) reparsePart(part ledger.Part, successors []*result.Run, same bool) error {
	if owner, err := p.tx.Owner(part); err != nil || owner != p.v.drop.ID {
		return err // A rewrite has replaced it.
	}
	old := p.tx.Run(part.Run)
	p.tx.SetArrival(old.ArrivedAt)
	empty, err := p.tx.IsEmpty(part)
	if err != nil || empty && same {
		return err
	}
	var samples []result.Sample
	for _, run := range successors {
		samples = append(samples, run.Samples...)
	}
	if err := p.tx.FollowValues(part, samples); err != nil {
		return err
	}
	stays := slices.IndexFunc(successors, func(run *result.Run) bool {
		return identify(run.Labels, time.Time{}) == identify(old.Labels, time.Time{})
	})
	if stays >= 0 {
		if overlaps, err := p.tx.Overlaps(part, successors[stays].Samples); err != nil {
			return err
		} else if overlaps {
			stays = -1
		}
	}
	if stays >= 0 {
		err = cmp.Or(p.set(part, successors[stays]), p.tx.SetRunTime(part, successors[stays].RunTime))
	} else {
		err = p.tx.Set(part, p.v.drop.ID, nil)
	}
	for i, run := range successors {
		switch {
		case err != nil || i == stays:
		case len(successors) == 1:
			err = p.insert(run)
		case !same:
			err = p.insertUnlessGiven(run)
		}
	}
	return err
}

// insertUnlessGiven inserts a run that the drop did not give before, unless that
// was because another file had given it. That file still owns the run.
func (p *placer) insertUnlessGiven(run *result.Run) error {
	if given, err := p.tx.IsDuplicateRun(p.v.drop.ID, run.Labels); err != nil || given {
		return err
	}
	return p.insert(run)
}
