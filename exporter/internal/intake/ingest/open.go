package ingest

import (
	"bytes"
	"context"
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

// A snapshot reads each file once and remembers it, so that the bytes that are
// stored are the bytes that were parsed, and sidecars can be watched.
type snapshot struct {
	fs.FS
	maxMiB int64
	meter  *meter
	spool  *spool.Spool // of an archive
	data   map[string][]byte
	stamps map[string]ledger.Stamp // of every file asked for, even if it is missing
	// isProfile reports that the file which was opened is one.
	isProfile bool
}

func (r *Reader) snapshot(in Input, m *meter) *snapshot {
	return &snapshot{FS: in.FS, maxMiB: r.limits.FileMiB, meter: m, data: map[string][]byte{}, stamps: map[string]ledger.Stamp{}}
}

// snapshotAlone returns a snapshot that shares its limit on memory with no other.
func (r *Reader) snapshotAlone(in Input) *snapshot {
	return r.snapshot(in, r.meter(context.Background(), &slot{isLarge: true}))
}

// ReadFile implements [fs.ReadFileFS], but shares the bytes that it returns.
func (s *snapshot) ReadFile(name string) ([]byte, error) {
	if data, ok := s.data[name]; ok {
		return data, nil
	}
	if err := s.visit(name, func(data *io.SectionReader) error { return s.keep(name, data) }); err != nil {
		delete(s.data, name)
		return nil, err
	}
	return s.data[name], nil
}

func (s *snapshot) keep(name string, data *io.SectionReader) error {
	if err := s.meter.reserveFile(int(data.Size())); err != nil {
		return err
	}
	s.data[name] = make([]byte, data.Size())
	_, err := io.ReadFull(data, s.data[name])
	return err
}

// visit hands a file's bytes to read, and fails if they change meanwhile.
func (s *snapshot) visit(name string, read func(*io.SectionReader) error) (err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, spool.ErrWrite) {
			err = pathErr.Err // Callers name the file.
		}
	}()
	s.stamps[name] = ledger.Stamp{}
	info, err := fs.Stat(s.FS, name)
	if err != nil {
		return err
	}
	s.stamps[name] = StampOf(info)
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	if (info.Size()-1)>>20 >= s.maxMiB {
		return fmt.Errorf("it is larger than %d MiB (limits.file_mib)", s.maxMiB)
	}
	f, err := s.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	data, ok := f.(io.ReaderAt)
	if !ok {
		all, err := io.ReadAll(f)
		if err != nil {
			return err
		}
		data = bytes.NewReader(all)
	}
	err = read(io.NewSectionReader(data, 0, info.Size()))
	if stampAt(s.FS, name) != s.stamps[name] {
		return fmt.Errorf("it changed while it was read: %w", result.ErrIncomplete)
	}
	return err
}

// StampOf returns what tells this version of a file from others without reading it.
func StampOf(info fs.FileInfo) ledger.Stamp {
	changed, inode := inodeOf(info)
	return ledger.Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changed, Inode: inode}
}

// stampAt returns the zero stamp for a file that cannot be reached.
func stampAt(fsys fs.FS, name string) ledger.Stamp {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return ledger.Stamp{}
	}
	return StampOf(info)
}
