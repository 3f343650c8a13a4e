// Package parsers reads benchmark result files.
//
// [Parse] tells a file's format by its content and returns what it says in the
// terms of package [result]. It uses neither the clock nor the network, so the
// same files always give the same result.
package parsers

import (
	"bytes"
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

// formats are asked in this order. Those with markers come before those that a
// log line can fit, and gab's script before the JSON that its entries resemble.
var formats = []source.Format{
	gobench.Headed,
	gbench.Format, // Each JSON format before it would read a large file to its end.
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
	// ErrUnknownFormat is the cause when no format claims a file's content.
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
	file, err := parse(fsys, name, format)
	if err != nil {
		return nil, source.InFile(name, err)
	}
	return file, nil
}

func parse(fsys fs.FS, name, formatName string) (*result.File, error) {
	src, err := source.Open(fsys, name)
	if err != nil {
		return nil, err
	}
	format, err := choose(src, formatName)
	if err != nil {
		return nil, err
	}
	if format.Lines && src.Unterminated() {
		return readUnterminated(format, src)
	}
	return read(format, src, builder.New())
}

func read(format source.Format, src *source.File, out *builder.File) (*result.File, error) {
	if err := format.Read(src, out); err != nil {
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

// readUnterminated reads a file whose last line may be half written, so that a
// bad in that line does not cost the lines before it.
func readUnterminated(format source.Format, src *source.File) (*result.File, error) {
	file, err := read(format, src, builder.New())
	if err == nil {
		file.Unterminated = true
		return file, nil
	}
	bad := source.InFile(src.Name, err)
	complete, lastLine := src.CompleteLines()
	if bad.Line != lastLine {
		return nil, bad
	}

	out := builder.New()
	out.Warnf("line %d has no line break and was left out: %v", lastLine, bad.Err)
	file, err = read(format, complete, out)
	if err != nil {
		bad.Err = fmt.Errorf("%w: %w", result.ErrIncomplete, bad.Err)
		return nil, bad
	}
	file.Unterminated = true
	return file, nil
}

// LeaveOut returns a file's content without the line at which [Parse] found a
// bad, so that its other lines can be read. They keep their numbers. After an
// onward fault it leaves out the rest too. It returns false if the fault is in
// no complete line.
func LeaveOut(content []byte, bad *result.Error) ([]byte, bool) {
	decoded, err := text.Decode(content)
	lines := bytes.Split(decoded, []byte("\n"))
	if err != nil || bad.Line < 1 || bad.Line >= len(lines) {
		return nil, false
	}
	if lines[bad.Line-1] = nil; bad.Onward {
		lines = lines[:bad.Line]
	}
	rest, err := text.EncodeLike(content, bytes.Join(lines, []byte("\n")))
	return rest, err == nil
}

func unknownFormat(detail string) error {
	return fmt.Errorf("%w%s; the formats are %s", ErrUnknownFormat, detail, strings.Join(Formats(), ", "))
}
