// Package ingest turns files and uploads into results in the ledger.
//
// It guarantees that a result counts once, however its file is appended to,
// copied, moved or rewritten; that a file is stored whole or not at all, apart
// from the bad lines of a growing one; and that a rejected version never costs
// the results of an earlier one.
//
// A [Version] of a file passes through these stages, each in one source file:
//
//	open.go      reads its bytes, or the members of an archive
//	previous.go  finds the version that it follows, perhaps at another path
//	segment.go   chooses the bytes that belong to its present sidecars
//	parse.go     parses them, and applies labels, rules and limits
//	commit.go    starts a transaction, or else records the rejection
//	decide.go    looks up its [Outcome] in a table
//	place.go     puts each of its runs into a run of the ledger
//
// [Ingester.Prepare] does the first four, and may run for many files at once.
// [Ingester.Commit] does the rest. A [Reader] opens and parses without a ledger.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

// An Outcome is what became of a version of a file.
type Outcome string

// The outcomes. The table in decide.go says when a readable file has which.
const (
	Added      Outcome = "added"
	Extended   Outcome = "extended"
	Replaced   Outcome = "replaced"
	Relabelled Outcome = "relabelled"
	Duplicate  Outcome = "duplicate"
	Unchanged  Outcome = "unchanged"
	Rejected   Outcome = "rejected"
	Companion  Outcome = "companion" // a file that only describes others, such as a sidecar
	Stray      Outcome = "stray"     // a file in the drop folder that is plainly no result, such as a README
)

// An Ingester puts files into a ledger.
type Ingester struct {
	reader atomic.Pointer[Reader]
	ledger ledger.Drops
	log    *slog.Logger
	drops  *prometheus.CounterVec
	budget trackBudget
}

// New returns an Ingester that counts its work in reg.
func New(reader *Reader, l ledger.Drops, log *slog.Logger, reg prometheus.Registerer) *Ingester {
	drops := prometheus.NewCounterVec(prometheus.CounterOpts{Name: series.Drops, Help: series.Help(series.Drops)}, []string{series.Outcome})
	for _, outcome := range []Outcome{Added, Extended, Replaced, Relabelled, Duplicate, Rejected, Companion, Unchanged} {
		drops.WithLabelValues(string(outcome))
	}
	reg.MustRegister(drops)
	in := &Ingester{ledger: l, log: log, drops: drops}
	in.SetReader(reader)
	return in
}

// Reader returns the Reader that is in force.
func (in *Ingester) Reader() *Reader { return in.reader.Load() }

// SetReader puts another Reader in force, and is safe while files are being read. No
// transaction that starts afterwards stores what the old one has parsed, so
// [Ingester.RenameHistory] may follow at once.
func (in *Ingester) SetReader(r *Reader) { in.reader.Store(r) }

// A Report says what became of one result file.
type Report struct {
	Name     string
	Outcome  Outcome
	Err      error // why it was rejected
	Results  int
	Warnings []string
}

// A Version is a file as it was at one moment. Each stage fills in some fields.
type Version struct {
	reader *Reader
	input  Input
	upload string // the id of the upload that it came in, or empty in the drop folder

	// recorded is what the ledger has for its path, and file what it will have.
	recorded, file ledger.File
	files          *snapshot
	content        []byte
	members        []Input // of an archive, which skips the stages below

	previous  ledger.Accepted // the last version that was stored
	moved     bool            // previous was at another path
	continues bool            // content starts with the bytes of previous

	segment      // its err is set by whichever stage fails
	trimmed bool // an unfinished last line has been cut off content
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
	r := in.Reader()
	v = &Version{reader: r, input: input, upload: upload, files: r.snapshot(input)}
	if upload == "" {
		if v.recorded, err = in.ledger.File(ctx, input.Name); err != nil || upToDate(input, v.recorded) {
			return nil, err
		}
	}
	if v.members, v.err = r.open(input, v.files); errors.Is(v.err, fs.ErrNotExist) {
		return nil, nil
	}
	v.file = ledger.File{Stamp: v.files.stamps[input.Name], Accepted: v.recorded.Accepted}
	if v.err != nil || v.members != nil {
		return v, nil //nolint:nilerr // Commit records the file's error.
	}
	v.content = v.files.data[input.Name]
	if err := in.findPrevious(ctx, v); err != nil {
		return nil, err
	}
	v.setSegment(v.chooseSegment(now))
	return v, nil
}

// Commit stores a version. A problem with the file is the outcome [Rejected];
// an error means that the ledger could not be written.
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
