package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// A snapshot reads each file once and remembers it, so that the bytes that are
// stored are the bytes that were parsed, and sidecars can be watched.
type snapshot struct {
	fs.FS
	maxMiB int64
	data   map[string][]byte
	stamps map[string]ledger.Stamp // of every file asked for, there or not
}

func newSnapshot(fsys fs.FS, maxMiB int64) *snapshot {
	return &snapshot{FS: fsys, maxMiB: maxMiB, data: map[string][]byte{}, stamps: map[string]ledger.Stamp{}}
}

// ReadFile implements [fs.ReadFileFS], but shares the bytes that it returns.
func (s *snapshot) ReadFile(name string) ([]byte, error) {
	if data, ok := s.data[name]; ok {
		return data, nil
	}
	data, err := s.read(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // Callers name the file.
	}
	if err == nil {
		s.data[name] = data
	}
	return data, err
}

func (s *snapshot) read(name string) ([]byte, error) {
	s.stamps[name] = ledger.Stamp{}
	info, err := fs.Stat(s.FS, name)
	if err != nil {
		return nil, err
	}
	s.stamps[name] = StampOf(info)
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if (info.Size()-1)>>20 >= s.maxMiB {
		return nil, fileTooLarge(s.maxMiB)
	}
	f, err := s.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	if stampAt(s.FS, name) != s.stamps[name] {
		return nil, fmt.Errorf("it changed while it was read: %w", result.ErrIncomplete)
	}
	return data, err
}

func fileTooLarge(maxMiB int64) error {
	return fmt.Errorf("it is larger than %d MiB (limits.file_mib)", maxMiB)
}

// StampOf returns the stamp of a file.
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
