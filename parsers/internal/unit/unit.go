// Package unit converts the units that harnesses write to base units. A short
// decimal is rounded only once, so it converts to the same number from any scale.
package unit

import (
	"math"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Unit is a multiple of a base unit.
type Unit struct {
	Base result.Unit
	// Better is the direction that measures in this unit usually have.
	Better result.Direction
	Scale
}

// A Scale is a unit's size in its base unit. It is a fraction, because 1e9 is
// exact and 1e-9 is not.
type Scale struct{ mul, div float64 }

var unscaled = Scale{1, 1}

// Units that formats name in code.
var (
	Seconds        = Unit{result.Seconds, result.Lower, unscaled}
	Milliseconds   = Seconds.scaled(1, 1e3)
	Microseconds   = Seconds.scaled(1, 1e6)
	Nanoseconds    = Seconds.scaled(1, 1e9)
	Bytes          = Unit{result.Bytes, result.Lower, unscaled}
	Kibibytes      = Bytes.scaled(1<<10, 1)
	BytesPerSecond = Unit{result.BytesPerSecond, result.Higher, unscaled}
	ItemsPerSecond = Unit{result.ItemsPerSecond, result.Higher, unscaled}
	Ratio          = Unit{result.Ratio, result.UnknownDirection, unscaled}
	Count          = Unit{result.Items, result.UnknownDirection, unscaled}
	// Cost is a count of something that it is better to have less of.
	Cost    = Unit{result.Items, result.Lower, unscaled}
	Unknown = Unit{result.UnknownUnit, result.UnknownDirection, unscaled}
)

var byName = index(map[string]Unit{
	"ps picoseconds":                         Seconds.scaled(1, 1e12),
	"ns nsec nanos nanoseconds":              Nanoseconds,
	"us µs μs usec micros microseconds":      Microseconds,
	"ms msec millis milliseconds":            Milliseconds,
	"s sec secs second seconds":              Seconds,
	"minutes":                                Seconds.scaled(60, 1),
	"hours":                                  Seconds.scaled(3600, 1),
	"b byte bytes":                           Bytes,
	"kb kilobytes":                           Bytes.scaled(1e3, 1),
	"mb megabytes":                           Bytes.scaled(1e6, 1),
	"gb gigabytes":                           Bytes.scaled(1e9, 1),
	"tb terabytes":                           Bytes.scaled(1e12, 1),
	"kib":                                    Kibibytes,
	"mib":                                    Bytes.scaled(1<<20, 1),
	"gib":                                    Bytes.scaled(1<<30, 1),
	"tib":                                    Bytes.scaled(1<<40, 1),
	"ratio":                                  Ratio,
	"percent pct %":                          Ratio.scaled(1, 100),
	"count items":                            Count,
	"allocations allocs instructions cycles": Cost,
	"value":                                  Unknown,
})

func index(units map[string]Unit) map[string]Unit {
	byName := map[string]Unit{}
	for names, u := range units {
		for name := range strings.FieldsSeq(names) {
			byName[name] = u
		}
	}
	return byName
}

func (u Unit) scaled(mul, div float64) Unit {
	u.mul, u.div = u.mul*mul, u.div*div
	return u
}

// ToBase converts v to the base unit.
func (s Scale) ToBase(v float64) float64 {
	if s.mul == s.div {
		return v
	}
	// Most values have few decimals. Scaled as whole numbers they are rounded
	// once, so that 44.6 ns is 4.46e-08 s and not a neighbour of it.
	const shift = 1e6
	if n := math.RoundToEven(v * shift); n/shift == v && math.Abs(n*s.mul) < 1<<53 {
		return n * s.mul / (s.div * shift)
	}
	return v * s.mul / s.div
}

// bits is the one place where letter case matters: Mb/s is not MB/s.
var bits = regexp.MustCompile(`^(?:([KMGT]i?)b|(?i:([kmgt]i?)?bits?))$`)

// Lookup returns the unit of a name such as "µs", "KiB", "MB/s" or "ops/sec",
// in any letter case. The names of the base units are among them.
func Lookup(name string) (Unit, bool) {
	if u, ok := byName[name]; ok {
		return u, true // A fast path that avoids ToLower.
	}
	if amount, ok := CutPerSecond(name); ok {
		return rate(strings.TrimSpace(amount)), true
	}
	u, ok := byName[strings.ToLower(name)]
	return u, ok
}

// rate returns the unit of an amount per second. What is not a size is a count.
func rate(amount string) Unit {
	if match := bits.FindStringSubmatch(amount); match != nil {
		return rate(match[1]+match[2]+"B").scaled(1, 8)
	}
	if u := byName[strings.ToLower(amount)]; u.Base == result.Bytes {
		return BytesPerSecond.scaled(u.mul, u.div)
	}
	return ItemsPerSecond
}

// CutPerSecond returns what a rate such as "req/sec" is an amount of.
func CutPerSecond(name string) (amount string, ok bool) {
	for _, suffix := range []string{"/s", "/sec", "/second", "/ s", "/ sec", "/ second", "_per_s", "_per_sec", "_per_second"} {
		if n := len(name) - len(suffix); n > 0 && strings.EqualFold(name[n:], suffix) {
			return name[:n], true
		}
	}
	return name, false
}
