package unit

import (
	"cmp"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// Split reads a name that ends in its unit, and returns the measure's name. That
// never mentions a scale, so that a change of scale does not start a new track:
//
//	cpu_time_ns  cpu_time           ms           time
//	rss_kib      rss_bytes          read_MB/s    read_bytes_per_second
//	hit_percent  hit_ratio          frame_count  frame_count
//
// A name with no known unit is returned as it is, with [Unknown].
func Split(name string) (measure string, u Unit) {
	if amount, ok := CutPerSecond(name); ok {
		stem, last := cutLastWord(amount)
		if u, _ = Lookup(last + name[len(amount):]); u.Base == result.BytesPerSecond {
			return join(stem, string(u.Base)), u
		}
		return amount + "_per_second", ItemsPerSecond
	}
	stem, last := cutLastWord(name)
	u, ok := Lookup(last)
	// "ops_per_ms" is not a time, and "variant_b" is not a size.
	if _, before := cutLastWord(stem); !ok || strings.EqualFold(before, "per") || last == "b" {
		return name, Unknown
	}
	switch u.Base {
	case result.Seconds:
		return cmp.Or(stem, result.Time), u
	case result.Bytes, result.Ratio:
		return join(stem, string(u.Base)), u
	default:
		return name, u
	}
}

func cutLastWord(name string) (stem, last string) {
	i := strings.LastIndexAny(name, "_-")
	return name[:max(i, 0)], name[i+1:]
}

func join(stem, base string) string {
	if stem == "" {
		return base
	}
	return stem + "_" + base
}
