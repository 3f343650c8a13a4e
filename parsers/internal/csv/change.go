package csv

import (
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/table"
)

// givesOtherUnits reports whether a row below the first results is one of units.
func (r *reader) givesOtherUnits(row table.Row) bool {
	givesSecond := func(c *column) bool { return c.heading.HasUnit() && isUnit(row.Cell(c.index)) }
	return givesUnits(row) && (r.units.Cells != nil || slices.ContainsFunc(r.values, givesSecond))
}

// endsInQuantity tells a message such as "timeout after 60 s" from a heading such as "p99 ms".
var endsInQuantity = regexp.MustCompile(`(?i)(?:^|[^\pL\d_.-])(?:[\d.,]*\d|nan|inf|n/a) ?[\pL/%]+[)\]]?$`)

// isMessage reports whether a cell is a script's message, even if it ends in a unit.
func isMessage(cell string) bool {
	return endsInQuantity.MatchString(cell) || strings.Contains(cell, ": ")
}

// isAnotherHeader tells a row of headings from a log line, and from a row that has
// words in place of numbers. In doubt it says yes, since the rows below a missed
// header would get the wrong unit.
func (r *reader) isAnotherHeader(row table.Row) bool {
	for i, cell := range row.Cells {
		if isNumeric(row, i) && r.header.Index(cell) < 0 { // A heading may be "99%".
			return false
		}
	}
	if len(row.Cells) == 1 { // It may have another separator.
		return table.Find([]byte(row.Cell(0)), func(h table.Header) bool {
			return isHeader(h) && !slices.ContainsFunc(h, isMessage) && !slices.ContainsFunc(h, startsNumber.MatchString) &&
				(meaningful(h) == filled(h) || slices.ContainsFunc(h, namesMeasure))
		}) != nil
	}
	shared, inPlace := 0, false
	for i, cell := range row.Cells {
		if at := r.header.Index(cell); at >= 0 && cell != "" {
			shared, inPlace = shared+1, inPlace || at == i
		}
	}
	hasOtherWords := func(c *column) bool {
		cell := row.Cell(c.index)
		return !missing.MatchString(cell) && (!failure.MatchString(cell) || namesMeasure(cell))
	}
	isNarrower := len(row.Cells) < width(r.header) && slices.ContainsFunc(row.Cells[1:], namesMeasure)
	return shared > 1 || (isNarrower || slices.ContainsFunc(r.values, hasOtherWords)) && (inPlace || r.hasHeadings(row))
}

// isHeaderInComment reports whether a comment may be a changed header, or one that is no longer in use.
func (r *reader) isHeaderInComment(row table.Row) bool {
	isNew := func(cell string) bool { return r.header.Index(cell) < 0 && namesMeasure(cell) }
	return r.header.Index(strings.TrimLeft(row.Cell(0), "# ")) >= 0 && slices.ContainsFunc(row.Cells[1:], isNew)
}

// hasHeadings reports whether a row names a measure where no row of results would,
// or consists of known headings.
func (r *reader) hasHeadings(row table.Row) bool {
	if slices.ContainsFunc(row.Cells, isMessage) {
		return false
	}
	for i, cell := range row.Cells {
		isFreeText := i == r.single[workloadRole] || i == r.single[measureRole] || i == r.single[phaseRole]
		// A parameter's value may be a word for a time, such as "real".
		mayBeValue := !heading.Parse(cell).HasUnit() && !slices.ContainsFunc(r.values, func(c *column) bool { return c.index == i })
		if !isFreeText && !mayBeValue && namesMeasure(cell) {
			return true
		}
	}
	return meaningful(row.Cells) == filled(row.Cells)
}

// namesMeasure reports whether a cell can only be the heading of a measure. A bare
// unit is not: a script writes that when its number is empty. Nor is prose such as
// "a few seconds".
func namesMeasure(cell string) bool {
	h := heading.Parse(cell)
	switch {
	case isUnit(strings.TrimLeft(cell, "-?")) || isMessage(cell):
		return false
	case !h.HasUnit():
		return isTime(h.Stem) && !strings.Contains(cell, " ")
	}
	return !strings.Contains(cell, " ") || strings.ContainsAny(cell, "([/") ||
		extreme.MatchString(h.Stem) || slices.ContainsFunc(strings.Split(h.Stem, "_"), isTime)
}
