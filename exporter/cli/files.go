package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/runner/push"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// A fileReader reads the result files that a command line names, and reports
// their faults and warnings as it goes.
type fileReader struct {
	console
	settings config.Config
	reader   *ingest.Reader
	given    result.Labels
	// drops, if set, is the drop folder that the files are in.
	drops string
	// lenient lets a folder hold files of no known format.
	lenient bool
	// quiet leaves the warnings of files to the caller.
	quiet bool
	// output is a folder that the command writes, and so does not read.
	output fs.FileInfo
	failed bool
	// skipped names the files that lenient has let by.
	skipped []string
}

func newFileReader(c console, configFile, format string) (*fileReader, error) {
	settings, err := config.Load(configFile)
	if err != nil {
		return nil, err
	}
	reader, err := ingest.NewReader(settings, format)
	return &fileReader{console: c, settings: settings, reader: reader}, err
}

// A resultFile is a file that has been read. An archive has several contents.
type resultFile struct {
	input    ingest.Input
	contents []*ingest.Parsed
	// top is the folder that was named, or that has the file that was, in input.FS.
	top        string
	displayTop string
}

// typed returns a name in the file's FS as the user would type it.
func (f *resultFile) displayName(name string) string {
	relative, err := filepath.Rel(f.top, name)
	if err != nil {
		return name
	}
	return filepath.Join(f.displayTop, relative)
}

// read visits each file at or below paths that holds results. "-" is standard input.
func (r *fileReader) read(paths []string, visit func(*resultFile) error) error {
	for _, p := range paths {
		files, named, err := r.list(p)
		if err != nil {
			r.fail(err)
		}
		for _, f := range files {
			if r.parse(f, named); len(f.contents) > 0 {
				if err := visit(f); err != nil {
					return err
				}
			}
			f.contents = nil
		}
	}
	return nil
}

func (r *fileReader) fail(err error) {
	fmt.Fprintln(r.err, display.Printable(err.Error()))
	r.failed = true
}

// list returns the files of one argument, and whether it names a file itself.
func (r *fileReader) list(argument string) (files []*resultFile, named bool, err error) {
	if argument == "-" {
		data, err := io.ReadAll(io.LimitReader(r.in, r.reader.FileMiB()<<20+1))
		return []*resultFile{{input: ingest.InMemory(push.StandardInput, data), top: "."}}, true, err
	}
	info, statErr := os.Stat(argument)
	absolute, absErr := filepath.Abs(argument)
	drops, dropsErr := filepath.Abs(r.drops)
	if err := errors.Join(statErr, absErr, dropsErr); err != nil {
		return nil, false, err
	}
	// Sidecars may be in any folder above.
	root, displayTop := filepath.VolumeName(absolute)+string(filepath.Separator), argument
	if r.drops != "" {
		root = drops
	}
	name, err := filepath.Rel(root, absolute)
	if err != nil || !filepath.IsLocal(name) {
		return nil, false, fmt.Errorf("%s is not in the drop folder %s", argument, r.drops)
	}
	fsys, name := os.DirFS(root), filepath.ToSlash(name)
	top := name
	if !info.IsDir() {
		top, displayTop = path.Dir(name), filepath.Dir(argument)
	}

	err = fs.WalkDir(fsys, name, func(file string, entry fs.DirEntry, err error) error {
		dropPath := file
		if r.drops == "" {
			dropPath = strings.TrimPrefix(file, top+"/")
		}
		if err != nil {
			return err
		}
		info, _ := fs.Stat(fsys, file) // It follows links. A fault shows when the file is read.
		switch ignored := file != name && (r.reader.Ignores(dropPath) || os.SameFile(info, r.output)); {
		case entry.IsDir() && ignored:
			return fs.SkipDir
		case !ignored && (info == nil || !info.IsDir()):
			files = append(files, &resultFile{input: ingest.Input{FS: fsys, Name: file, DropPath: dropPath}, top: top, displayTop: displayTop})
		}
		return nil
	})
	return files, !info.IsDir(), err
}

func (r *fileReader) parse(f *resultFile, named bool) {
	f.input.Given = r.given
	for parsed, err := range r.reader.Read(f.input, time.Now()) {
		if placed, ok := errors.AsType[*result.Error](err); ok {
			placed.File = f.displayName(placed.File)
		}
		switch {
		case err == nil:
			if f.contents = append(f.contents, parsed); r.quiet {
				continue
			}
			for _, warning := range parsed.Warnings {
				fmt.Fprintln(r.err, display.Printable(f.displayName(parsed.Name)+": warning: "+warning))
			}
		case errors.Is(err, parsers.ErrCompanion):
			if named {
				fmt.Fprintln(r.err, display.Printable(f.displayName(f.input.Name)+": passed over: it describes or repeats other result files"))
			}
		case r.lenient && !named && ingest.Bystander(f.input.Name, err):
			r.skipped = append(r.skipped, f.displayName(f.input.Name))
			fmt.Fprintln(r.err, display.Printable(f.displayName(f.input.Name)+": passed over: it is no result file"))
		default:
			r.fail(err)
		}
	}
	f.contents = slices.DeleteFunc(f.contents, func(p *ingest.Parsed) bool { return len(p.Runs) == 0 })
}
