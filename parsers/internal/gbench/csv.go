package gbench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/internal/unit"
)

// textColumns are the reporter's built-in columns that hold no result.
var textColumns = []string{"", "name", "iterations", "time_unit", "label", "error_occurred", "error_message"}

// builtinValues are its built-in columns of results. Any other column is a counter.
var builtinValues = []string{realTime, cpuTime, bytesPerSecond, itemsPerSecond}

// canonical restores the reporter's spelling of its built-in columns, which a
// spreadsheet may have changed.
func canonical(h table.Header) table.Header {
	h = slices.Clone(h)
	for i, name := range h {
		key := strings.ReplaceAll(strings.ToLower(name), " ", "_")
		if slices.Contains(textColumns, key) || slices.Contains(builtinValues, key) {
			h[i] = key
		}
	}
	return h
}

func isHeader(h table.Header) bool {
	if h.Index("iterations") < 0 {
		return false // A fast path: the check below needs this column too.
	}
	h = canonical(h)
	return h.Has("name", "iterations", realTime, cpuTime) && h.Index("time_unit", bytesPerSecond) >= 0
}

func findTable(content []byte) *table.Table { return table.Find(content, isHeader) }

func (r *report) readCSV(s section, out *builder.File) error {
	t := findTable(s.text)
	t.Header, t.Line = canonical(t.Header), t.Line+s.offset
	if hasConsoleHeader(s.text) {
		out.Warnf("left out the console's rows, which are mixed with those of CSV")
	}
	above := preamble{context: r.Context}
	var reusable []byte
	for _, line := range text.Lines(t.Preamble) {
		above.read(line)
		if !isPerRun(line) {
			reusable = fmt.Appendf(reusable, "%s\n", line)
		}
	}
	for _, record := range t.Rows() {
		out.Line = record.Line
		if isHeader(record.Cells) { // The next executable has other counters.
			t.Header = canonical(record.Cells)
			continue
		}
		row, err := newCSVRow(record, t.Header, out)
		if err := record.End(err, out); err != nil {
			return err
		}
		if row != nil {
			r.Rows = append(r.Rows, row)
		}
	}
	out.Header = slices.Concat(reusable, t.Top())
	return nil
}

// newCSVRow returns nil for a complexity, and for a line that the program itself printed.
func newCSVRow(record table.Row, header table.Header, out *builder.File) (*row, error) {
	r := &row{name: record.Get("name"), line: record.Line, message: record.Get("error_message"), timeUnit: unit.Nanoseconds}
	switch occurred := strings.ToLower(record.Get("error_occurred")); {
	case occurred != "" && record.Get(realTime) == "":
		if r.failure = failed; occurred == "false" {
			r.failure = skipped
		}
		return r, nil
	case record.Unterminated && len(record.Cells) < len(header):
		return nil, errors.New("the row has too few cells")
	case record.Get("iterations") == "" && (strings.HasSuffix(r.name, "_BigO") || strings.HasSuffix(r.name, "_RMS")),
		!strings.ContainsAny(record.Get(realTime)+record.Get(cpuTime), "0123456789"):
		return nil, nil
	case slices.ContainsFunc(record.Cells[min(len(header), len(record.Cells)):], func(s string) bool { return s != "" }):
		return nil, fmt.Errorf("the row has %d cells and the header %d", len(record.Cells), len(header))
	}
	if n, err := record.Number(header.Index("iterations")); err == nil {
		r.iterations = int(n)
	}

	if i := header.Index("time_unit"); i >= 0 && record.Cell(i) == "" {
		r.ignored = true // A statistic that is a percentage has no unit.
		return r, nil
	}
	if err := r.setText([]byte("time_unit"), []byte(cmp.Or(record.Get("time_unit"), "ns"))); err != nil {
		return nil, err
	}
	for i, key := range header {
		if record.Cell(i) == "" || slices.Contains(textColumns, key) {
			continue
		}
		v, err := record.Number(i)
		if errors.Is(err, table.ErrNotNumber) && !slices.Contains(builtinValues, key) {
			out.Warnf("left out what is not a number in the column %q", key)
			continue
		} else if err != nil {
			return nil, err
		}
		r.values = append(r.values, value{key, v})
	}
	return r, nil
}
