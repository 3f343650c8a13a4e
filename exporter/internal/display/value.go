package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Precision says how many digits values and changes are shown with.
type Precision struct {
	// timeDigits, if set, is the fixed number of digits in a time.
	timeDigits int
	// decimals is the number of decimal places in a percentage.
	decimals int
}

var (
	standard = Precision{decimals: 1}
	// Fine is for the columns of a comparison, whose sides may differ only in the fourth digit.
	Fine = Precision{timeDigits: 6, decimals: 2}
)

// Quantity returns a value to four digits, in a unit that suits its size.
func Quantity(value float64, unit result.Unit) string { return standard.Quantity(value, unit) }

// Change returns the change as a signed percentage, or "" for a change from 0.
func Change(before, after float64) string {
	if before == 0 {
		return ""
	}
	return standard.Percent((after - before) / math.Abs(before))
}

// Quantity returns a value in a unit that suits its size.
func (p Precision) Quantity(value float64, unit result.Unit) string {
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
	switch {
	case unit == result.Seconds && p.timeDigits > 0:
		return strings.TrimSuffix(fmt.Sprintf("%#.*g", p.timeDigits, value), ".") + names[0]
	case math.Abs(value) >= 1000 && math.Abs(value) < 1e15:
		return strconv.FormatFloat(value, 'f', 0, 64) + names[0]
	}
	return strconv.FormatFloat(value, 'g', 4, 64) + names[0]
}

// Percent returns a fraction as a signed percentage.
func (p Precision) Percent(fraction float64) string {
	if fraction >= 1e4 {
		return fmt.Sprintf("%+.3g%%", 100*fraction)
	}
	return fmt.Sprintf("%+.*f%%", p.decimals, 100*fraction)
}

// PhaseShare writes the part of a change that a phase accounts for. A phase can move by more than
// its workload, where others move against it or timers overlap. A percentage would then puzzle.
func PhaseShare(fraction float64) string {
	if fraction > 1.1 {
		return "more than all"
	}
	return fmt.Sprintf("%.0f%%", 100*min(fraction, 1))
}

// Share writes a fraction as a percentage with no sign, to about two digits. It writes nothing for 0.
func Share(fraction float64) string {
	switch {
	case fraction == 0:
		return ""
	case fraction < 0.0995:
		return fmt.Sprintf("%.1f%%", 100*fraction)
	}
	return fmt.Sprintf("%.0f%%", 100*fraction)
}
