package csv

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/table"
)

var (
	looksLikeDate = regexp.MustCompile(`^(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[ T_-]\d)`)
	timeOfDay     = regexp.MustCompile(`(?i)^\d\d?:\d\d(?::\d\d)?(?: [AP]M)?$`)
	// unixTime is in seconds, or with three, six or nine more digits, from 2001 to 2065.
	unixTime = regexp.MustCompile(`^([12]\d{9})(?:\.(\d{1,9})|((?:\d{3}){0,3}))$`)
	// fileNameTime is a time that is written without colons or spaces, such as 2026-01-31_15-04-05.
	fileNameTime = regexp.MustCompile(`^(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]+(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)s?(?:[._](\d+))?)?Z?$`)
	yearLast     = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)\b(.*)`)
)

// layouts are the unambiguous date formats that are accepted besides RFC 3339.
var layouts = func() []string {
	layouts := []string{"20060102T150405Z0700", "20060102150405", "20060102",
		"Mon Jan _2 15:04:05 2006 -0700", time.ANSIC, "Mon Jan _2 15:04:05 UTC 2006", time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT"}
	for _, day := range []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		for _, clock := range []string{"", " 15:04", "T15:04", "T15:04Z07:00", " 15:04:05", " 15:04:05Z07:00", " 15:04:05 UTC", " 3:04 PM", " 3:04:05 PM"} {
			layouts = append(layouts, day+clock)
		}
	}
	return layouts
}()

// dates reads one column's times.
type dates struct {
	// dayFirst and monthFirst count the dates that can only be read that way, such as 31/01/2026.
	dayFirst, monthFirst int
	// The last cell is cached, since most rows have the same time as the row before.
	last     string
	lastTime time.Time
}

func newDates(rows iter.Seq[table.Row], column int) *dates {
	var d dates
	if column < 0 {
		return &d
	}
	for row := range rows {
		d.count(row.Cell(column), 1)
	}
	return &d
}

// count adds n to the count of the order that a cell shows, if it shows one.
func (d *dates) count(cell string, n int) {
	m := yearLast.FindStringSubmatch(cell)
	if m == nil {
		return
	}
	if number(m[1]) > 12 || m[2] == "." { // Dots are never written month first.
		d.dayFirst += n
	}
	if number(m[3]) > 12 {
		d.monthFirst += n
	}
}

// number parses digits that a pattern has already checked.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

// read returns the time in a cell, which is in UTC unless it has a zone.
func (d *dates) read(cell string) (time.Time, error) {
	if cell != d.last {
		t, err := d.parse(cell)
		if err != nil {
			return t, err
		}
		d.last, d.lastTime = cell, t.UTC()
	}
	return d.lastTime, nil
}

func (d *dates) parse(cell string) (time.Time, error) {
	if m := unixTime.FindStringSubmatch(cell); m != nil {
		return time.Unix(number(m[1]), number((m[2] + m[3] + strings.Repeat("0", 9))[:9])), nil
	}
	s := cell
	if m := yearLast.FindStringSubmatch(cell); m != nil {
		day, month, year := m[1], m[3], m[4]
		if len(year) == 2 || (d.dayFirst > 0) == (d.monthFirst > 0) && number(day) != number(month) {
			return time.Time{}, fmt.Errorf("the date %q is ambiguous: write the year first, as in 2026-01-31", cell)
		}
		if d.monthFirst > 0 {
			day, month = month, day
		}
		s = year + "-" + month + "-" + day + m[5]
	}
	if t, err := label.Time(s); err == nil {
		return t, nil
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, s); err == nil {
			return t, nil
		}
	}
	if m := fileNameTime.FindStringSubmatch(s); m != nil {
		if t, err := time.Parse("20060102150405", strings.Join(m[1:6], "")+cmp.Or(m[6], "00")+"."+m[7]+"0"); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a date: write it as 2026-01-31T15:04:05Z, or as Unix time", cell)
}
