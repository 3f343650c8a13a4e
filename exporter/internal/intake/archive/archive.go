// Package archive unpacks gzip, zip and tar files into a spool.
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
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/intake/spool"
	"github.com/benchtail/benchtail/parsers/result"
)

const tarMagicAt = 257

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }
func isZip(data []byte) bool  { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }
func isTar(data []byte) bool {
	return len(data) > tarMagicAt && bytes.HasPrefix(data[tarMagicAt:], []byte("ustar")) && data[tarMagicAt-1] == 0
}

// Is reports whether data starts as a gzip, zip or tar file does.
func Is(data *io.SectionReader) bool {
	head := headOf(data)
	return isGzip(head) || isZip(head) || isTar(head)
}

func headOf(data *io.SectionReader) []byte {
	head := make([]byte, 2*tarMagicAt)
	n, _ := data.ReadAt(head, 0) // A file may be shorter, and the next read returns any other error again.
	return head[:n]
}

// An Entry is a regular file of an archive, under a clean relative name.
type Entry struct {
	Name string
	Data *io.SectionReader
}

// An Unpacker unpacks an archive, and those within it, within one set of limits.
type Unpacker struct {
	Limits config.Limits
	Spool  *spool.Spool
	// Reserve is told of the memory that the list of entries takes, and Progress of the
	// bytes unpacked so far. An error of either ends the unpacking.
	Reserve  func(bytes int) error
	Progress func(unpacked int64) error
	bytes    int64
	entries  int
}

// Unpack returns the regular files of the named archive. Links are left out.
func (u *Unpacker) Unpack(name string, data *io.SectionReader) (entries []Entry, err error) {
	data = io.NewSectionReader(data, 0, data.Size())
	switch head := headOf(data); {
	case isZip(head):
		entries, err = u.unzip(data)
	case isTar(head):
		entries, err = u.untar(bufio.NewReader(data))
	default:
		entries, err = u.gunzip(strings.TrimSuffix(path.Base(name), ".gz"), data)
	}
	// A zip file's index is at its end.
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zip.ErrFormat) {
		err = fmt.Errorf("%w, or is a damaged archive", result.ErrIncomplete)
	}
	return entries, err
}

func (u *Unpacker) gunzip(name string, data io.Reader) ([]Entry, error) {
	plain, err := gzip.NewReader(data)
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

// A zipFile counts the memory of its index, which is read whole before any entry.
type zipFile struct {
	io.ReaderAt
	reserve func(bytes int) error // nil once the index has been read
}

func (z *zipFile) ReadAt(p []byte, offset int64) (int, error) {
	if z.reserve != nil {
		if err := z.reserve(6 * len(p)); err != nil {
			return 0, err
		}
	}
	return z.ReaderAt.ReadAt(p, offset)
}

func (u *Unpacker) unzip(data *io.SectionReader) (entries []Entry, err error) {
	file := &zipFile{data, u.Reserve}
	archive, err := zip.NewReader(file, data.Size())
	if file.reserve = nil; err != nil {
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
	if err := u.Reserve(800 + 2*len(name) + 50*strings.Count(e.Name, "/")); err != nil {
		return e, err
	}
	err := u.allow(stated)
	if err == nil {
		e.Data, err = u.Spool.Add(counted{r, u})
	}
	return e, err
}

// allow refuses to unpack more bytes than the limit leaves.
func (u *Unpacker) allow(more int64) error {
	if more > u.Limits.UnpackedMiB<<20-u.bytes {
		return fmt.Errorf("it unpacks to more than %d MiB (limits.unpacked_mib)", u.Limits.UnpackedMiB)
	}
	return u.Progress(u.bytes + more)
}

type counted struct {
	io.Reader
	u *Unpacker
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err := c.u.allow(int64(n)); err != nil {
		return 0, err
	}
	c.u.bytes += int64(n)
	return n, err
}

// Mount returns outer with an archive's entries in a folder that has the
// archive's name, so that a parser finds sidecars both inside and around it.
func Mount(outer fs.FS, name string, entries []Entry, modified time.Time) (fs.FS, error) {
	mounted := mount{outer: outer, at: name, files: spool.NewFolder(), folders: map[string]bool{}}
	for _, e := range entries {
		if other := mounted.files.Get(e.Name); other != nil && !equal(other, e.Data) {
			return nil, fmt.Errorf("it has two different entries named %q", e.Name)
		}
		mounted.files.Put(e.Name, e.Data, modified)
		for dir := path.Dir(e.Name); dir != "." && !mounted.folders[dir]; dir = path.Dir(dir) {
			mounted.folders[dir] = true
		}
	}
	return mounted, nil
}

func equal(a, b *io.SectionReader) bool {
	sumA, sumB := sha256.New(), sha256.New()
	_, errA := io.Copy(sumA, io.NewSectionReader(a, 0, a.Size()))
	_, errB := io.Copy(sumB, io.NewSectionReader(b, 0, b.Size()))
	return errA == nil && errB == nil && bytes.Equal(sumA.Sum(nil), sumB.Sum(nil))
}

type mount struct {
	outer   fs.FS
	at      string
	files   spool.Folder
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
	case m.files.Get(inner) != nil || m.folders[inner]:
		return m.files, inner
	case path.Base(inner) == labeling.SidecarName:
		return spool.NewFolder(), inner // The search for these tries the outer folders next.
	}
	// A harness's sidecar may lie beside a file that was compressed alone.
	return m.outer, path.Join(path.Dir(m.at), inner)
}
