// Package display words figures and names for people, in tables, pages and alerts.
package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/benchtail/benchtail/parsers/result"
)

// Time returns t to the second, in UTC.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Commit shortens a full hash.
func Commit(commit string) string {
	if len(commit) >= 40 {
		return fmt.Sprintf("%.9s", commit)
	}
	return commit
}

// Count returns a number of things.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Change returns a signed percentage, or nothing for a change from 0.
func Change(before, after float64) string {
	if before == 0 {
		return ""
	}
	return fmt.Sprintf("%+.1f%%", 100*(after-before)/math.Abs(before))
}

// Track names a track within its suite, leaving out what goes without saying.
func Track(t result.Track) string {
	name := strings.TrimSpace(t.Group + " " + t.Workload)
	if t.Phase != result.TotalPhase {
		name += " " + t.Phase
	}
	if t.Measure != result.Time {
		name += " " + t.Measure
	}
	return name
}

// Quantity returns a value to four digits, in a unit that suits its size.
func Quantity(value float64, unit result.Unit) string {
	names, base := []string{""}, 1000.0
	switch unit {
	case result.Seconds:
		names, value = []string{" ns", " µs", " ms", " s"}, value*1e9
	case result.Bytes:
		names, base = []string{" B", " KiB", " MiB", " GiB"}, 1024
	case result.BytesPerSecond:
		names = []string{" B/s", " kB/s", " MB/s", " GB/s"}
	case result.ItemsPerSecond:
		names = []string{"/s", " k/s", " M/s", " G/s"}
	}
	for len(names) > 1 && math.Abs(value) >= base {
		names, value = names[1:], value/base
	}
	if math.Abs(value) >= 1000 && math.Abs(value) < 1e15 {
		return strconv.FormatFloat(value, 'f', 0, 64) + names[0]
	}
	return strconv.FormatFloat(value, 'g', 4, 64) + names[0]
}

// Printable keeps text from a file or a server from steering a terminal, or ending a line.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, s)
}
