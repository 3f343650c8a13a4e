package cargo

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/unit"
)

// A value is a number with its measure and unit.
type value struct {
	measure string
	unit    unit.Unit
	number  float64
}

// Rust's harnesses ignore the locale, so a comma can only group thousands.
var plainNumber = regexp.MustCompile(`^(?:(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?|inf|NaN)$`)

func parseNumber(s string) (float64, bool) {
	v, err := strconv.ParseFloat(strings.ReplaceAll(s, ",", ""), 64)
	return v, err == nil && plainNumber.MatchString(s)
}

// micros matches µs after a Windows shell has garbled it with any code page. No
// other unit that the harnesses print has a letter outside ASCII.
var micros = regexp.MustCompile(`^(?:[^\x00-\x7f]|\?)+s$`)

// cost reads what one iteration took: a time, or a custom measurement.
func cost(number, unitName string) (value, bool) {
	v, ok := parseNumber(number)
	if micros.MatchString(unitName) {
		unitName = "us"
	}
	measure, u := unit.Split(unitName)
	return value{measure, u, v}, ok
}

var rateUnit = regexp.MustCompile(`^(?:([KMGTP])(i?))?(B/s|b/s|elem/s|item/s|char/s|Hz)$`)

// rates converts one of each unit to a value in the base unit.
var rates = map[string]value{
	"B/s":    {"bytes_per_second", unit.BytesPerSecond, 1},
	"b/s":    {"bytes_per_second", unit.BytesPerSecond, 1. / 8},
	"elem/s": {"items_per_second", unit.ItemsPerSecond, 1},
	"item/s": {"items_per_second", unit.ItemsPerSecond, 1},
	"char/s": {"chars_per_second", unit.ItemsPerSecond, 1},
	"Hz":     {"cycles_per_second", unit.ItemsPerSecond, 1},
}

// rate reads a throughput such as 7.81 Kelem/s or 46.7 MiB/s.
func rate(number, unitName string) (value, bool) {
	v, ok := parseNumber(number)
	m := rateUnit.FindStringSubmatch(unitName)
	if !ok || m == nil {
		return value{}, false
	}
	val := rates[m[3]]
	val.number *= v
	if m[1] != "" {
		base := 1000.
		if m[2] != "" {
			base = 1024
		}
		val.number *= math.Pow(base, float64(strings.Index("KMGTP", m[1])+1))
	}
	return val, true
}
