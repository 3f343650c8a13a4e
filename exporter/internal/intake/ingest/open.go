package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/archive"
	"github.com/benchtail/benchtail/exporter/internal/intake/spool"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/profiles"
	"github.com/benchtail/benchtail/parsers/result"
)

// An Input is a file to read.
type Input struct {
	FS   fs.FS
	Name string
	// DropPath is its path below the drop folder, which may give labels.
	DropPath string
	// Given are labels that override all others.
	Given result.Labels
	// archives names the archives that contain it, outermost first. FS shows each as a folder.
	archives []string
}

// InMemory returns the input of a file that has no folder.
func InMemory(name string, data []byte) Input {
	return Input{FS: fstest.MapFS{name: {Data: data}}, Name: name, DropPath: name}
}

// unpacked returns where a name in FS would be if each archive had been
// unpacked in its own folder.
func (in *Input) unpacked(name string) string {
	for _, outer := range slices.Backward(in.archives) {
		if rest, ok := strings.CutPrefix(name+"/", outer+"/"); ok {
			name = path.Join(path.Dir(outer), rest)
		}
	}
	return name
}

// dropPaths returns DropPath and, in an archive, the path that the file would have if unpacked.
func (in *Input) dropPaths() []string {
	if len(in.archives) == 0 {
		return []string{in.DropPath}
	}
	inner := strings.TrimPrefix(in.unpacked(in.Name), path.Dir(in.archives[0])+"/")
	return []string{in.DropPath, path.Join(path.Dir(in.DropPath), inner)}
}

// upToDate reports whether the file is gone, or it and its sidecars are as f recorded them.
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
		if !f.Accepted.LabelsFrozen && stampAt(input.FS, name) != stamp {
			return false
		}
	}
	return true
}

var errNoResultFile = errors.New("the archive holds no result file of a known format")

// open reads a file into files or, if it is an archive, returns its members. Those are
// kept in files.spool, which uses the folder tempDir and must be closed.
func (r *Reader) open(in Input, files *snapshot, tempDir string) (members []Input, err error) {
	err = files.visit(in.Name, func(data *io.SectionReader) (err error) {
		// A pprof file is gzipped, and so would pass for an archive.
		if files.isProfile = isProfile(in.Name, data); files.isProfile {
			if err := (profiles.Limit{MiB: r.limits.ProfileMiB}).Allow(data.Size()); err != nil {
				return err
			}
		}
		if files.isProfile || !archive.Is(data) {
			return files.keep(in.Name, data)
		}
		files.spool = spool.New(tempDir, 4<<20)
		u := &archive.Unpacker{Limits: r.limits, Spool: files.spool, Reserve: files.meter.reserveBytes, Progress: files.meter.unpacked}
		if members, err = r.members(in, data, time.Unix(0, files.stamps[in.Name].Modified), u); err == nil && len(members) == 0 {
			err = errNoResultFile
		}
		return err
	})
	if err != nil {
		return nil, inFile(in.Name, err)
	}
	return members, nil
}

// members returns the files in an archive, and in the archives within it.
func (r *Reader) members(in Input, data *io.SectionReader, modified time.Time, u *archive.Unpacker) ([]Input, error) {
	if len(in.archives) >= r.limits.ArchiveDepth {
		return nil, fmt.Errorf("it has archives within archives more than %d deep (limits.archive_depth)", r.limits.ArchiveDepth)
	}
	entries, err := u.Unpack(in.Name, data)
	if err != nil {
		return nil, err
	}
	mounted, err := archive.Mount(in.FS, in.Name, entries, modified)
	if err != nil {
		return nil, err
	}

	var members []Input
	for _, e := range entries {
		member := in
		member.FS, member.Name, member.archives = mounted, in.Name+"/"+e.Name, append(slices.Clip(in.archives), in.Name)
		switch {
		case r.Ignores(member.dropPaths()[1]):
		case archive.Is(e.Data) && !isProfile(e.Name, e.Data):
			inner, err := r.members(member, e.Data, modified, u)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			members = append(members, inner...)
		default:
			members = append(members, member)
		}
	}
	return members, nil
}
