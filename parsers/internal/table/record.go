package table

import (
	"fmt"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/tally"
	"github.com/benchtail/benchtail/parsers/result"
)

// Records returns the rows of a table whose writer gives every cell. Shorter
// rows are log lines, and are left out with a warning.
func (t *Table) Records(out *tally.File) ([]Row, error) {
	var records []Row
	width := len(t.Header)
	for width > 0 && t.Header[width-1] == "" { // Spreadsheets add empty columns.
		width--
	}
	for _, row := range t.Rows() {
		out.Line = row.Line
		switch {
		case len(row.Cells) < width || strings.Join(row.Cells[1:], "") == "":
			out.Warnf("left out a line that is not a row of results")
		case strings.Join(row.Cells[width:], "") != "":
			return nil, fmt.Errorf("the row has %d cells, and the header %d", len(row.Cells), width)
		default:
			records = append(records, row)
		}
	}
	out.Line = 0
	if len(records) == 0 {
		return nil, fmt.Errorf("%w: it holds no row so far", result.ErrIncomplete)
	}
	return records, nil
}

// Prefixed returns the cells that are not empty in the columns whose names start
// with prefix, in any letter case, by the rest of those names.
func (r Row) Prefixed(prefix string) map[string]string {
	cells := map[string]string{}
	for i, name := range r.table.Header {
		if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) && r.Cell(i) != "" {
			cells[strings.TrimSpace(name[len(prefix):])] = r.Cell(i)
		}
	}
	return cells
}
