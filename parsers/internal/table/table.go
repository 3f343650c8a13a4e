// Package table reads delimited text with a header, as scripts write it and as
// spreadsheets save it again: with commas, semicolons or tabs, below titles or log
// lines, and with numbers in any locale's form.
//
// Rows keep their line numbers. A number whose decimal mark the table does not
// settle is an error, not a guess.
package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

// These bound the search for a header, which most files do not have.
const (
	maxPreambleLines = 500
	maxHeaderBytes   = 64 << 10
)

// maxRowBytes bounds a sample of rows, and a row that quotes spread over several lines.
const maxRowBytes = 256 << 10

// A Header is the names of a table's columns, without the space around them.
type Header []string

// Index returns the column of the first of these names that h has, in any
// letter case, or -1.
func (h Header) Index(names ...string) int {
	for _, name := range names {
		if i := slices.IndexFunc(h, func(s string) bool { return strings.EqualFold(s, name) }); i >= 0 {
			return i
		}
	}
	return -1
}

// Has reports whether h has all these columns.
func (h Header) Has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return h.Index(name) < 0 })
}

// A Table is a header and the text below it.
type Table struct {
	Header Header
	// Line is the header's, from 1.
	Line int
	// Preamble is the text above the header.
	Preamble []byte
	// Separator is a comma, a semicolon or a tab.
	Separator rune

	body []byte
	rows []Row
	// marks are those of each column and allMarks their sum. They are counted
	// only once an ambiguous number needs them.
	marks    []marks
	allMarks marks
}

// Find returns the table under the first line that isHeader accepts, or nil.
// The content is as [text.Decode] returns it.
func Find(content []byte, isHeader func(Header) bool) *Table {
	for t := range Candidates(content, isHeader) {
		return t
	}
	return nil
}

// Candidates is like [Find] for a header that only its rows can confirm. It
// yields the table under each line that isHeader accepts.
func Candidates(content []byte, isHeader func(Header) bool) iter.Seq[*Table] {
	return func(yield func(*Table) bool) {
		separators, start := "\t;,", 0
		for n, line := range text.Lines(content) {
			if n > maxPreambleLines {
				return
			}
			end := min(start+len(line)+1, len(content))
			if named, ok := namedSeparator(line); ok {
				separators = named
			} else if header, separator := findHeader(line, separators, isHeader); header != nil &&
				!yield(&Table{Header: header, Line: n, Preamble: content[:start], Separator: separator, body: content[end:]}) {
				return
			}
			start = end
		}
	}
}

// Peek returns a table of the first lines below t's header.
func (t *Table) Peek(lines int) *Table {
	head, end := *t, 0
	for line := range bytes.Lines(t.body) {
		if lines--; lines < 0 || end+len(line) > maxRowBytes {
			break
		}
		end += len(line)
	}
	head.body, head.rows = t.body[:end], nil
	return &head
}

// Top returns t's header as text, and below it a row of units, if there is one.
func (t *Table) Top(units ...string) []byte {
	top := new(bytes.Buffer)
	if t.Separator == '|' { // This separator is never guessed, so it must be named.
		top.WriteString("sep=|\n")
	}
	w := csv.NewWriter(top)
	w.Comma = t.Separator
	_ = w.WriteAll(slices.DeleteFunc([][]string{t.Header, units}, func(row []string) bool { return row == nil })) // Writing to a buffer cannot fail.
	return top.Bytes()
}

// namedSeparator reads Excel's line "sep=;".
func namedSeparator(line []byte) (string, bool) {
	rest, ok := bytes.CutPrefix(bytes.Trim(line, `" `), []byte("sep="))
	if !ok || len(rest) != 1 || !bytes.ContainsAny(rest, "\t;,|") {
		return "", false
	}
	return string(rest), true
}

// findHeader prefers the separator that gives the most columns.
func findHeader(line []byte, separators string, isHeader func(Header) bool) (header Header, separator rune) {
	if len(line) > maxHeaderBytes {
		return nil, 0
	}
	for _, s := range separators {
		if !bytes.ContainsRune(line, s) {
			continue
		}
		if cells := Split(line, s); len(cells) > max(len(header), 1) && isHeader(cells) {
			header, separator = cells, s
		}
	}
	return header, separator
}

// Headless returns a table of all the content, for files that have no header.
func Headless(content []byte, separator rune) *Table {
	return &Table{Separator: separator, body: content}
}

// Split returns the cells of one line, without the space around them.
// It takes stray quotes as text.
func Split(line []byte, separator rune) []string {
	if bytes.IndexByte(line, '"') < 0 {
		return trim(strings.Split(string(line), string(separator)))
	}
	r := newReader(bytes.NewReader(bytes.TrimRight(line, " ")), separator)
	r.LazyQuotes = true
	cells, _ := r.Read() // With lazy quotes, no line is malformed.
	return trim(cells)
}

func newReader(content io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(content)
	r.Comma, r.FieldsPerRecord = separator, -1
	r.TrimLeadingSpace = separator != '\t' // It would swallow empty cells.
	return r
}

func trim(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// A Row is a record below the header. It may have more or fewer cells than
// that: it may be a log line, or be cut short.
type Row struct {
	// Line is where the row starts.
	Line int
	// Cells are without the space around them.
	Cells []string
	// Unterminated is set if the file ends in this row with no line break, so
	// that its last cell may be half written.
	Unterminated bool

	table *Table
}

// Cell returns the cell of column i, or "" if there is none. So i may be -1.
func (r Row) Cell(i int) string {
	if i < 0 || i >= len(r.Cells) {
		return ""
	}
	return r.Cells[i]
}

// Get returns the cell of the first of these columns that the table has, or "".
func (r Row) Get(names ...string) string { return r.Cell(r.table.Header.Index(names...)) }

// Changed returns the error for a row that is another header, or gives other units.
func (r Row) Changed(what string) error {
	return &result.Error{Line: r.Line, Onward: true, Err: fmt.Errorf("the %s change here: start a new file for the new ones", what)}
}

// sameHeading ignores letter case, unless that tells units apart, as in MB/s and Mb/s.
func sameHeading(a, b string) bool {
	return a == b || strings.EqualFold(a, b) && heading.Parse(a).Unit == heading.Parse(b).Unit
}
