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
//	resume.go    skips the runs that an append has left as they were
//	parse.go     parses them, and applies labels, rules and limits
//	commit.go    starts a transaction, or else records the rejection
//	decide.go    looks up its [Outcome] in a table
//	place.go     puts each of its runs into a run of the ledger
//
// [Ingester.Prepare] does the first five, and may run for many files at once.
// [Ingester.Commit] does the rest. A profile goes from open.go to profile.go.
// A [Reader] opens and parses without a ledger.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/intake/spool"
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
	Profile    Outcome = "profile"   // a profile, which goes to a run: see profile.go
)

// An Ingester puts files into a ledger.
type Ingester struct {
	reader  atomic.Pointer[Reader]
	ledger  ledger.Drops
	log     *slog.Logger
	drops   *prometheus.CounterVec
	budget  trackBudget
	slots   *slots
	markers markers
	dataDir string // for temporary files
}

// New returns an Ingester that counts its work in reg.
func New(reader *Reader, l ledger.Drops, log *slog.Logger, reg prometheus.Registerer) *Ingester {
	drops := prometheus.NewCounterVec(prometheus.CounterOpts{Name: series.Drops, Help: series.Help(series.Drops)}, []string{series.Outcome})
	for _, outcome := range []Outcome{Added, Extended, Replaced, Relabelled, Duplicate, Rejected, Companion, Unchanged} {
		drops.WithLabelValues(string(outcome))
	}
	reg.MustRegister(drops)
	in := &Ingester{ledger: l, log: log, drops: drops, slots: newSlots(), markers: markers{log: log}}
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

	profile *ProfileFile // if it is one, which skips them too

	previous  ledger.Accepted // the last version that was stored
	moved     bool            // previous was at another path
	continues bool            // content starts with the bytes of previous

	segment      // its err is set by whichever stage fails
	copied  int  // bytes of content that files holds a second time, below a header
	trimmed bool // an unfinished last line has been cut off content
	drop    ledger.Drop
	// resumedIdentity is the identity that drop has if it was read from a checkpoint.
	resumedIdentity ledger.Hash
	checkpoint      []byte // for the next version

	unmark func()
}

// Prepare reads the named file of the drop folder fsys. It returns nil if there
// is nothing new: the file is gone, or it and its sidecars are as they were when
// it was accepted. A rejected file is always read again.
//
// It waits for memory, which the version holds until it is committed or closed.
func (in *Ingester) Prepare(ctx context.Context, fsys fs.FS, name string, now time.Time) (*Version, error) {
	return in.prepareFile(ctx, Input{FS: fsys, Name: name, DropPath: name}, false, now)
}

// ErrMustWait is the error of [Ingester.PrepareAhead] for a file that is left to [Ingester.Prepare].
var ErrMustWait = errors.New("the file must wait for memory")

// PrepareAhead is [Ingester.Prepare] for a file that will be committed after others. It
// takes no memory that those may be waiting for.
func (in *Ingester) PrepareAhead(ctx context.Context, fsys fs.FS, name string, now time.Time) (*Version, error) {
	return in.prepareFile(ctx, Input{FS: fsys, Name: name, DropPath: name}, true, now)
}

func (in *Ingester) prepareFile(ctx context.Context, input Input, ahead bool, now time.Time) (v *Version, err error) {
	recorded, err := in.ledger.File(ctx, input.Name)
	if err != nil || upToDate(input, recorded) {
		return nil, err
	}
	stamp, s := stampAt(input.FS, input.Name), &slot{slots: in.slots}
	crashes := in.markers.crashes(input.Name, stamp)
	switch {
	case crashes >= maxCrashes:
		v = &Version{reader: in.Reader(), input: input, recorded: recorded, file: ledger.File{Stamp: stamp, Accepted: recorded.Accepted}}
		v.err = inFile(input.Name, errCrashes)
		return v, nil
	case ahead && (crashes > 0 || !s.trySmall()):
		return nil, ErrMustWait
	case crashes > 0:
		err = s.enlarge(ctx) // Suspects are read one at a time, so that only the guilty one is counted again.
	case !ahead:
		err = s.wait(ctx, s.small)
	}
	for err == nil {
		unmark := in.markers.begin(marker{input.Name, stamp, crashes + 1})
		if v, err = in.read(ctx, input, "", recorded, s, 0, now); v != nil {
			v.unmark = unmark
			return v, nil
		}
		if unmark(); !errors.Is(err, errNeedsLargeSlot) {
			break
		}
		if err = ErrMustWait; !ahead {
			err = s.enlarge(ctx)
		}
	}
	s.release()
	return nil, err
}

// prepareIn reads an upload or a member of an archive in s, of which held bytes are in use.
func (in *Ingester) prepareIn(ctx context.Context, s *slot, held int, input Input, upload string, now time.Time) (v *Version, err error) {
	var recorded ledger.File
	if upload == "" {
		if recorded, err = in.ledger.File(ctx, input.Name); err != nil || upToDate(input, recorded) {
			return nil, err
		}
	}
	if v, err = in.read(ctx, input, upload, recorded, s, held, now); errors.Is(err, errNeedsLargeSlot) {
		if err = s.enlarge(ctx); err == nil {
			return in.read(ctx, input, upload, recorded, s, held, now)
		}
	}
	return v, err
}

// read returns no version if the file is gone, or if there is an error that is not the file's.
func (in *Ingester) read(ctx context.Context, input Input, upload string, recorded ledger.File, s *slot, held int, now time.Time) (_ *Version, err error) {
	r := in.Reader()
	v := &Version{reader: r, input: input, upload: upload, recorded: recorded, files: r.snapshot(input, r.meter(ctx, s))}
	v.files.meter.bytes = held
	if v.members, v.err = r.open(input, v.files, in.dataDir); v.err == nil && v.members == nil {
		v.content = v.files.data[input.Name]
	}
	v.file = ledger.File{Stamp: v.files.stamps[input.Name], Accepted: recorded.Accepted}
	if v.err == nil && v.files.isProfile {
		v.prepareProfile()
	} else if v.err == nil && v.members == nil {
		if err = in.findPrevious(ctx, v); err == nil {
			v.setSegment(v.chooseSegment(now))
		}
	}
	switch {
	case errors.Is(v.files.meter.err, errNeedsLargeSlot):
		err = errNeedsLargeSlot
	case errors.Is(v.err, spool.ErrWrite):
		err = v.err
	}
	if err = cmp.Or(ctx.Err(), err); err != nil || v.content == nil && errors.Is(v.err, fs.ErrNotExist) {
		v.files.spool.Close()
		return nil, err
	}
	return v, nil
}

// Close gives back what v holds, if it is not committed. It does nothing if v is nil.
func (v *Version) Close() {
	if v == nil || v.files == nil {
		return
	}
	if v.unmark != nil {
		v.unmark()
	}
	v.files.spool.Close()
	v.files.meter.slot.release()
}

// FormerInode returns the inode of another file that was last stored under v's name, or 0.
func (v *Version) FormerInode() int64 {
	if inode := v.recorded.Accepted.Stamp.Inode; inode != v.file.Stamp.Inode {
		return inode
	}
	return 0
}

// Commit stores a version, and closes it. A problem with the file is the outcome [Rejected];
// an error means that the ledger could not be written.
func (in *Ingester) Commit(ctx context.Context, v *Version, now time.Time) (Outcome, error) {
	defer v.Close()
	reports, err := in.commit(ctx, v, now)
	if err != nil {
		return "", fmt.Errorf("store %s in the ledger: %w", v.input.Name, err)
	}
	return reports[0].Outcome, nil
}

// Receive keeps the bytes of an upload, mostly on disk, until done is called. However
// many uploads wait for their turn, they then take little memory.
func (in *Ingester) Receive(name string, body io.Reader) (input Input, done func(), err error) {
	s, folder := spool.New(in.dataDir, 128<<10), spool.NewFolder()
	data, err := s.Add(body)
	if err != nil {
		s.Close()
		return Input{}, nil, err
	}
	folder.Put(name, data, time.Time{})
	return Input{FS: folder, Name: name, DropPath: name}, s.Close, nil
}

// uploadPrefix begins the paths that the ledger has for uploads, which lie in no folder.
const uploadPrefix = "upload:"

// Upload stores a file that has come over HTTP. Uploads with one id make one run.
func (in *Ingester) Upload(ctx context.Context, input Input, id string, now time.Time) ([]Report, error) {
	s := &slot{slots: in.slots}
	defer s.release()
	if err := s.wait(ctx, s.uploads, s.small); err != nil {
		return nil, err
	}
	v, err := in.prepareIn(ctx, s, 0, input, id, now)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	return in.commit(ctx, v, now)
}
