package ingest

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
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/parsers/result"
)

const tarMagicAt = 257

func isGzip(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }
func isZip(data []byte) bool  { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }
func isTar(data []byte) bool {
	return len(data) > tarMagicAt && bytes.HasPrefix(data[tarMagicAt:], []byte("ustar")) && data[tarMagicAt-1] == 0
}

func isArchive(data []byte) bool { return isGzip(data) || isZip(data) || isTar(data) }

// An archiveEntry is a regular file of an archive, under a clean relative name.
type archiveEntry struct {
	name string
	data []byte
}

// An unpacker unpacks an archive, and those within it, on one budget.
type unpacker struct {
	limits  config.Limits
	bytes   int64
	entries int
}

// unpack returns the regular files of the named archive. Links are left out.
func (u *unpacker) unpack(name string, data []byte) (entries []archiveEntry, err error) {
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

func (u *unpacker) gunzip(name string, data []byte) ([]archiveEntry, error) {
	plain, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	r := bufio.NewReader(plain)
	if head, _ := r.Peek(2 * tarMagicAt); !isTar(head) { // A fault shows again in the next read.
		e, err := u.read(name, 0, r)
		return []archiveEntry{e}, err
	}
	entries, err := u.untar(r)
	if err == nil {
		_, err = u.read("padding", 0, r) // The checksum comes last.
	}
	return entries, err
}

func (u *unpacker) untar(r io.Reader) (entries []archiveEntry, err error) {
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

func (u *unpacker) unzip(data []byte) (entries []archiveEntry, err error) {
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

// read reads an entry within the limits. Its stated size only makes a refusal quicker.
func (u *unpacker) read(name string, stated int64, r io.Reader) (archiveEntry, error) {
	// Windows writes backslashes, and tar keeps a leading slash if told to.
	e := archiveEntry{name: path.Clean(strings.TrimLeft(strings.ReplaceAll(name, `\`, "/"), "/"))}
	if !fs.ValidPath(strings.ToValidUTF8(e.name, "?")) {
		return e, fmt.Errorf("the entry %q leads out of the archive", name)
	}
	e.name = strings.ToValidUTF8(e.name, "?")
	if u.entries++; u.entries > u.limits.ArchiveEntries {
		return e, fmt.Errorf("it has more than %d entries (limits.archive_entries)", u.limits.ArchiveEntries)
	}
	fileRoom, totalRoom := u.limits.FileMiB<<20, u.limits.UnpackedMiB<<20-u.bytes
	var err error
	if room := min(fileRoom, totalRoom); stated <= room {
		e.data, err = io.ReadAll(io.LimitReader(r, room+1))
	}
	size := max(stated, int64(len(e.data)))
	u.bytes += size
	switch {
	case size > totalRoom:
		return e, fmt.Errorf("it unpacks to more than %d MiB (limits.unpacked_mib)", u.limits.UnpackedMiB)
	case size > fileRoom:
		return e, fmt.Errorf("%s: %w", e.name, fileTooLarge(u.limits.FileMiB))
	}
	return e, err
}
