// Package parsers reads benchmark result files.
//
// [Parse] recognises a file's format by its content and returns its results in the
// model of package [result], whichever harness wrote it. [ParseLenient] does the
// same for a growing file that has bad lines.
//
// Parsing uses neither the time of day nor the network, so the same files always give
// the same result. An error names the file and, where there is one, the line. A file
// that is still being written gives its complete results or [result.ErrIncomplete],
// and is marked if its last line may be unfinished.
package parsers

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/benchmarkjs"
	"github.com/benchtail/benchtail/parsers/internal/bmf"
	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/cargo"
	"github.com/benchtail/benchtail/parsers/internal/catch2"
	"github.com/benchtail/benchtail/parsers/internal/codspeed"
	"github.com/benchtail/benchtail/parsers/internal/criterion"
	"github.com/benchtail/benchtail/parsers/internal/csv"
	"github.com/benchtail/benchtail/parsers/internal/described"
	"github.com/benchtail/benchtail/parsers/internal/dotnet"
	"github.com/benchtail/benchtail/parsers/internal/gab"
	"github.com/benchtail/benchtail/parsers/internal/gbench"
	"github.com/benchtail/benchtail/parsers/internal/gobench"
	"github.com/benchtail/benchtail/parsers/internal/hyperfine"
	"github.com/benchtail/benchtail/parsers/internal/jmh"
	"github.com/benchtail/benchtail/parsers/internal/k6"
	"github.com/benchtail/benchtail/parsers/internal/lineprotocol"
	"github.com/benchtail/benchtail/parsers/internal/locust"
	"github.com/benchtail/benchtail/parsers/internal/memory"
	"github.com/benchtail/benchtail/parsers/internal/nsight"
	"github.com/benchtail/benchtail/parsers/internal/pytest"
	"github.com/benchtail/benchtail/parsers/internal/slang"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

// formats are tried in this order. Those with clear markers come before those that a
// log line could match, and gab's script comes before the JSON formats that its
// entries resemble.
var formats = slices.Concat([]source.Format{
	gobench.Headed,
	gbench.Format, // Early, since each JSON format before it would read its large files to the end.
	codspeed.Format,
	cargo.Libtest, cargo.Criterion, criterion.Format, cargo.Divan, cargo.Gungraun,
	slang.Format,
	gbench.TextFormat,
	gab.Format,
	hyperfine.JSON, hyperfine.CSV,
	pytest.Format,
	jmh.JSON, jmh.CSV, jmh.Console,
	dotnet.Format,
	catch2.XML, catch2.Console, catch2.JSON,
	nsight.Format,
	gobench.Format,
	lineprotocol.Format,
}, described.BuiltIn("vitest", "k6", "lighthouse", "size-limit", "asv", "pyperf", "gungraun", "benchmarktools"), []source.Format{
	bmf.Format,
	benchmarkjs.Format, locust.Format, k6.CSV,
	csv.Format,
})

var (
	// ErrUnknownFormat is the cause when no format matches a file's content.
	ErrUnknownFormat = errors.New("unknown format")
	// ErrCompanion is the cause when a file belongs to a harness but holds
	// nothing to count: it describes or repeats the results near it.
	ErrCompanion = errors.New("a companion file with no results of its own")
)

// Formats returns the names that [Parse] accepts.
func Formats() []string { return names(formats) }

func names(formats []source.Format) []string {
	var names []string
	for _, f := range formats {
		if !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return names
}

// Parse reads the named file, and any sidecars that its harness keeps in fsys.
// An empty format is chosen by the content.
//
// Every error is a [*result.Error]. Its cause is [result.ErrIncomplete] if
// the file may only need more time. Parse is safe for concurrent use.
func Parse(fsys fs.FS, name, format string) (*result.File, error) {
	p, err := Options{Format: format}.Parse(fsys, name)
	return p.File, err
}

// Options say how a file is parsed. The zero value does what [Parse] does.
type Options struct {
	// Format is chosen by the content if it is empty.
	Format string
	// Descriptions add formats to the built-in ones.
	Descriptions Descriptions
	// Lenient leaves out bad lines, as [ParseLenient] does.
	Lenient bool
	// Reserve, if set, is told of the memory that parsing is about to hold besides the
	// files' own bytes, as an estimate. A negative number gives some back. Its error
	// ends the parsing, and is the cause.
	Reserve func(bytes int) error
	// Checkpoints asks for a [Checkpoint], where the file has one.
	Checkpoints bool
	// From, if set, is a checkpoint of the file before it was appended to. Only the runs
	// from there on are read. After an error, such as a bad line, read the whole file.
	From *Checkpoint
}

// Parsed is what [Options.Parse] finds.
type Parsed struct {
	*result.File
	// BadLine is as [ParseLenient] returns it.
	BadLine *result.Error
	// Checkpoint lies below the first Closed runs of the File. It may be nil.
	Checkpoint *Checkpoint
	Closed     int
}

// Parse is like [Parse].
func (o Options) Parse(fsys fs.FS, name string) (Parsed, error) {
	p, err := o.parse(fsys, name)
	if err != nil {
		return Parsed{}, source.InFile(name, err)
	}
	return p, nil
}

func (o Options) parse(fsys fs.FS, name string) (p Parsed, err error) {
	defer memory.Catch(&err)
	raw, err := source.ReadFile(fsys, name)
	if err != nil {
		return p, err
	}
	w := window{fsys: fsys, name: name, raw: raw, memory: memory.New(o.Reserve), formats: o.Descriptions.all()}
	if o.From != nil {
		return w.resume(o.From)
	}
	src, err := source.New(fsys, name, raw, w.memory)
	if err != nil {
		return p, err
	}
	out := builder.New()
	if o.Lenient {
		p.File, out, p.BadLine, err = parseLenient(src, w.formats, o.Format)
	} else {
		p.File, err = parse(src, w.formats, o.Format, out)
	}
	if err == nil && o.Checkpoints && p.BadLine == nil {
		p.Checkpoint, p.Closed = w.checkpoint(src, p.File, out)
	}
	return p, err
}

func parse(src *source.File, formats []source.Format, formatName string, out *builder.File) (*result.File, error) {
	format, err := choose(src, formats, formatName)
	if err != nil {
		return nil, err
	}
	if format.Lines && src.Unterminated() {
		return readUnterminated(format, src, out)
	}
	return read(format, src, out)
}

// errSkipped ends a pass that has skipped lines. Its results are not used, since
// a bad line can affect how others are read, such as a table's decimal mark.
var errSkipped = errors.New("some lines were skipped")

func read(format source.Format, src *source.File, out *builder.File) (*result.File, error) {
	if out.Memory = src.Memory; format.Holds != nil && src.Memory != nil {
		src.Memory.Take(format.Holds(src))
	}
	if err := format.Read(src, out); len(out.Skipped) > 0 {
		return nil, errSkipped
	} else if err != nil {
		return nil, out.Locate(err)
	}
	file, err := out.Finish(format.Name)
	if err != nil || !format.Lines {
		return file, err
	}
	file.Grows = true
	if file.Header, err = text.EncodeLike(src.Raw, slices.Concat(file.Preamble, file.Header)); err != nil {
		return nil, err
	}
	if file.Preamble, err = text.EncodeLike(src.Raw, file.Preamble); err != nil {
		return nil, err
	}
	return file, nil
}

// readUnterminated reads a file whose last line may be half written, so that an
// error in that line does not cost the lines before it.
func readUnterminated(format source.Format, src *source.File, out *builder.File) (*result.File, error) {
	held, shift := src.Memory.Held(), out.Warnings.Shift
	file, err := read(format, src, out)
	if err == nil {
		file.Unterminated = true
		return file, nil
	}
	bad := source.InFile(src.Name, err)
	complete, lastLine := src.CompleteLines()
	if bad.Line != lastLine {
		return nil, bad
	}

	src.Memory.Take(held - src.Memory.Held())
	*out = *builder.New()
	out.Warnings.Shift = shift
	out.Warnf("line %d has no line break and was left out: %v", lastLine+shift, bad.Err)
	file, err = read(format, complete, out)
	if err != nil {
		bad.Err = fmt.Errorf("%w: %w", result.ErrIncomplete, bad.Err)
		return nil, bad
	}
	file.Unterminated = true
	return file, nil
}

func unknownFormat(formats []source.Format, detail string) error {
	return fmt.Errorf("%w%s; the formats are %s", ErrUnknownFormat, detail, strings.Join(names(formats), ", "))
}
