package spool

import (
	"io"
	"io/fs"
	"testing/fstest"
	"time"
)

// A Folder shows spooled bytes as files.
type Folder struct{ files fstest.MapFS }

// NewFolder returns an empty Folder.
func NewFolder() Folder { return Folder{fstest.MapFS{}} }

// Put adds a file, and the folders in its name.
func (f Folder) Put(name string, data *io.SectionReader, modified time.Time) {
	f.files[name] = &fstest.MapFile{ModTime: modified, Sys: data}
}

// Get returns the bytes of a file, or nil.
func (f Folder) Get(name string) *io.SectionReader {
	if listed := f.files[name]; listed != nil {
		data := listed.Sys.(*io.SectionReader)
		return io.NewSectionReader(data, 0, data.Size())
	}
	return nil
}

// Open implements [fs.FS].
func (f Folder) Open(name string) (fs.File, error) {
	listed, err := f.files.Open(name)
	data := f.Get(name)
	if err != nil || data == nil {
		return listed, err
	}
	info, err := listed.Stat()
	return file{data, sized{info, data.Size()}}, err
}

type file struct {
	*io.SectionReader
	info sized
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (file) Close() error                 { return nil }

type sized struct {
	fs.FileInfo
	size int64
}

func (s sized) Size() int64 { return s.size }
