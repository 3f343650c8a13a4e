package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/result"
)

// ErrNotNumber is the cause when a cell is empty or does not hold a number.
var ErrNotNumber = errors.New("is not a number")

// ErrAmbiguous is the cause when nothing shows the decimal mark of a number such as 1,234.
var ErrAmbiguous = errors.New("write numbers with a decimal point and without grouping")

// spacers group digits, and are never a decimal mark.
const spacers = " '’_\u00a0\u202f\u2009"

var (
	quantity  = regexp.MustCompile(`^([-+−]?)([.,]?\d(?:[\d.,` + spacers + `]*\d)?\.?)([eE][-+]?\d+)?[\s\p{Zs}]*([\pL%][\pL/_]*)?$`)
	nonFinite = regexp.MustCompile(`(?i)^[-+]?(?:nan(?:\(ind\))?|inf|infinity|∞)$`)
	// withPoint and withComma match digits that can be read with that decimal mark.
	withPoint = digitsPattern(`\.`, `,`)
	withComma = digitsPattern(`,`, `.`)
)

// digitsPattern allows groups of two before the last one, as India writes them.
func digitsPattern(decimal, group string) *regexp.Regexp {
	group = `[` + group + spacers + `]`
	return regexp.MustCompile(`^(?:\d*|[1-9]\d{0,2}(?:` + group + `\d{3})+|[1-9]\d?(?:` + group + `\d\d)+` + group + `\d{3})(?:` + decimal + `\d*)?$`)
}

// marks counts the cells that can only be read with a decimal point, those that
// can only be read with a decimal comma, and those with no mark at all.
type marks struct{ point, comma, whole int }

// Number returns the cell of column i as a number, which may be NaN or infinite.
// It takes decimal commas and grouped thousands. Where "1,234" could be either,
// the table's other cells decide, or else it fails with a [*result.Error].
func (r Row) Number(i int) (float64, error) {
	v, unit, err := r.Quantity(i)
	if err == nil && unit != "" {
		return 0, r.cellError(i, ErrNotNumber)
	}
	return v, err
}

// Quantity is like [Row.Number] for a cell that may end in a unit, as "12 ms" does.
func (r Row) Quantity(i int) (v float64, unit string, err error) {
	cell := r.Cell(i)
	if nonFinite.MatchString(cell) {
		return math.NaN(), "", nil
	}
	m := quantity.FindStringSubmatch(cell)
	if m == nil {
		return 0, "", r.cellError(i, ErrNotNumber)
	}
	sign, digits, exponent, unit := strings.ReplaceAll(m[1], "−", "-"), m[2], m[3], m[4]
	point, comma := possibleMarks(digits, exponent)
	if point && comma && strings.ContainsAny(digits, ".,") {
		if point, comma = r.table.decimalMark(i, digits); point == comma {
			return 0, "", r.cellError(i, fmt.Errorf("could be %s or %s: %w", plain(digits, '.'), plain(digits, ','), ErrAmbiguous))
		}
	}
	switch {
	case point:
		digits = plain(digits, '.')
	case comma:
		digits = plain(digits, ',')
	default:
		return 0, "", r.cellError(i, ErrNotNumber)
	}
	v, _ = strconv.ParseFloat(sign+digits+exponent, 64) // What is out of range is infinite.
	return v, unit, nil
}

func (r Row) cellError(i int, cause error) error {
	err := fmt.Errorf("%.40q %w", r.Cell(i), cause)
	if 0 <= i && i < len(r.table.Header) {
		err = fmt.Errorf("column %q: %w", r.table.Header[i], err)
	}
	return &result.Error{Line: r.Line, Err: err}
}

// possibleMarks reports which decimal marks digits can be read with.
func possibleMarks(digits, exponent string) (point, comma bool) {
	point, comma = withPoint.MatchString(digits), withComma.MatchString(digits)
	if point && comma && exponent != "" { // Nobody groups a mantissa.
		comma = strings.Contains(digits, ",")
		point = !comma
	}
	return point, comma
}

// plain returns digits as Go writes them.
func plain(digits string, decimal rune) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == decimal:
			return '.'
		case '0' <= r && r <= '9':
			return r
		default:
			return -1
		}
	}, digits)
}

// decimalMark returns the decimal mark of digits such as "1,234" or "1.234" in
// column i. It returns both or neither if the table does not tell.
func (t *Table) decimalMark(i int, digits string) (point, comma bool) {
	t.scanMarks()
	own := t.marks[i]
	if own.point > 0 || own.comma > 0 {
		return own.point > 0, own.comma > 0
	}
	// Other columns may be text, such as a version or a shape, so they count only
	// where the separator agrees: semicolons go with decimal commas.
	anyPoint, anyComma := t.allMarks.point > 0, t.allMarks.comma > 0
	if strings.Contains(digits, ",") {
		return anyPoint && t.Separator != ';', anyComma
	}
	switch {
	case t.Separator == ',':
		return true, false
	case t.Separator == ';' && !anyPoint:
		// A script's "%.3f" gives every cell a point, but grouping gives small numbers none.
		return !anyComma && own.whole == 0, anyComma && own.whole > 0
	default:
		return anyPoint || !anyComma, false
	}
}

// DecimalMarks describes how column i reads numbers that could have either mark.
func (t *Table) DecimalMarks(i int) string {
	if t.Separator == ',' && bytes.IndexByte(t.body, '"') < 0 {
		return "" // No cell has a comma.
	}
	if t.scanMarks(); i >= len(t.marks) {
		return ""
	}
	return fmt.Sprint(t.decimalMark(i, "1.000")) + fmt.Sprint(t.decimalMark(i, "1,000"))
}

// scanMarks counts the marks of all rows, once.
func (t *Table) scanMarks() {
	if t.marks == nil {
		for row := range t.All() {
			t.countMarks(row, 1)
		}
	}
}

// End is [builder.File.EndLine] for a row. If the row is skipped, it no longer
// has a say in the decimal mark of the others.
func (r Row) End(err error, out *builder.File) error {
	known := len(out.Skipped)
	if err = out.EndLine(err); len(out.Skipped) > known {
		r.table.scanMarks()
		r.table.countMarks(r, -1)
	}
	return err
}

// countMarks adds n to the counts of the marks that a row's cells show.
func (t *Table) countMarks(row Row, n int) {
	for i, cell := range row.Cells {
		if i == len(t.marks) {
			t.marks = append(t.marks, marks{})
		}
		m := quantity.FindStringSubmatch(cell)
		if m == nil {
			continue
		}
		point, comma := possibleMarks(m[2], m[3])
		for _, counts := range []*marks{&t.marks[i], &t.allMarks} {
			if point && !comma {
				counts.point += n
			} else if comma && !point {
				counts.comma += n
			}
			if !strings.ContainsAny(m[2], ".,") {
				counts.whole += n
			}
		}
	}
}
