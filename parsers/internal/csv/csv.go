// Package csv reads the comma- or tab-separated tables that home-made scripts write.
// docs/formats.md gives the meaning of their columns.
//
// It never guesses the unit of a time or the order of day and month: where the table
// does not say, the error names the line and the fix, and suggests a description.
package csv

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is a table with a header, long or wide.
var Format = source.Format{Name: "csv", Fallback: true, Lines: true, Holds: source.OneRow, Match: match, Read: read}

// sampleLines is how many lines a header is judged by.
const sampleLines = 20

// notHeading matches the start of a number, a date, or a line of JSON, XML or Markdown.
var notHeading = regexp.MustCompile(`^(?:[-+]?[\d.,:/ -]*\d[\d.,:/ -]*(?:$|T\d)|[{<|]|\[(?:[{"]|[^\]]*$))`)

func isHeader(h table.Header) bool {
	// A data frame's first column has no heading.
	return (filled(h) > 1 || width(h) == 2) && !slices.ContainsFunc(h, notHeading.MatchString) && !isNote(h[0])
}

// filled returns the number of cells that are not empty.
func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// width returns the number of cells, not counting empty ones at the end.
func width(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// looksLikeResults reports whether a table has a heading or unit that is typical of
// benchmarks. Without this check, any list of names and numbers would match.
func looksLikeResults(h table.Header, rows []table.Row) bool {
	for i, name := range h {
		key := heading.Key(name)
		if r := roles[key]; r == workloadRole || r == valueRole || r == labelRole || isTime(key) || heading.Parse(name).HasUnit() {
			return true
		}
		if len(rows) > 0 {
			_, written, _ := rows[0].Quantity(i) // A cell that is not a number has no unit.
			if _, known := heading.Unit(written); known {
				return true
			}
		}
	}
	return false
}

// find returns the first table whose first rows mostly have numbers. If there is
// none, it reports whether the file ends in a header whose rows may be yet to come.
func find(content []byte, named bool) (found *table.Table, soFar bool) {
	for t := range table.Candidates(content, isHeader) {
		_, rows := cutUnits(t.Header, slices.DeleteFunc(t.Peek(sampleLines).Rows(), isLogLine))
		if !named && !looksLikeResults(t.Header, rows) {
			continue
		}
		// One heading is enough over a data frame's rows, but not over the indented lines of a log.
		if filled(t.Header) == 1 && (len(rows) == 0 || rows[0].Cell(0) == "" || !hasNumber(rows[0])) {
			continue
		}
		if len(rows) > 0 && isTitle(t.Header, rows[0]) || isCommentAboveHeader(t) {
			continue
		}
		fitting := 0
		for _, row := range rows {
			if width(row.Cells) <= width(t.Header)+1 && hasNumber(row) {
				fitting++
			}
		}
		if fitting > 0 && 3*fitting >= len(rows) {
			return t, false
		}
		soFar = soFar || len(rows) == 0 || len(rows) == 1 && rows[0].Unterminated
	}
	return nil, soFar
}

func isBareTime(name string) bool { return timeLast.MatchString(heading.Key(name)) }

// findBareTimes returns a table with a number under a heading such as build_time.
func findBareTimes(content []byte) *table.Table {
	for t := range table.Candidates(content, func(h table.Header) bool { return isHeader(h) && slices.ContainsFunc(h, isBareTime) }) {
		if row := firstOf(t.Peek(sampleLines).All()); len(row.Cells) == len(t.Header) {
			if _, err := row.Number(slices.IndexFunc(t.Header, isBareTime)); err == nil {
				return t
			}
		}
	}
	return nil
}

func refuseBareTimes(src *source.File, t *table.Table, out *builder.File) error {
	out.Line = t.Line
	r := newReader(src.Text, t, out)
	if err := r.inferColumns(0); err != nil {
		return err
	}
	name := t.Header[slices.IndexFunc(t.Header, isBareTime)]
	return r.suggest(src, unsuref("%q has no unit: name it as in %s_ms", name, heading.Key(name)))
}

func isLogLine(row table.Row) bool { return len(row.Cells) == 1 || strings.HasPrefix(row.Cell(0), "#") }

func hasNumber(row table.Row) bool {
	for i := range row.Cells {
		if isNumeric(row, i) {
			return true
		}
	}
	return false
}

func match(src *source.File) source.Match {
	t, soFar := find(src.Text, false)
	if t != nil || findBareTimes(src.Text) != nil {
		return source.Yes
	}
	// An unfinished first line may yet become a header of results.
	startsHeader := func(h table.Header) bool { return !notHeading.MatchString(h[0]) }
	if complete, _ := src.CompleteLines(); soFar || complete.Empty() && table.Find(src.Text, startsHeader) != nil {
		return source.SoFar
	}
	return source.No
}

func read(src *source.File, out *builder.File) error {
	t, _ := find(src.Text, false)
	soFar := false
	if t == nil {
		if t := findBareTimes(src.Text); t != nil {
			return refuseBareTimes(src, t, out)
		}
		// The user has named the format.
		t, soFar = find(src.Text, true)
	}
	switch {
	case soFar:
		return fmt.Errorf("%w: it holds no row so far", result.ErrIncomplete)
	case t == nil:
		return errors.New("the file has no header with rows of numbers below it")
	}
	rows := t.All()
	if src.Unterminated() {
		for row := range rows {
			if row.Unterminated && len(row.Cells) < width(t.Header) {
				out.Line = row.Line
				return errors.New("the row has too few cells")
			}
		}
	}
	out.Line = t.Line
	r := newReader(src.Text, t, out)
	err := r.inferColumns(0)
	for row := range rows {
		if err != nil {
			break
		}
		out.Line = row.Line
		known, rowErr := len(out.Skipped), r.suggest(src, r.add(row))
		if located, ok := errors.AsType[*result.Error](rowErr); ok && located.Onward && known > 0 && out.Empty() {
			return rowErr // With only bad rows above it, this may be the real header. The next pass will tell.
		}
		if err = row.End(rowErr, out); len(out.Skipped) > known {
			err = r.forget(row)
		}
	}
	// If the only row is unfinished, what it lacks may still be written.
	if err == nil && out.Empty() || err != nil && firstOf(rows).Unterminated {
		out.Line = 0
		return incomplete(err)
	}
	if err == nil {
		labels := r.notes.current()
		out.Preamble, out.Header = labels.TrackLines(), t.Top(r.units.Cells...)
		out.Inferred = r.inferred
	}
	return err
}

// firstOf returns the first row, or one with no line.
func firstOf(rows iter.Seq[table.Row]) table.Row {
	for row := range rows {
		return row
	}
	return table.Row{}
}

func incomplete(cause error) error {
	if located, ok := errors.AsType[*result.Error](cause); ok {
		cause = located.Err
	}
	if cause == nil {
		cause = errors.New("it holds no value so far")
	}
	return fmt.Errorf("%w: %w", result.ErrIncomplete, cause)
}
