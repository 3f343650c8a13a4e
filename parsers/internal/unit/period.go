package unit

import (
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// Period is like [Lookup] for a name that is known to be a unit of time, as in
// "ops/min". It also accepts short names that would otherwise be ambiguous.
func Period(name string) (Unit, bool) {
	switch strings.ToLower(name) {
	case "m", "min", "minute":
		return Seconds.scaled(60, 1), true
	case "h", "hr", "hour":
		return Seconds.scaled(3600, 1), true
	case "day":
		return Seconds.scaled(86400, 1), true
	}
	u, ok := Lookup(name)
	return u, ok && u.Base == result.Seconds
}

// Every returns the rate of one u in each period. What is not a size is a count.
func (u Unit) Every(period Unit) Unit {
	if u.Base == result.Bytes {
		return BytesPerSecond.scaled(u.mul*period.div, u.div*period.mul)
	}
	return ItemsPerSecond.scaled(period.div, period.mul)
}

// Multiple returns the unit that is n times u.
func (u Unit) Multiple(n float64) Unit { return u.scaled(n, 1) }
