// Package parsers reads benchmark result files.
//
// [Parse] recognises a file's format by its content and returns its results in the
// model of package [result], whichever harness wrote it. [ParseLenient] does the
// same for a growing file that has bad lines.
//
// Parsing uses neither the clock nor the network, so the same files always give the
// same result. An error names the file and, where there is one, the line. A file
// that is still being written gives its complete results or [result.ErrIncomplete],
// and is marked if its last line may be unfinished.
package parsers

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/bmf"
	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/cargo"
	"github.com/benchtail/benchtail/parsers/internal/catch2"
	"github.com/benchtail/benchtail/parsers/internal/codspeed"
	"github.com/benchtail/benchtail/parsers/internal/criterion"
	"github.com/benchtail/benchtail/parsers/internal/csv"
	"github.com/benchtail/benchtail/parsers/internal/dotnet"
	"github.com/benchtail/benchtail/parsers/internal/gab"
	"github.com/benchtail/benchtail/parsers/internal/gbench"
	"github.com/benchtail/benchtail/parsers/internal/gobench"
	"github.com/benchtail/benchtail/parsers/internal/hyperfine"
	"github.com/benchtail/benchtail/parsers/internal/jmh"
	"github.com/benchtail/benchtail/parsers/internal/lineprotocol"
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
var formats = []source.Format{
	gobench.Headed,
	gbench.Format, // Early, since each JSON format before it would read its large files to the end.
	codspeed.Format,
	cargo.Libtest, cargo.Criterion, criterion.Format, cargo.Divan,
	slang.Format,
	gbench.TextFormat,
	gab.Format,
	hyperfine.JSON, hyperfine.CSV,
	pytest.Format,
	jmh.JSON, jmh.CSV,
	dotnet.Format,
	catch2.XML, catch2.Console, catch2.JSON,
	nsight.Format,
	gobench.Format,
	lineprotocol.Format,
	bmf.Format,
	csv.Format,
}

var (
	// ErrUnknownFormat is the cause when no format matches a file's content.
	ErrUnknownFormat = errors.New("unknown format")
	// ErrCompanion is the cause when a file belongs to a harness but holds
	// nothing to count: it describes or repeats the results near it.
	ErrCompanion = errors.New("a companion file with no results of its own")
)

// Formats returns the names that [Parse] accepts.
func Formats() []string {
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
	src, err := source.Open(fsys, name)
	if err != nil {
		return nil, err
	}
	file, err := parse(src, format, builder.New())
	if err != nil {
		return nil, source.InFile(name, err)
	}
	return file, nil
}

func parse(src *source.File, formatName string, out *builder.File) (*result.File, error) {
	format, err := choose(src, formatName)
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

	out = builder.New()
	out.Warnf("line %d has no line break and was left out: %v", lastLine, bad.Err)
	file, err = read(format, complete, out)
	if err != nil {
		bad.Err = fmt.Errorf("%w: %w", result.ErrIncomplete, bad.Err)
		return nil, bad
	}
	file.Unterminated = true
	return file, nil
}

func unknownFormat(detail string) error {
	return fmt.Errorf("%w%s; the formats are %s", ErrUnknownFormat, detail, strings.Join(Formats(), ", "))
}
