// Package ingest turns files into results in the ledger.
//
// [Ingester.Prepare] reads, parses and compresses a file, and may run for many
// files at once. [Ingester.Commit] then decides what the new version is to the
// ones before it, in one transaction.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// An Outcome is what became of a version of a file.
type Outcome string

// The outcomes.
const (
	Added      Outcome = "added"
	Extended   Outcome = "extended"
	Replaced   Outcome = "replaced"
	Relabelled Outcome = "relabelled"
	Duplicate  Outcome = "duplicate"
	Rejected   Outcome = "rejected"
	// Companion is a file that only describes others, such as a sidecar.
	Companion Outcome = "companion"
	// Unchanged is a file whose results are in the ledger already.
	Unchanged Outcome = "unchanged"
)

// An Ingester puts files into a ledger.
type Ingester struct {
	reader *Reader
	ledger *ledger.Ledger
	log    *slog.Logger
	drops  *prometheus.CounterVec
}

// New returns an Ingester that counts its work in reg.
func New(reader *Reader, l *ledger.Ledger, log *slog.Logger, reg prometheus.Registerer) *Ingester {
	in := &Ingester{reader: reader, ledger: l, log: log, drops: prometheus.NewCounterVec(
		prometheus.CounterOpts{Name: series.Drops, Help: series.Help(series.Drops)}, []string{series.Outcome})}
	for _, outcome := range []Outcome{Added, Extended, Replaced, Relabelled, Duplicate, Rejected, Companion, Unchanged} {
		in.drops.WithLabelValues(string(outcome))
	}
	reg.MustRegister(in.drops)
	return in
}

// A Version is a file as it was at one moment, ready to commit.
type Version struct {
	name   string
	before ledger.File
	file   ledger.File // as it will be recorded

	err    error // why it cannot be read; or else:
	parsed *Parsed
	data   []byte
	drop   ledger.Drop
}

// Incomplete reports whether the file ends too early to be read at all.
func (v *Version) Incomplete() bool { return errors.Is(v.err, result.ErrIncomplete) }

// Unterminated reports whether the file's last line may be unfinished.
func (v *Version) Unterminated() bool { return v.parsed != nil && v.parsed.Unterminated }

// Prepare reads the named file of the drop folder fsys. It returns nil if there
// is nothing new: the file is gone, or it and its sidecars are as they were when
// it was accepted. A rejected file is always read again.
func (in *Ingester) Prepare(ctx context.Context, fsys fs.FS, name string, now time.Time) (*Version, error) {
	before, err := in.ledger.File(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("look up %s in the ledger: %w", name, err)
	}
	info, err := fs.Stat(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && (info.IsDir() || before.Rejection == "" && before.Stamp == StampOf(info) && unchanged(fsys, before.Sidecars)) {
		return nil, nil
	}

	files := newSnapshot(fsys, in.reader.maxMiB)
	v := &Version{name: name, before: before}
	v.parsed, v.err = in.reader.read(files, name, name, now)
	if errors.Is(v.err, fs.ErrNotExist) && stampAt(fsys, name) == (ledger.Stamp{}) {
		return nil, nil
	}
	v.file = ledger.File{Stamp: files.stamps[name], Sidecars: files.stamps, Accepted: before.Accepted}
	delete(v.file.Sidecars, name)
	if v.err != nil {
		return v, nil //nolint:nilerr // Commit records the fault.
	}
	v.data = files.data[name]
	v.drop = ledger.Drop{Path: name, Format: v.parsed.Format, Content: ledger.NewContent(v.data), Sidecars: map[string]ledger.Content{}}
	for path, data := range files.data {
		if path != name {
			v.drop.Sidecars[path] = ledger.NewContent(data)
		}
	}
	v.drop.Identity, err = identity(v.drop.Content.Hash, v.parsed.Runs)
	return v, err
}

func unchanged(fsys fs.FS, stamps map[string]ledger.Stamp) bool {
	for name, stamp := range stamps {
		if stampAt(fsys, name) != stamp {
			return false
		}
	}
	return true
}

// Commit records a version. A fault in the file is the outcome [Rejected]; an
// error means that the ledger could not be written, and that nothing was.
func (in *Ingester) Commit(ctx context.Context, v *Version, now time.Time) (outcome Outcome, err error) {
	if v.err == nil {
		outcome, err = in.accept(ctx, v, now)
		if conflict, ok := errors.AsType[*ledger.MeasureError](err); ok {
			v.err = &result.Error{File: v.name, Err: conflict}
		}
	}
	if v.err != nil {
		outcome, err = in.passOver(ctx, v, now)
	}
	if err != nil {
		return "", fmt.Errorf("store %s in the ledger: %w", v.name, err)
	}
	in.drops.WithLabelValues(string(outcome)).Inc()
	return outcome, nil
}

func (in *Ingester) accept(ctx context.Context, v *Version, now time.Time) (Outcome, error) {
	var d decision
	err := in.ledger.Update(ctx, now, func(tx *ledger.Tx) (err error) {
		if d, err = decide(tx, v, now); err != nil {
			return err
		}
		file := v.file
		file.Accepted = d.accepted
		return tx.PutFile(v.name, file)
	})
	if err != nil {
		return "", err
	}
	switch {
	case d.labelsKept:
		in.log.Debug("A sidecar has changed; the file keeps its labels until it is written again", "file", v.name)
	case d.outcome == Added, d.outcome == Replaced:
		for _, warning := range v.parsed.Warnings {
			in.log.Warn("Read a file with a warning", "file", v.name, "warning", warning)
		}
	}
	in.log.Debug("Read a file", "file", v.name, "format", v.parsed.Format, "outcome", d.outcome)
	return d.outcome, nil
}

// passOver records a version that gives no results.
func (in *Ingester) passOver(ctx context.Context, v *Version, now time.Time) (Outcome, error) {
	outcome := Companion
	if !errors.Is(v.err, parsers.ErrCompanion) {
		outcome, v.file.Rejection = Rejected, v.err.Error()
		if v.file.Rejection == v.before.Rejection && v.file.Stamp == v.before.Stamp {
			return Unchanged, nil
		}
		in.log.Warn("Rejected a file; it is tried again when it changes", "file", v.name, "cause", v.file.Rejection)
	}
	return outcome, in.ledger.Update(ctx, now, func(tx *ledger.Tx) error { return tx.PutFile(v.name, v.file) })
}

// Recheck forgets the rejections of files that are no longer there, and returns
// the other rejected files. Results stay in the ledger when their file goes.
func (in *Ingester) Recheck(ctx context.Context, exists func(name string) bool, now time.Time) ([]string, error) {
	rejections, err := in.ledger.Rejections(ctx)
	if err != nil {
		return nil, err
	}
	var remaining []string
	for _, r := range rejections {
		if exists(r.Path) {
			remaining = append(remaining, r.Path)
			continue
		}
		file, err := in.ledger.File(ctx, r.Path)
		if err != nil {
			return nil, err
		}
		if err := in.ledger.Update(ctx, now, func(tx *ledger.Tx) error {
			return tx.PutFile(r.Path, ledger.File{Accepted: file.Accepted})
		}); err != nil {
			return nil, err
		}
	}
	return remaining, nil
}
