package parsers

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// maxBadLines is how many lines may be left out. A file with more is
	// probably being read as something that it is not.
	maxBadLines = 20
	// maxPasses is one pass to find the bad lines, one to read the others, and
	// one in case leaving lines out has uncovered more.
	maxPasses = 3
)

// ParseLenient is [Parse] for a file that is being appended to, where no later
// write can repair a bad line. If the format grows by lines, it leaves out up to
// 20 complete lines that cannot be read, and all lines below an onward error.
// The result is what Parse gives with those lines blank.
//
// badLine is nil if nothing was left out. Otherwise it is the onward error, if
// there is one, or else the first. If the file cannot be read even so, that same
// error is returned as err.
//
// A file takes one pass if it has no bad line, and two if it has any number of
// them. It takes a third, and never more, if a line turns out bad only once
// others are gone: for example, if a stray line made it look like another format.
func ParseLenient(fsys fs.FS, name, format string) (file *result.File, badLine *result.Error, err error) {
	p, err := Options{Format: format, Lenient: true}.Parse(fsys, name)
	return p.File, p.BadLine, err
}

func parseLenient(src *source.File, formats []source.Format, format string) (file *result.File, out *builder.File, badLine *result.Error, err error) {
	name, held := src.Name, src.Memory.Held()
	for pass, room := 1, maxBadLines; ; pass++ {
		_, unterminated := src.CompleteLines()
		out = builder.New()
		out.MaySkip = func(e *result.Error) bool {
			return pass < maxPasses && len(out.Skipped) < room && cmp.Or(e.File, name) == name &&
				0 < e.Line && e.Line < unterminated && !errors.Is(e, result.ErrIncomplete)
		}
		if file, err = parse(src, formats, format, out); err == nil {
			if badLine != nil && !file.Grows {
				return nil, nil, nil, badLine
			}
			return file, out, badLine, nil
		}

		// An error from outside a reader's loop over lines may name a line too.
		last, skipped := source.InFile(name, err), out.Skipped
		if len(skipped) == 0 && out.MaySkip(last) {
			skipped = append(skipped, last)
		}
		for _, e := range skipped {
			if badLine == nil || e.Onward {
				badLine = source.InFile(name, e)
			}
		}
		if src.Memory.Take(held - src.Memory.Held()); len(skipped) > 0 {
			src.Memory.Take(2 * len(src.Raw))
		}
		rest, ok := blank(src.Raw, skipped...)
		if !ok {
			return nil, nil, nil, cmp.Or(badLine, last)
		}
		if src, err = src.WithContent(rest); err != nil {
			return nil, nil, nil, badLine
		}
		room -= len(skipped)
	}
}

// LeaveOut returns a file's content without the line at which [Parse] found an
// error, so that its other lines can be read. They keep their numbers. After an
// onward error it leaves out the lines below too. It returns false if the error
// is in no complete line.
//
// To leave out all bad lines, use [ParseLenient], which does not parse the file
// again for each.
func LeaveOut(content []byte, bad *result.Error) ([]byte, bool) { return blank(content, bad) }

// blank is LeaveOut for several errors. It returns false if there are none.
func blank(content []byte, errs ...*result.Error) ([]byte, bool) {
	if len(errs) == 0 {
		return nil, false
	}
	decoded, err := text.Decode(content)
	unterminated := bytes.Count(decoded, []byte("\n")) + 1
	if err != nil || slices.ContainsFunc(errs, func(e *result.Error) bool { return e.Line < 1 || e.Line >= unterminated }) {
		return nil, false
	}
	kept, n := make([]byte, 0, len(decoded)), 0
	for line := range bytes.Lines(decoded) {
		n++
		if slices.ContainsFunc(errs, func(e *result.Error) bool { return e.Line == n && e.Onward }) {
			break
		}
		if slices.ContainsFunc(errs, func(e *result.Error) bool { return e.Line == n }) {
			line = line[len(line)-1:]
		}
		kept = append(kept, line...)
	}
	rest, err := text.EncodeLike(content, kept)
	return rest, err == nil
}
