package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/benchtail/benchtail/exporter/internal/display"
)

// maxTextRows is how many rows of each verdict are printed. Rows that have changed
// are always printed.
const maxTextRows = 20

// Text returns the report for a terminal. It has every row that has changed but,
// unless all is set, only the first rows of each other verdict.
func (r *Report) Text(all bool) string {
	var b strings.Builder
	for i, side := range r.Sides {
		role := "Head: "
		if i == 0 {
			role = "Base: "
		}
		b.WriteString(display.Printable(role+strings.Join(nonEmpty(side.Name, side.Description()), ", ")) + "\n")
	}
	for _, warning := range r.Warnings {
		b.WriteString("Warning: " + display.Printable(warning) + "\n")
	}
	limit := maxTextRows
	if all {
		limit = math.MaxInt
	}
	writeText(&b, r.variantTable(), limit)
	if len(r.Comparisons) > 1 {
		limit /= 4
	}
	for _, c := range r.Comparisons {
		head, base := r.title(c)
		fmt.Fprintf(&b, "\n%s against %s: %s\n", display.Printable(head), display.Printable(base), c.Counts)
		rows, rest := c.split()
		rows, hidden := slices.Clone(rows), 0
		for _, verdict := range verdicts {
			alike := slices.DeleteFunc(slices.Clone(rest), func(row Row) bool { return row.Verdict != verdict })
			if len(alike) > limit {
				alike, hidden = alike[:limit], hidden+len(alike)-limit
			}
			rows = append(rows, alike...)
		}
		writeText(&b, rowTable(rows), len(rows))
		writeHidden(&b, hidden)
		writeText(&b, geomeanTable(c), limit)
		if notes := c.notes(); len(notes) > 0 {
			b.WriteString("\n" + strings.Join(notes, "\n") + "\n")
		}
		writeFunctions(&b, c)
	}
	return b.String()
}

func writeText(b *strings.Builder, t table, limit int) {
	if len(t.rows) == 0 {
		return
	}
	limit = min(limit, len(t.rows))
	rows, widths := append([][]string{nil}, t.rows[:limit]...), make([]int, len(t.columns))
	for _, c := range t.columns {
		rows[0] = append(rows[0], c.title)
	}
	for _, row := range rows {
		for i := range row {
			row[i] = display.Printable(row[i])
			widths[i] = max(widths[i], columns(row[i]))
		}
	}
	b.WriteString("\n")
	for _, row := range rows {
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-columns(cell))
			if row[i] = cell + padding; t.columns[i].numbers {
				row[i] = padding + cell
			}
		}
		b.WriteString(strings.TrimRight(strings.Join(row, "  "), " ") + "\n")
	}
	writeHidden(b, len(t.rows)-limit)
}

func writeHidden(b *strings.Builder, rows int) {
	if rows > 0 {
		fmt.Fprintf(b, "and %d more: see --all\n", rows)
	}
}

// columns returns the width of s in a terminal.
func columns(s string) (n int) {
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
