package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/benchtail/benchtail/exporter/internal/intake/spool"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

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
