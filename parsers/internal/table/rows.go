package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
)

// Rows returns the rows, except blank ones and repeats of the header.
func (t *Table) Rows() []Row {
	if t.rows == nil {
		t.rows = slices.Collect(t.All())
	}
	return t.rows
}

// All yields the rows of [Table.Rows] without keeping them, which would take many
// times the size of their text.
func (t *Table) All() iter.Seq[Row] {
	if t.rows != nil {
		return slices.Values(t.rows)
	}
	return func(yield func(Row) bool) {
		add := func(row Row) bool {
			row.table = t
			return !slices.ContainsFunc(row.Cells, func(s string) bool { return s != "" }) || slices.EqualFunc(row.Cells, t.Header, sameHeading) || yield(row)
		}
		for rest, line := t.body, t.Line+1; len(rest) > 0; {
			rest, line = t.readRows(rest, line, add)
		}
	}
}

// readRows reads content, which starts at the given line, up to a line with a stray
// quote. It splits that line alone, so that the quote does not swallow the lines
// below.
func (t *Table) readRows(content []byte, line int, add func(Row) bool) (rest []byte, restLine int) {
	in := &rowReader{content: content}
	r := newReader(in, t.Separator)
	for {
		in.rowStart = int(r.InputOffset())
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return content[in.at:], line + bytes.Count(content[:in.at], []byte("\n"))
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			var stray []byte
			for range syntax.StartLine {
				stray, content, ok = bytes.Cut(content, []byte("\n"))
			}
			if !add(Row{Line: line + syntax.StartLine - 1, Cells: Split(stray, t.Separator), Unterminated: !ok}) {
				return nil, 0
			}
			return content, line + syntax.StartLine
		}
		n, _ := r.FieldPos(0)
		if !add(Row{Line: line + n - 1, Cells: trim(cells), Unterminated: content[r.InputOffset()-1] != '\n'}) {
			return nil, 0
		}
	}
}

// A rowReader ends at a line break once a row has grown past maxRowBytes.
type rowReader struct {
	content      []byte
	at, rowStart int
}

func (r *rowReader) Read(p []byte) (int, error) {
	rest, long := r.content[r.at:], r.at-r.rowStart > maxRowBytes
	if len(rest) == 0 || long && r.content[r.at-1] == '\n' {
		return 0, io.EOF
	}
	rest = rest[:min(len(rest), len(p))]
	if i := bytes.IndexByte(rest, '\n'); long && i >= 0 {
		rest = rest[:i+1]
	}
	r.at += len(rest)
	return copy(p, rest), nil
}
