package ingest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/benchtail/benchtail/exporter/internal/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Version is a file as it was at one moment, ready to commit.
type Version struct {
	input Input
	// upload is the id of the upload that it came in, or empty in the drop folder.
	upload string
	// recorded is what the ledger has for its path, and file what it will have.
	recorded, file ledger.File
	// before is the accepted version that it follows. That was at another path
	// if moved is set; it has the same first bytes if continues is.
	before           ledger.Accepted
	moved, continues bool

	// One of these three is set.
	err     error
	members []Input
	parsed  *Parsed

	files  *snapshot
	whole  []byte
	offset int // where its drop begins in whole
	// badLine is the first fault among lines that have been left out.
	badLine error
	// cutBack reports that an unfinished last line has been left out.
	cutBack bool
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
	v.whole = v.files.data[input.Name]
	if err := in.findBefore(ctx, v); err != nil {
		return nil, err
	}
	in.readFrom(v, now)
	return v, nil
}

func upToDate(input Input, f ledger.File) bool {
	info, err := fs.Stat(input.FS, input.Name)
	switch {
	case err != nil:
		return errors.Is(err, fs.ErrNotExist)
	case info.IsDir():
		return true
	case f.Rejection != "" || f.Stamp != StampOf(info):
		return false
	}
	for name, stamp := range f.Sidecars {
		if !f.Accepted.Outlived && stampAt(input.FS, name) != stamp {
			return false
		}
	}
	return true
}

// rotationSuffix is what log rotation adds to the name of a copy.
var rotationSuffix = regexp.MustCompile(`(\.\d{1,2}|-\d{8,})$`)

// findBefore finds the accepted version that v follows: the one at its own path,
// unless v has been moved or rotated from another.
func (in *Ingester) findBefore(ctx context.Context, v *Version) error {
	v.before = v.recorded.Accepted
	if v.continues = v.beginsWith(v.before); v.continues || v.upload != "" {
		return nil
	}
	moved, err := in.ledger.FileWithInode(ctx, v.file.Stamp.Inode)
	if err != nil {
		return err
	}
	// Inodes are used again, and exact counters repeat their bytes.
	was := moved.Accepted
	sameFile := was.Stamp.Modified == v.file.Stamp.Modified && was.Stamp.Modified > time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
	for _, original := range v.originals() {
		if file, err := in.ledger.File(ctx, original); err != nil {
			return err
		} else if !sameFile && v.beginsWith(file.Accepted) {
			was, sameFile = file.Accepted, true
		}
	}
	if (sameFile || was.Size < len(v.whole)) && v.beginsWith(was) {
		v.before, v.moved, v.continues = was, true, true
	}
	return nil
}

// originals returns the names that v may have had before it was compressed or rotated.
func (v *Version) originals() (names []string) {
	name := v.input.unpacked(v.input.Name)
	if path.Dir(v.input.Name) == name+".gz" && v.before.Drop == 0 {
		names = append(names, name)
	}
	if original := rotationSuffix.ReplaceAllString(name, ""); original != name {
		names = append(names, original)
	}
	return names
}

func (v *Version) beginsWith(a ledger.Accepted) bool {
	if a.Drop == 0 || a.Size > len(v.whole) {
		return false
	}
	hash := sha256.Sum256(v.whole[:a.Size])
	return bytes.Equal(hash[:], a.Hash)
}

// appended reports whether v is the version before it with more at its end.
func (v *Version) appended() bool { return v.continues && len(v.whole) > v.before.Size }

// untouched reports whether v is the version before it, not written again.
func (v *Version) untouched() bool {
	return v.continues && !v.appended() && (v.moved || v.before.Stamp.Modified == v.file.Stamp.Modified)
}

// contradicts reports whether a sidecar, or optionally the file itself, now
// says otherwise than it did of the version before.
func (v *Version) contradicts(fileToo bool) bool {
	for source, claim := range v.before.Claims {
		if (fileToo || source != "") && labeling.Contradicts(claim, v.parsed.claims[source]) {
			return true
		}
	}
	return false
}

// readFrom parses the part of v that is written under its present sidecars.
// Lines that were appended after those changed are a drop of their own.
func (in *Ingester) readFrom(v *Version, now time.Time) {
	v.offset = 0
	if v.appended() || v.untouched() {
		v.offset = v.before.Offset
	}
	in.parseVersion(v, now)
	if v.err != nil || !v.appended() || !v.parsed.Grows || !v.contradicts(false) {
		return
	}
	v.offset = v.before.Size
	if in.parseVersion(v, now); v.err != nil && !errors.Is(v.err, result.ErrIncomplete) {
		v.err = &result.Error{File: v.input.Name, Err: fmt.Errorf(
			"what was appended since its %s changed cannot be read alone: %w", labeling.SidecarName, v.err)}
	}
}

// mostBadLines is how many lines of a growing file may be left out.
const mostBadLines = 20

// parseLines parses v from its offset. Where a file has been read before and has
// grown, a bad line is left out, since no later append could mend it.
func (in *Ingester) parseLines(v *Version, now time.Time) {
	parse := func(data []byte) {
		v.files.data[v.input.Name] = data
		v.parsed, v.err = in.parse(v.input, v.files, now)
	}
	data := v.whole
	if v.offset > 0 {
		// A first line with no result is a header, which later lines still need.
		header, _, _ := bytes.Cut(v.whole, []byte("\n"))
		data = v.whole[v.offset:]
		if parse(v.header()); v.err != nil && utf8.Valid(header) {
			data = slices.Concat(header, []byte("\n"), data)
		}
	}
	parse(data)

	first, lines := v.err, [][]byte(nil)
	v.badLine = nil
	for range mostBadLines {
		fault, ok := errors.AsType[*result.Error](v.err)
		if !ok || !v.continues || fault.File != v.input.Name || fault.Line == 0 || errors.Is(fault, result.ErrIncomplete) {
			break
		}
		if lines == nil {
			lines = bytes.Split(data, []byte("\n"))
		}
		if fault.Line >= len(lines) {
			break
		}
		lines[fault.Line-1] = nil
		if parse(bytes.Join(lines, []byte("\n"))); v.err == nil && v.parsed.Grows {
			v.badLine = first
			return
		}
	}
	if first != nil {
		v.parsed, v.err = nil, first
	}
}

// header returns as much of the first line as lies before v's drop.
func (v *Version) header() []byte {
	if end := bytes.IndexByte(v.whole[:v.offset], '\n'); end >= 0 {
		return v.whole[:end+1]
	}
	return v.whole[:v.offset]
}

func (in *Ingester) parseVersion(v *Version, now time.Time) {
	name, data := v.input.Name, v.whole[v.offset:]
	in.parseLines(v, now)
	v.file.Sidecars = maps.Clone(v.files.stamps)
	delete(v.file.Sidecars, name)
	if v.err != nil {
		return
	}
	v.drop = ledger.Drop{
		Path: name, Format: v.parsed.Format, Content: ledger.NewContent(data), Sidecars: map[string]ledger.Content{},
		Given: v.input.Given, Shard: v.labels().Shard, Warnings: v.parsed.Warnings,
		Flaws: ledger.Flaws{CutShort: v.parsed.CutShort, Failed: v.parsed.Failed},
		Source: ledger.Source{
			Name: name, DropPath: v.input.DropPath, Archives: v.input.archives, Upload: v.upload, Header: v.header(), BadLines: v.badLine != nil,
		},
	}
	if v.upload != "" {
		v.drop.Path = "upload:" + name
	}
	for _, sidecar := range v.parsed.Sidecars {
		v.drop.Sidecars[sidecar] = ledger.NewContent(v.files.data[sidecar])
	}
	v.drop.Identity, v.err = identity(v.drop.Content.Hash, v.parsed)
}

// identity is equal for drops with equal bytes and equal labels. The folder is
// no part of it, so that a copy is not counted again. Names and values are,
// since some harnesses keep them in sidecars; but as they were before any renaming.
func identity(content ledger.Hash, parsed *Parsed) (ledger.Hash, error) {
	text := bytes.NewBuffer(content[:])
	for n, run := range parsed.Runs {
		if err := json.NewEncoder(text).Encode(run.Labels); err != nil {
			return ledger.Hash{}, err
		}
		for i := range run.Samples {
			s := &run.Samples[i]
			text.Write(binary.LittleEndian.AppendUint64(text.AvailableBuffer(), math.Float64bits(s.Value)))
			key := cmp.Or(parsed.was[n][s.Key], s.Key)
			text.WriteString(key.Group)
			text.WriteString(key.Workload)
		}
	}
	return sha256.Sum256(text.Bytes()), nil
}

// labels returns those of the first run.
func (v *Version) labels() result.Labels {
	if len(v.parsed.Runs) == 0 {
		return result.Labels{}
	}
	return v.parsed.Runs[0].Labels
}

// folder returns what stands in for a run key.
func (v *Version) folder() string {
	if v.upload != "" {
		return "upload:" + v.upload
	}
	return v.input.unpacked(cmp.Or(v.parsed.Root, path.Dir(v.input.Name)))
}

// Incomplete reports whether the file ends before its content does.
func (v *Version) Incomplete() bool {
	if v.parsed == nil {
		return errors.Is(v.err, result.ErrIncomplete)
	}
	// A file that is seen to grow will have its last line finished.
	grown := v.appended() && v.before.Stamp.Modified != v.file.Stamp.Modified
	return v.parsed.CutShort && !v.parsed.Grows || v.parsed.Unterminated && grown
}

// Unterminated reports whether the file's last line may be unfinished.
func (v *Version) Unterminated() bool { return v.parsed != nil && v.parsed.Unterminated }

// CompleteLines cuts an unterminated version back to its last line break, and
// reports whether it then has something new to commit.
func (in *Ingester) CompleteLines(v *Version, now time.Time) bool {
	end := bytes.LastIndexByte(v.whole, '\n') + 1
	if !v.Unterminated() || !v.parsed.Grows || !utf8.Valid(v.whole[:end]) || end <= v.offset || v.continues && end <= v.before.Size {
		return false
	}
	// The stamp is not yet that of a file that has been read whole.
	v.whole, v.file.Stamp.Size, v.cutBack = v.whole[:end], int64(end), true
	in.parseVersion(v, now)
	return v.err == nil
}
