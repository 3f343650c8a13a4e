// Package heading reads the names that people give to columns of values, such as
// "Build time (ms)", "rss_kib" and "latencyUs".
//
// A known scale goes into the unit, so that changing it starts no new track. A scale
// that is in doubt stays in the measure's name.
package heading

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Heading is what was measured, and in which unit.
type Heading struct {
	// Stem is in lower case with "_" between words. It is empty for a bare unit.
	Stem string
	// Unit is [unit.Unknown] if none is known.
	Unit unit.Unit
}

var (
	bracketed = regexp.MustCompile(`^(.*?)\s*[(\[]\s*([^()\[\]]+?)\s*[)\]]$`)
	camelCase = regexp.MustCompile(`(\p{Ll}{2})(\p{Lu})`)
	// perCall matches a suffix that can be dropped, since every value of a benchmark is per call.
	perCall       = regexp.MustCompile(`(?i)(?:/|_per_)(?:op|iter|iteration|call)$`)
	statisticWord = regexp.MustCompile(`^(?:mean|median|avg|min|max|std|stdev|stddev|p\d+)$`)
	// statisticLast is a name such as "time_ms_mean".
	statisticLast = regexp.MustCompile(`^(.+)_(mean|median|avg|min|max|std|stdev|stddev|p\d+)$`)
)

// Key returns a name in lower case, with "_" between its words.
func Key(name string) string {
	words := strings.FieldsFunc(camelCase.ReplaceAllString(name, "${1}_$2"), func(r rune) bool {
		return r == ' ' || r == '_' || r == '-' || r == '\u00a0' || r == '\n'
	})
	return strings.ToLower(strings.Join(words, "_"))
}

// Parse reads a heading.
func Parse(name string) Heading {
	name = norm.NFKC.String(name) // East Asian keyboards have their own brackets.
	name = normaliseRates(name)
	if m := bracketed.FindStringSubmatch(name); m != nil {
		if word := strings.ToLower(m[2]); statisticWord.MatchString(word) {
			// After a unit, "min" is the minimum.
			if h := Parse(m[1]); h.HasUnit() {
				return Heading{join(h.Stem, word), h.Unit}
			}
		}
		if u, ok := Unit(m[2]); ok {
			return Heading{Key(m[1]), u}
		}
		name = m[1] + " " + m[2]
	}
	key := Key(name)
	switch key {
	case "b/op":
		return Heading{"allocated", unit.Bytes}
	case "allocs/op", "allocs":
		return Heading{result.Allocations, unit.Cost}
	}
	if h := split(perCall.ReplaceAllString(key, "")); h.HasUnit() {
		return h
	}
	if m := statisticLast.FindStringSubmatch(key); m != nil {
		if h := split(m[1]); h.HasUnit() {
			return Heading{join(h.Stem, m[2]), h.Unit}
		}
	}
	return Heading{key, unit.Unknown}
}

func split(key string) Heading {
	name, u := unit.Split(key)
	switch u.Base {
	case result.Seconds:
		if _, bare := unit.Lookup(key); bare {
			name = ""
		}
	case result.Bytes, result.BytesPerSecond, result.Ratio:
		name = strings.TrimSuffix(strings.TrimSuffix(name, string(u.Base)), "_")
	}
	return Heading{strings.TrimSuffix(name, "_in"), u}
}

// Unit returns a unit that is written on its own, as in brackets or in a cell.
func Unit(name string) (unit.Unit, bool) {
	name = perCall.ReplaceAllString(name, "")
	if amount, ok := unit.CutPerSecond(name); ok {
		if u, _ := unit.Lookup(name); u.Base == result.BytesPerSecond {
			return u, true
		}
		return countRate(strings.TrimSpace(amount))
	}
	name = strings.ToLower(name)
	if name == "min" || name == "h" {
		return unit.Period(name)
	}
	if u, ok := unit.Lookup(name); ok && u != unit.Unknown {
		return u, true
	}
	return unit.Unknown, false
}

// HasUnit reports whether h's unit is known.
func (h Heading) HasUnit() bool { return h.Unit != unit.Unknown }

// Measure returns the name of h's measure. It never mentions a scale.
func (h Heading) Measure() string {
	base := string(h.Unit.Base)
	switch h.Unit.Base {
	case result.Seconds:
		return cmp.Or(h.Stem, result.Time)
	case result.ItemsPerSecond, result.BytesPerSecond:
		if h.Stem == "throughput" {
			return base
		}
		if h.Unit.Base == result.ItemsPerSecond {
			return cmp.Or(h.Stem, base)
		}
		fallthrough
	case result.Bytes, result.Ratio:
		if strings.HasSuffix(h.Stem, base) {
			return h.Stem
		}
		return join(h.Stem, base)
	case result.Items:
		return cmp.Or(h.Stem, "count")
	default:
		return cmp.Or(naming.Unitless(h.Stem), base)
	}
}

// Alone returns the workload and the measure of a value that belongs to no
// named benchmark. The heading is then the workload: "build_s" is the time of "build".
func (h Heading) Alone() (workload, measure string) {
	if measure = h.Measure(); h.Unit.Base == result.Seconds && measure != result.CPUTime {
		measure = result.Time
	}
	return cmp.Or(h.Stem, measure), measure
}

func join(a, b string) string {
	if a == "" {
		return b
	}
	return a + "_" + b
}
