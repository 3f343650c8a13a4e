// Package archive unpacks gzip, zip and tar files into memory.
//
// It tells an archive by its content, not its name. Whatever sizes an archive
// states, unpacking stays within the configured limits, follows no link and
// returns no name that leads out of the archive.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/parsers/result"
)

const tarMagicAt = 257

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }
func isZip(data []byte) bool  { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }
func isTar(data []byte) bool {
	return len(data) > tarMagicAt && bytes.HasPrefix(data[tarMagicAt:], []byte("ustar")) && data[tarMagicAt-1] == 0
}

// Is reports whether data starts as a gzip, zip or tar file does.
func Is(data []byte) bool { return isGzip(data) || isZip(data) || isTar(data) }

// An Entry is a regular file of an archive, under a clean relative name.
type Entry struct {
	Name string
	Data []byte
}

// An Unpacker unpacks an archive, and those within it, within one set of limits.
type Unpacker struct {
	Limits  config.Limits
	bytes   int64
	entries int
}

// Unpack returns the regular files of the named archive. Links are left out.
func (u *Unpacker) Unpack(name string, data []byte) (entries []Entry, err error) {
	switch {
	case isZip(data):
		entries, err = u.unzip(data)
	case isTar(data):
		entries, err = u.untar(bytes.NewReader(data))
	default:
		entries, err = u.gunzip(strings.TrimSuffix(path.Base(name), ".gz"), data)
	}
	// A zip file's index is at its end.
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zip.ErrFormat) {
		err = fmt.Errorf("%w, or is a damaged archive", result.ErrIncomplete)
	}
	return entries, err
}

func (u *Unpacker) gunzip(name string, data []byte) ([]Entry, error) {
	plain, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	r := bufio.NewReader(plain)
	if head, _ := r.Peek(2 * tarMagicAt); !isTar(head) { // The next read returns any error again.
		e, err := u.read(name, 0, r)
		return []Entry{e}, err
	}
	entries, err := u.untar(r)
	if err == nil {
		_, err = u.read("padding", 0, r) // The checksum comes last.
	}
	return entries, err
}

func (u *Unpacker) untar(r io.Reader) (entries []Entry, err error) {
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		e, err := u.read(header.Name, header.Size, archive)
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg {
			entries = append(entries, e)
		}
	}
}

func (u *Unpacker) unzip(data []byte) (entries []Entry, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	for _, f := range archive.File {
		if !f.Mode().IsRegular() || strings.HasSuffix(f.Name, `\`) {
			continue
		}
		r, err := f.Open()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		e, err := u.read(f.Name, f.FileInfo().Size(), r)
		if err = errors.Join(err, r.Close()); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// read reads an entry within the limits. The stated size may be false, so it only serves to refuse early.
func (u *Unpacker) read(name string, stated int64, r io.Reader) (Entry, error) {
	// Windows writes backslashes, and tar keeps a leading slash if told to.
	e := Entry{Name: path.Clean(strings.TrimLeft(strings.ReplaceAll(name, `\`, "/"), "/"))}
	if !fs.ValidPath(strings.ToValidUTF8(e.Name, "?")) {
		return e, fmt.Errorf("the entry %q leads out of the archive", name)
	}
	e.Name = strings.ToValidUTF8(e.Name, "?")
	if u.entries++; u.entries > u.Limits.ArchiveEntries {
		return e, fmt.Errorf("it has more than %d entries (limits.archive_entries)", u.Limits.ArchiveEntries)
	}
	fileRoom, totalRoom := u.Limits.FileMiB<<20, u.Limits.UnpackedMiB<<20-u.bytes
	var err error
	if room := min(fileRoom, totalRoom); stated <= room {
		e.Data, err = io.ReadAll(io.LimitReader(r, room+1))
	}
	size := max(stated, int64(len(e.Data)))
	u.bytes += size
	switch {
	case size > totalRoom:
		return e, fmt.Errorf("it unpacks to more than %d MiB (limits.unpacked_mib)", u.Limits.UnpackedMiB)
	case size > fileRoom:
		return e, fmt.Errorf("%s: it is larger than %d MiB (limits.file_mib)", e.Name, u.Limits.FileMiB)
	}
	return e, err
}

// Mount returns outer with an archive's entries in a folder that has the
// archive's name, so that a parser finds sidecars both inside and around it.
func Mount(outer fs.FS, name string, entries []Entry, modified time.Time) (fs.FS, error) {
	mounted := mount{outer: outer, at: name, files: make(fstest.MapFS, len(entries)), folders: map[string]bool{}}
	for _, e := range entries {
		if other := mounted.files[e.Name]; other != nil && !slices.Equal(other.Data, e.Data) {
			return nil, fmt.Errorf("it has two different entries named %q", e.Name)
		}
		mounted.files[e.Name] = &fstest.MapFile{Data: e.Data, ModTime: modified}
		for dir := path.Dir(e.Name); dir != "."; dir = path.Dir(dir) {
			mounted.folders[dir] = true
		}
	}
	return mounted, nil
}

type mount struct {
	outer   fs.FS
	at      string
	files   fstest.MapFS
	folders map[string]bool
}

func (m mount) Open(name string) (fs.File, error) {
	fsys, name := m.locate(name)
	return fsys.Open(name)
}

func (m mount) Stat(name string) (fs.FileInfo, error) { return fs.Stat(m.locate(name)) }

func (m mount) locate(name string) (fs.FS, string) {
	inner, within := strings.CutPrefix(name, m.at+"/")
	switch {
	case name == m.at:
		return m.files, "."
	case !within:
		return m.outer, name
	case m.files[inner] != nil || m.folders[inner]:
		return m.files, inner
	case path.Base(inner) == labeling.SidecarName:
		return fstest.MapFS{}, inner // The search for these tries the outer folders next.
	}
	// A harness's sidecar may lie beside a file that was compressed alone.
	return m.outer, path.Join(path.Dir(m.at), inner)
}
