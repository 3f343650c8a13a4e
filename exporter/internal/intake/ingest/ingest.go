// Package ingest turns files and uploads into results in the ledger.
//
// [Ingester.Prepare] reads, parses and compresses a file, and may run for many
// files at once. [Ingester.Commit] then decides what the new version is to the
// ones before it, in one transaction.
package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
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
	*Reader
	ledger ledger.Drops
	log    *slog.Logger
	drops  *prometheus.CounterVec
	budget trackBudget
}

// New returns an Ingester that counts its work in reg.
func New(reader *Reader, l ledger.Drops, log *slog.Logger, reg prometheus.Registerer) *Ingester {
	in := &Ingester{Reader: reader, ledger: l, log: log, budget: trackBudget{limit: reader.limits.NewTracksPerHour}, drops: prometheus.NewCounterVec(
		prometheus.CounterOpts{Name: series.Drops, Help: series.Help(series.Drops)}, []string{series.Outcome})}
	for _, outcome := range []Outcome{Added, Extended, Replaced, Relabelled, Duplicate, Rejected, Companion, Unchanged} {
		in.drops.WithLabelValues(string(outcome))
	}
	reg.MustRegister(in.drops)
	return in
}

// A Report says what became of one result file.
type Report struct {
	Name    string
	Outcome Outcome
	// Fault is why it was rejected.
	Fault    error
	Results  int
	Warnings []string
}

// A Version is a file as it was at one moment, ready to commit.
type Version struct {
	input Input
	// upload is the id of the upload that it came in, or empty in the drop folder.
	upload string
	// recorded is what the ledger has for its path, and file what it will have.
	recorded, file ledger.File
	// previous is the accepted version that it follows. That was at another path
	// if moved is set; it has the same first bytes if continues is.
	previous         ledger.Accepted
	moved, continues bool

	// One of these three is set.
	err     error
	members []Input
	parsed  *Parsed

	files   *snapshot
	content []byte
	// offset is where its drop begins in whole, and header what is read in place of the bytes before.
	offset int
	header []byte
	// badLine is the first fault among lines that have been left out.
	badLine error
	// trimmed reports that an unfinished last line has been left out.
	trimmed bool
	drop    ledger.Drop
}

// Prepare reads the named file of the drop folder fsys. It returns nil if there
// is nothing new: the file is gone, or it and its sidecars are as they were when
// it was accepted. A rejected file is always read again.
func (in *Ingester) Prepare(ctx context.Context, fsys fs.FS, name string, now time.Time) (*Version, error) {
	v, err := in.prepare(ctx, Input{FS: fsys, Name: name, DropPath: name}, "", now)
	if err != nil {
		return nil, fmt.Errorf("look up %s in the ledger: %w", name, err)
	}
	return v, nil
}

func (in *Ingester) prepare(ctx context.Context, input Input, upload string, now time.Time) (v *Version, err error) {
	v = &Version{input: input, upload: upload, files: in.snapshot(input)}
	if upload == "" {
		if v.recorded, err = in.ledger.File(ctx, input.Name); err != nil || upToDate(input, v.recorded) {
			return nil, err
		}
	}
	v.members, v.err = in.open(input, v.files)
	if errors.Is(v.err, fs.ErrNotExist) {
		return nil, nil
	}
	v.file = ledger.File{Stamp: v.files.stamps[input.Name], Accepted: v.recorded.Accepted}
	if v.err != nil || v.members != nil {
		return v, nil //nolint:nilerr // Commit records the fault.
	}
	v.content = v.files.data[input.Name]
	if err := in.findPrevious(ctx, v); err != nil {
		return nil, err
	}
	in.readFrom(v, now)
	return v, nil
}

// Incomplete reports whether the file ends before its content does.
func (v *Version) Incomplete() bool {
	if v.parsed == nil {
		return errors.Is(v.err, result.ErrIncomplete)
	}
	// A file that is seen to grow will have its last line finished.
	grown := v.appended() && v.previous.Stamp.Modified != v.file.Stamp.Modified
	return v.parsed.CutShort && !v.parsed.Grows || v.parsed.Unterminated && grown
}

// Unterminated reports whether the file's last line may be unfinished.
func (v *Version) Unterminated() bool { return v.parsed != nil && v.parsed.Unterminated }

// CompleteLines cuts an unterminated version back to its last line break, and
// reports whether it then has something new to commit.
func (in *Ingester) CompleteLines(v *Version, now time.Time) bool {
	end := bytes.LastIndexByte(v.content, '\n') + 1
	if !v.Unterminated() || !v.parsed.Grows || !utf8.Valid(v.content[:end]) || end <= v.offset || v.continues && end <= v.previous.Size {
		return false
	}
	// The stamp is not yet that of a file that has been read whole.
	v.content, v.file.Stamp.Size, v.trimmed = v.content[:end], int64(end), true
	in.parseVersion(v, now)
	return v.err == nil
}

// Commit records a version. A fault in the file is the outcome [Rejected]; an
// error means that the ledger could not be written.
func (in *Ingester) Commit(ctx context.Context, v *Version, now time.Time) (Outcome, error) {
	reports, err := in.commit(ctx, v, now)
	if err != nil {
		return "", fmt.Errorf("store %s in the ledger: %w", v.input.Name, err)
	}
	return reports[0].Outcome, nil
}

// Upload stores a file that has come over HTTP. Uploads with one id make one run.
func (in *Ingester) Upload(ctx context.Context, input Input, id string, now time.Time) ([]Report, error) {
	v, err := in.prepare(ctx, input, id, now)
	if err != nil {
		return nil, err
	}
	return in.commit(ctx, v, now)
}

// labels returns those of the first run.
func (v *Version) labels() result.Labels {
	if len(v.parsed.Runs) == 0 {
		return result.Labels{}
	}
	return v.parsed.Runs[0].Labels
}
