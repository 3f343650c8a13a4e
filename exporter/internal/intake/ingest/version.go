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
	"time"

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

	files *snapshot
	whole []byte
	// offset is where its drop begins in whole, and header what is read in place of the bytes before.
	offset int
	header []byte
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
			Name: name, DropPath: v.input.DropPath, Archives: v.input.archives, Upload: v.upload, Header: v.header, BadLines: v.badLine != nil,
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
