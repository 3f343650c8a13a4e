package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/result"
)

var (
	footerName = regexp.MustCompile(`(?i)^(?:grand )?(?:total|sum|average|mean)s?:?$`)
	// reformatted is a number with grouped digits, a decimal comma or a spreadsheet's exponent.
	reformatted = regexp.MustCompile(`^[-−]?(?:\d+,\d+|[1-9]\d{0,2}(?:[.,` + spacers + `]\d{3})+(?:[.,]\d+)?|\d(?:[.,]\d+)?E[-+]\d\d+)$`)
)

// Records returns the header and the rows of a table whose writer always fills every
// cell. Shorter rows are log lines, and are left out with a warning.
func Records(content []byte, isHeader func(Header) bool, out *builder.File) (Header, []Row, error) {
	t := Find(content, isHeader)
	if t == nil {
		return nil, nil, result.ErrIncomplete
	}
	var records []Row
	width := len(t.Header)
	for width > 0 && t.Header[width-1] == "" { // Spreadsheets add empty columns.
		width--
	}
	for _, row := range t.Rows() {
		out.Line = row.Line
		var err error
		switch {
		case isHeader(row.Cells):
			err = row.Changed("columns")
		case len(row.Cells) < width || strings.Join(row.Cells[1:], "") == "":
			out.Warnf("left out a line that is not a row of results")
		case strings.Join(row.Cells[width:], "") != "":
			err = fmt.Errorf("the row has %d cells, and the header %d", len(row.Cells), width)
		case row.sumsUp(records):
			out.Warnf("left out %q, which sums up the rows above it", row.Cells[0])
		default:
			records = append(records, row)
		}
		if err := row.End(err, out); err != nil {
			return nil, nil, err
		}
	}
	out.Line, out.Header = 0, t.Top()
	if len(records) == 0 {
		return nil, nil, fmt.Errorf("%w: it holds no row so far", result.ErrIncomplete)
	}
	return t.Header, records, nil
}

// sumsUp tells a footer that someone added in a spreadsheet from a benchmark that is
// called "total". In a footer, each number is its column's sum or mean, apart from
// rounding.
func (r Row) sumsUp(above []Row) bool {
	if len(above) == 0 || !footerName.MatchString(r.Cells[0]) {
		return false
	}
	for i := range r.Cells {
		v, tolerance, ok := r.rounded(i)
		if !ok {
			continue
		}
		var sum, sumTolerance, terms float64
		for _, row := range above {
			if term, termTolerance, ok := row.rounded(i); ok { // A spreadsheet skips text too.
				sum, sumTolerance, terms = sum+term, sumTolerance+termTolerance, terms+1
			}
		}
		isSumOver := func(n float64) bool { return math.Abs(v-sum/n) <= tolerance+sumTolerance/n }
		if !isSumOver(1) && !isSumOver(max(1, terms)) {
			return false
		}
	}
	return true
}

// rounded returns a cell's finite number, and how far rounding to the digits
// that it shows may have moved it.
func (r Row) rounded(i int) (v, tolerance float64, ok bool) {
	v, err := r.Number(i)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, 0, false
	}
	digits := plain(quantity.FindStringSubmatch(r.Cell(i))[2], 0)
	lastPlace := math.Pow10(1 - len(digits))
	if whole, _ := strconv.ParseFloat(digits, 64); whole != 0 {
		lastPlace = math.Abs(v) / whole
	}
	// A spreadsheet keeps 15 digits at most, and the last of them may be wrong.
	return v, lastPlace/2 + 1e-12*math.Abs(v), true
}

// Parameters returns the non-empty cells of the columns whose names start with
// prefix, in any letter case, keyed by the rest of the name. A harness writes
// parameters as they were typed, and "1,000" is a valid one. So a cell that a
// spreadsheet may have changed is kept as it is, with a warning.
func (r Row) Parameters(prefix string, out *builder.File) map[string]string {
	cells := map[string]string{}
	for i, name := range r.table.Header {
		cell := r.Cell(i)
		if len(name) <= len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) || cell == "" {
			continue
		}
		key := strings.TrimSpace(name[len(prefix):])
		cells[key] = cell
		if !strings.HasPrefix(name, prefix) {
			out.Warnf("the heading %q is not in the harness's letter case: if the parameter was not called %q, this starts new tracks", name, key)
		}
		r.CheckParameter(i, key, out)
	}
	return cells
}

// CheckParameter warns if a spreadsheet may have changed the parameter in column i.
func (r Row) CheckParameter(i int, key string, out *builder.File) {
	if r.mayBeReformatted(i) {
		out.Warnf("the parameter %s=%s looks like a number that a spreadsheet wrote anew: if so, this starts a new track", key, r.Cell(i))
	}
}

func (r Row) mayBeReformatted(i int) bool {
	cell := r.Cell(i)
	if r.table.Separator == ',' && strings.Trim(cell, "-.0123456789") == "" {
		return false // In a comma-separated file, a point never groups digits: "1.125" is as it was typed.
	}
	return reformatted.MatchString(cell)
}
