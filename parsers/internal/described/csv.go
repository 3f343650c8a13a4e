package described

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/result"
)

// CSV describes a table. It is recognised by having all the headings that are named here.
type CSV struct {
	// Columns has the heading of each field. Other columns are left out.
	Columns map[string]string `yaml:"columns"`
	// Has lists headings that only help to recognise it.
	Has []string `yaml:"has,omitempty"`
}

type csvFormat struct {
	// headings starts with those of the fields.
	fields, headings []string
}

func (c *CSV) compile(d *Description) (kind, error) {
	f := csvFormat{fields: slices.Sorted(maps.Keys(c.Columns))}
	for _, field := range f.fields {
		f.headings = append(f.headings, strings.TrimSpace(c.Columns[field]))
	}
	f.headings = append(f.headings, c.Has...)
	if err := d.checkFields(f.fields); err != nil {
		return kind{}, fmt.Errorf("csv.columns: %w", err)
	}
	match := func(src *source.File) source.Match { return source.If(table.Find(src.Text, f.isHeader) != nil) }
	return kind{source.Format{Lines: true, Holds: source.OneRow, Match: match}, f.read}, nil
}

func (f *csvFormat) isHeader(h table.Header) bool { return h.Has(f.headings...) }

func (f *csvFormat) read(r *reader, src *source.File) error {
	t := table.Find(src.Text, f.isHeader)
	if t == nil {
		return r.blame(fmt.Errorf("no line has all the headings %q", f.headings))
	}
	columns := make([]int, len(f.fields))
	for i, heading := range f.headings[:len(columns)] {
		if columns[i] = t.Header.Index(heading); t.Header[columns[i]+1:].Has(heading) && heading != "" {
			return r.blame(&result.Error{Line: t.Line, Err: fmt.Errorf("two columns have the heading %q", heading)})
		}
	}
	for row := range t.All() {
		r.out.Line = row.Line
		if err := row.End(r.blame(f.add(r, t, row, columns)), r.out); err != nil {
			return err
		}
	}
	if r.out.Line = 0; r.out.Empty() && !r.out.Failed {
		return r.blame(fmt.Errorf("%w: it holds no value so far", result.ErrIncomplete))
	}
	r.out.Header = t.Top()
	r.out.Inferred = func() (marks string) {
		for i, field := range f.fields {
			if r.Decimal == "" && r.isNumber(field) {
				marks += t.DecimalMarks(columns[i])
			}
		}
		return marks
	}
	return nil
}

func (f *csvFormat) add(r *reader, t *table.Table, row table.Row, columns []int) error {
	// Spreadsheets add empty columns, and fill up the lines of a log with them.
	width := len(t.Header)
	for width > 0 && t.Header[width-1] == "" {
		width--
	}
	switch {
	case f.isHeader(row.Cells):
		return row.Changed("columns")
	case len(row.Cells) < width && row.Unterminated:
		return errors.New("the row has too few cells")
	case len(row.Cells) < width || strings.Join(row.Cells[1:], "") == "":
		r.out.Warnf("left out a line that is not a row of results")
		return nil
	case strings.Join(row.Cells[width:], "") != "":
		return fmt.Errorf("the row has %d cells, and the header %d", len(row.Cells), width)
	}
	rec := r.defaults
	for i, field := range f.fields {
		parse := r.parseNumber
		if r.Decimal == "" { // The other cells may show the mark.
			parse = func(string) (float64, string, error) { return row.Quantity(columns[i]) }
		}
		if err := r.setText(&rec, field, row.Cell(columns[i]), parse); err != nil {
			return err
		}
	}
	return r.add(&rec)
}
