// Package spool keeps bytes that wait to be read, such as an upload or the entries
// of an archive: a few in memory, and the rest in a temporary file.
package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrWrite is wrapped by an error that is the fault of the disk, not of the bytes.
var ErrWrite = errors.New("cannot write a temporary file")

// A Spool must be closed.
type Spool struct {
	dir  string
	room int64 // in memory
	file *os.File
	size int64
}

// New returns a Spool whose file is in dir or, if that is empty, in the system's
// folder for temporary files.
func New(dir string, inMemory int64) *Spool { return &Spool{dir: dir, room: inMemory} }

// Add keeps all that r gives.
func (s *Spool) Add(r io.Reader) (*io.SectionReader, error) {
	head, err := io.ReadAll(io.LimitReader(r, s.room+1))
	if err != nil {
		return nil, err
	}
	if size := int64(len(head)); size <= s.room {
		s.room -= size
		return io.NewSectionReader(bytes.NewReader(bytes.Clone(head)), 0, size), nil
	}
	start := s.size
	_, err = io.Copy(writer{s}, io.MultiReader(bytes.NewReader(head), r))
	return io.NewSectionReader(s.file, start, s.size-start), err
}

type writer struct{ *Spool }

func (w writer) Write(p []byte) (n int, err error) {
	if w.file == nil {
		if w.file, err = os.CreateTemp(w.dir, ".spool-"); err != nil {
			return 0, fmt.Errorf("%w: %w", ErrWrite, err)
		}
		_ = os.Remove(w.file.Name()) // Where an open file can be removed, a crash then leaves none behind.
	}
	n, err = w.file.Write(p)
	if w.size += int64(n); err != nil {
		err = fmt.Errorf("%w: %w", ErrWrite, err)
	}
	return n, err
}

// Close discards what s keeps. It does nothing if s is nil.
func (s *Spool) Close() {
	if s != nil && s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name()) // Nothing in it is needed.
		s.file = nil
	}
}
