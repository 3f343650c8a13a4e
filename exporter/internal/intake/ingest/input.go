package ingest

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/parsers/result"
)

// An Input is a file to read.
type Input struct {
	FS   fs.FS
	Name string
	// DropPath is its path below the drop folder, which may give labels.
	DropPath string
	// Given are labels that outrank all others.
	Given result.Labels

	// archives are the names of those that it lies in, outermost first. Each
	// stands in FS as a folder.
	archives []string
}

// InMemory returns the input of a file that has no folder.
func InMemory(name string, data []byte) Input {
	return Input{FS: fstest.MapFS{name: {Data: data}}, Name: name, DropPath: name}
}

// unpacked returns where a name in FS would be if each archive had been
// unpacked where it lies.
func (in *Input) unpacked(name string) string {
	for _, archive := range slices.Backward(in.archives) {
		if rest, ok := strings.CutPrefix(name+"/", archive+"/"); ok {
			name = path.Join(path.Dir(archive), rest)
		}
	}
	return name
}

// dropPaths are those by which its labels and the ignore list go.
func (in *Input) dropPaths() []string {
	if len(in.archives) == 0 {
		return []string{in.DropPath}
	}
	inner := strings.TrimPrefix(in.unpacked(in.Name), path.Dir(in.archives[0])+"/")
	return []string{in.DropPath, path.Join(path.Dir(in.DropPath), inner)}
}

// members returns the files in an archive, and in the archives within it.
func (r *Reader) members(in Input, data []byte, modified time.Time, u *unpacker) ([]Input, error) {
	if len(in.archives) >= r.limits.ArchiveDepth {
		return nil, fmt.Errorf("it has archives within archives more than %d deep (limits.archive_depth)", r.limits.ArchiveDepth)
	}
	entries, err := u.unpack(in.Name, data)
	if err != nil {
		return nil, err
	}
	mounted := mount{outer: in.FS, at: in.Name, files: make(fstest.MapFS, len(entries)), folders: map[string]bool{}}
	for _, e := range entries {
		if other := mounted.files[e.name]; other != nil && !slices.Equal(other.Data, e.data) {
			return nil, fmt.Errorf("it has two different entries named %q", e.name)
		}
		mounted.files[e.name] = &fstest.MapFile{Data: e.data, ModTime: modified}
		for dir := path.Dir(e.name); dir != "."; dir = path.Dir(dir) {
			mounted.folders[dir] = true
		}
	}

	var members []Input
	for _, e := range entries {
		member := in
		member.FS, member.Name, member.archives = mounted, in.Name+"/"+e.name, append(slices.Clip(in.archives), in.Name)
		switch {
		case r.Ignores(member.dropPaths()[1]):
		case isArchive(e.data):
			inner, err := r.members(member, e.data, modified, u)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.name, err)
			}
			members = append(members, inner...)
		default:
			members = append(members, member)
		}
	}
	return members, nil
}

// A mount shows an archive's files below its name, amid the files around it.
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
		return fstest.MapFS{}, inner // The search goes on upwards by itself.
	}
	// A harness's sidecar may lie beside a file that was compressed alone.
	return m.outer, path.Join(path.Dir(m.at), inner)
}
