package csv

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/heading"
	"github.com/benchtail/benchtail/parsers/internal/table"
)

var (
	// missing is what scripts and spreadsheets write where there is no value.
	missing      = regexp.MustCompile(`(?i)^(?:|-+|—|–|\?|n/?a|null|none|nil|#\w.*|fail(?:ed)?|error|timeout|skip(?:ped)?)$`)
	startsNumber = regexp.MustCompile(`^[-+]?[.,]?\d`)
	// stopwatch is an elapsed time as time(1) writes it.
	stopwatch = regexp.MustCompile(`^(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)$`)
	// clock is one that could also be a time of day, and duration a heading that rules that out.
	clock    = regexp.MustCompile(`^(?:0?[1-9]|1\d|2[0-3]):[0-5]\d(?:$|:)`)
	duration = regexp.MustCompile(`elapsed|duration|wall|real|user|sys|cpu|total|run_?time|latency|took|mean|median|avg`)
)

// quantity returns a cell's number, and its unit if the cell has one.
func quantity(row table.Row, i int) (v float64, written string, err error) {
	v, written, err = row.Quantity(i)
	if !errors.Is(err, table.ErrNotNumber) {
		return v, written, err
	}
	if d, err := time.ParseDuration(strings.ReplaceAll(row.Cell(i), " ", "")); err == nil && strings.HasSuffix(row.Cell(i), "s") {
		return d.Seconds(), "s", nil
	}
	m := stopwatch.FindStringSubmatch(row.Cell(i))
	if m == nil {
		return 0, "", err
	}
	for _, part := range m[1:] {
		n, _ := strconv.ParseFloat(part, 64) // The hours may be empty.
		v = v*60 + n
	}
	return v, "s", nil
}

// parameter returns a cell as a part of a workload's name. Numbers are normalised,
// so that saving in a spreadsheet does not start a new track, but the versions 1.1
// and 1.10 stay distinct.
func parameter(row table.Row, i int) string {
	cell := row.Cell(i)
	v, err := row.Number(i)
	if err != nil || wholeDigit.MatchString(cell) || math.IsNaN(v) || math.IsInf(v, 0) ||
		v != math.Trunc(v) && !strings.Contains(cell, ",") {
		return cell
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// isNumeric tells "12", "12ms" and "60 fps" from names such as "3d".
func isNumeric(row table.Row, i int) bool {
	_, written, err := quantity(row, i)
	if err != nil {
		return !errors.Is(err, table.ErrNotNumber) // An ambiguous number is still a number.
	}
	_, known := heading.Unit(written)
	return written == "" || known || strings.HasSuffix(row.Cell(i), " "+written)
}
