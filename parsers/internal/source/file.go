package source

import (
	"bytes"
	"errors"
	"io/fs"
	"path"

	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/memory"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

// A File is a result file or a sidecar, read and decoded.
type File struct {
	Name string
	// Text is the content as [text.Decode] returns it. It must not be changed.
	Text []byte
	// Raw is the content as it is on disk, for binary formats.
	Raw []byte
	// Memory counts what reading it and its sidecars holds.
	Memory *memory.Meter

	fsys     fs.FS
	json     *jsondoc.Document
	searched bool // whether json is known
}

// ReadFile returns the bytes of the named file.
func ReadFile(fsys fs.FS, name string) ([]byte, error) {
	raw, err := fs.ReadFile(fsys, name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // InFile names the file.
	}
	if err != nil {
		return nil, InFile(name, err)
	}
	return raw, nil
}

// New returns the named file of fsys, given its bytes.
func New(fsys fs.FS, name string, raw []byte, m *memory.Meter) (*File, error) {
	f := &File{Name: name, Text: raw, Raw: raw, Memory: m, fsys: fsys}
	if text.IsDecoded(raw) {
		return f, nil
	}
	if m.Take(len(raw)); text.IsUTF16(raw) {
		m.Take(2 * len(raw))
	}
	var err error
	if f.Text, err = text.Decode(raw); err != nil {
		return nil, InFile(name, err)
	}
	return f, nil
}

// WithContent returns a file with the same name and folder as f, but other bytes.
func (f *File) WithContent(raw []byte) (*File, error) { return New(f.fsys, f.Name, raw, f.Memory) }

func (f *File) openSidecar(name string) (*File, error) {
	raw, err := ReadFile(f.fsys, name)
	if err != nil {
		return nil, err
	}
	sidecar, err := New(f.fsys, name, raw, f.Memory)
	if err == nil && sidecar.JSON() == nil {
		f.Memory.Take(AllRows(sidecar))
	}
	return sidecar, err
}

// Beside opens the named file in f's folder.
// The cause is [fs.ErrNotExist] if there is none.
func (f *File) Beside(name string) (*File, error) {
	return f.openSidecar(path.Join(path.Dir(f.Name), name))
}

// Nearest opens the named file in f's folder, or in the nearest folder above
// that has one. The cause is [fs.ErrNotExist] if none has.
func (f *File) Nearest(name string) (*File, error) {
	for dir := path.Dir(f.Name); ; dir = path.Dir(dir) {
		file, err := f.openSidecar(path.Join(dir, name))
		if !errors.Is(err, fs.ErrNotExist) || dir == path.Dir(dir) {
			return file, err
		}
	}
}

// Below reports whether there is a file of that name in f's folder, or at most
// depth folders below it.
func (f *File) Below(name string, depth int) bool {
	dir, err := fs.Sub(f.fsys, path.Dir(f.Name))
	for pattern := name; err == nil && depth >= 0; pattern, depth = "*/"+pattern, depth-1 {
		if found, _ := fs.Glob(dir, pattern); len(found) > 0 { // A bad pattern finds nothing.
			return true
		}
	}
	return false
}

// JSON returns the file's first JSON document, or nil. All formats get the
// same one, and so share the work of recognising it.
func (f *File) JSON() *jsondoc.Document {
	if !f.searched {
		f.json, f.searched = jsondoc.FindWithin(f.Text, f.Memory), true
	}
	return f.json
}

// Head returns the start of the text, where a file says what it is.
func (f *File) Head() []byte { return f.Text[:min(len(f.Text), 4<<10)] }

// Empty reports whether the file holds nothing but white space.
func (f *File) Empty() bool {
	return len(bytes.TrimSpace(f.Text)) == 0
}

// Unterminated reports whether the last line lacks its line break.
func (f *File) Unterminated() bool {
	return len(f.Text) > 0 && f.Text[len(f.Text)-1] != '\n'
}

// CompleteLines returns the file up to its last line break, and the number of
// the line that follows it.
func (f *File) CompleteLines() (complete *File, next int) {
	end := bytes.LastIndexByte(f.Text, '\n') + 1
	next, _ = text.Position(f.Text, end)
	return &File{Name: f.Name, Text: f.Text[:end], Raw: f.Raw, Memory: f.Memory, fsys: f.fsys}, next
}

// InFile returns err as an error in the named file, unless it names a file already.
func InFile(name string, err error) *result.Error {
	located := result.Error{Err: err}
	if inner, ok := errors.AsType[*result.Error](err); ok {
		located = *inner
	}
	if located.File == "" {
		located.File = name
	}
	return &located
}
