package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/runner/push"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// A fileReader reads the result files named on a command line, and prints their
// errors and warnings as it goes.
type fileReader struct {
	console
	settings config.Config
	reader   *ingest.Reader
	given    result.Labels
	// drops, if set, is the drop folder that the files are in.
	drops string
	// lenient skips files of unknown format in a folder, instead of failing.
	lenient bool
	// quiet suppresses the files' warnings, for a caller that prints them itself.
	quiet bool
	// output is a folder that the command writes to, and so must not read.
	output fs.FileInfo
	failed bool
	format string
	// unasked is why the daemon's formats are not known. It is printed with the first file that no format fits.
	unasked error
	// skipped lists the files that were skipped because of lenient.
	skipped []string
	// onProfile is called for each profile. Without it, they are passed over.
	onProfile func(*resultFile, *ingest.Parsed)
}

func newFileReader(c console, configFile, format string) (*fileReader, error) {
	settings, err := config.Load(configFile)
	if err != nil {
		return nil, err
	}
	reader, err := ingest.NewReader(settings, format)
	return &fileReader{console: c, settings: settings, reader: reader, format: format}, err
}

// askForFormats takes the described formats from the daemon, so that a runner needs no
// copy of its configuration. Most files need none, so a failure does not end the command.
func (r *fileReader) askForFormats(ctx context.Context, flags clientFlags) error {
	client, err := flags.client()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	reply, err := client.Formats(ctx)
	if status, ok := errors.AsType[*api.StatusError](err); ok && status.Status == http.StatusNotFound {
		return nil // A daemon of an earlier release has none.
	} else if r.unasked = cmp.Or(err, yaml.Unmarshal([]byte(reply.YAML), &r.settings.Formats)); r.unasked == nil {
		r.reader, err = ingest.NewReader(r.settings, r.format)
		return err
	}
	return nil
}

// A resultFile is a file that has been read. If it is an archive, contents has an
// element for each result file in it.
type resultFile struct {
	input    ingest.Input
	contents []*ingest.Parsed
	// top is the path in input.FS of the folder that was named, or of the named file's
	// folder. displayTop is the same folder as the user typed it.
	top        string
	displayTop string
}

// displayName converts a path in the file's FS to the path that the user would
// type.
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

// list returns the files that one argument refers to. named reports that the
// argument is a file, not a folder.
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
	// Open the file system at its root, because a benchtail.json in any parent folder
	// applies.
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
		info, _ := fs.Stat(fsys, file) // Follows symlinks. An error is reported later, when the file is read.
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
		if r.unasked != nil && errors.Is(err, parsers.ErrUnknownFormat) {
			fmt.Fprintln(r.err, display.Printable("The formats that the daemon describes are not known here, so give --config if files need them: "+r.unasked.Error()))
			r.unasked = nil
		}
		switch {
		case err == nil && parsed.Profile != nil && r.onProfile != nil:
			r.onProfile(f, parsed)
		case err == nil && parsed.Profile != nil:
			fmt.Fprintln(r.err, display.Printable(f.displayName(parsed.Name)+": passed over: it is a profile"))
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
		case r.lenient && !named && ingest.IsNotResultFile(f.input.Name, err):
			r.skipped = append(r.skipped, f.displayName(f.input.Name))
			fmt.Fprintln(r.err, display.Printable(f.displayName(f.input.Name)+": passed over: it is not a result file"))
		default:
			r.fail(err)
		}
	}
	f.contents = slices.DeleteFunc(f.contents, func(p *ingest.Parsed) bool { return len(p.Runs) == 0 })
}
