package csv

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/table"
)

// cutUnits removes a row of units from the top, if there is one. If h may be only a
// title or a comment, such a row is the real header, and stays.
func cutUnits(h table.Header, rows []table.Row) (units table.Row, rest []table.Row) {
	if len(rows) > 0 && givesUnits(rows[0]) && width(rows[0].Cells) <= width(h) && looksLikeResults(h, nil) && !strings.HasPrefix(h[0], "#") {
		return rows[0], rows[1:]
	}
	return table.Row{}, rows
}

// givesUnits tells a row such as ",ms,KiB" from headers such as "name,ms,KiB" and ",min,max".
// A unit in the first cell counts only among units: a benchmark may be called "min".
func givesUnits(row table.Row) bool {
	isOther := func(cell string) bool { return !isUnit(cell) }
	if first := row.Cell(0); !missing.MatchString(first) && roles[heading.Key(first)] != unitRole && slices.ContainsFunc(row.Cells, isOther) {
		return false
	}
	isHeading := func(cell string) bool {
		key := heading.Key(cell)
		return isOther(cell) && roles[key] != unitRole && (isMeaningful(cell) || extreme.MatchString(key) || spread.MatchString(key))
	}
	return !hasNumber(row) && slices.ContainsFunc(row.Cells, isUnit) && !slices.ContainsFunc(row.Cells, isHeading)
}

const unitBrackets = "()[] "

func isUnit(cell string) bool {
	_, known := heading.Unit(strings.Trim(cell, unitBrackets))
	return known
}

var (
	minInBrackets   = regexp.MustCompile(`(?i) *[(\[]min[)\]]$`)
	otherInBrackets = regexp.MustCompile(`(?i)[(\[](?:max|mean|median|avg)[)\]]$`)
)

// parseHeading takes "(min)" for minutes only if the quantity may be a time, and no
// other heading has a statistic in brackets.
func parseHeading(name string, header table.Header) heading.Heading {
	h := heading.Parse(name)
	minutes, _ := heading.Unit("min")
	if h.Unit == minutes && (outcome.MatchString(h.Stem) && !timeLast.MatchString(h.Stem) || slices.ContainsFunc(header, otherInBrackets.MatchString)) {
		return heading.Parse(minInBrackets.ReplaceAllString(name, " min"))
	}
	return h
}

// takeUnit reads the column's cell in a row of units as if it were part of the heading.
func (c *column) takeUnit(cell string) error {
	if r := roles[c.key]; missing.MatchString(cell) || r != undecided && r != valueRole {
		return nil
	}
	written := strings.Trim(cell, unitBrackets)
	switch u, known := heading.Unit(written); {
	case !c.heading.HasUnit():
		c.heading = heading.Parse(c.name + " (" + written + ")")
	case known && (u.Base != c.heading.Unit.Base || u.Scale != c.heading.Unit.Scale):
		return fmt.Errorf("the column %q has the unit %q below it: remove one of the two", c.name, cell)
	}
	return nil
}

// addUnnamed handles a column that has no heading. Data frames are saved with such a
// first column, for the names, dates or numbers of their rows.
func (l *layout) addUnnamed(c *column) {
	switch first := l.first(c); {
	case first == "": // It is padding.
	case c.index == 0 && looksLikeDate.MatchString(first):
		c.name, c.key = "row", "row"
		l.columns = append(l.columns, c)
	case c.index == 0 && !counter.MatchString(first) && !notHeading.MatchString(first):
		c.name, c.key, c.role = "row", "row", workloadRole
		l.columns = append(l.columns, c)
	default:
		l.unnamed = append(l.unnamed, c)
	}
}

// numbersRows reports whether leaving out a column with no heading loses nothing.
func (l *layout) numbersRows(c *column) bool {
	if c.index > 0 {
		return false
	}
	if l.single[workloadRole] >= 0 { // Rows that were sorted or filtered keep their numbers.
		return l.all(c, wholeDigit.MatchString)
	}
	last := 0
	return l.all(c, func(cell string) bool {
		n, err := strconv.Atoi(cell)
		counts := err == nil && (n == last+1 || n == 0 || n == 1)
		last = n
		return counts
	})
}

// isTitle reports whether h is a title with a comma in it, and the row below it the real header.
func isTitle(h table.Header, below table.Row) bool {
	if !isHeader(below.Cells) || hasNumber(below) || below.Unterminated || !looksLikeResults(below.Cells, nil) {
		return false
	}
	likely := looksLikeResults(h, nil)
	if likely && slices.ContainsFunc(below.Cells, isMessage) {
		return false
	}
	if !likely || width(below.Cells) != width(h) {
		return width(below.Cells) >= width(h)
	}
	// The row may also be a result that lacks its number, and so is all words.
	return meaningful(below.Cells) >= meaningful(h) && !slices.ContainsFunc(below.Cells[1:width(h)], missing.MatchString)
}

// isCommentAboveHeader tells a comment such as "# cpu: Xeon, 64 GB" from the header in a comment below it.
func isCommentAboveHeader(t *table.Table) bool {
	if !strings.HasPrefix(t.Header[0], "#") || !slices.ContainsFunc(t.Header, isMessage) {
		return false
	}
	for _, row := range t.Peek(sampleLines).Rows() {
		if !isLogLine(row) {
			break
		}
		if isHeader(row.Cells) && looksLikeResults(row.Cells, nil) && !slices.ContainsFunc(row.Cells, isMessage) {
			return true
		}
	}
	return false
}

// meaningful returns the number of headings that have a meaning.
func meaningful(h table.Header) (n int) {
	for _, name := range h {
		if isMeaningful(name) {
			n++
		}
	}
	return n
}

func isMeaningful(name string) bool {
	key := heading.Key(name)
	return roles[key] != undecided || isTime(key) || heading.Parse(name).HasUnit()
}
