// Package hyperfine reads the JSON and CSV exports of hyperfine 1 and 2. Both
// versions give the same measures, so an upgrade starts no new tracks.
package hyperfine

import (
	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

const formatName = "hyperfine"

// What --export-json and --export-csv write.
var (
	JSON = source.Format{
		Name:  formatName,
		Match: func(src *source.File) source.Match { return source.If(src.JSON().Any(isExport)) },
		Read:  readJSON,
	}
	CSV = source.Format{Name: formatName, Lines: true, Holds: source.AllRows, Match: matchCSV, Read: readCSV}
)

// A metric is something that hyperfine measures, named as version 2 names it.
type metric struct {
	name, measure string
	unit          unit.Unit
}

var (
	wallClock = metric{"time_wall_clock", result.Time, unit.Seconds}
	cpuTime   = metric{"time_cpu", result.CPUTime, unit.Seconds}
	memory    = metric{"memory_peak_resident", "peak_rss_bytes", unit.Bytes}

	metrics = []metric{
		wallClock, cpuTime, memory,
		{"cpu_cycles", "cycles", unit.Cost},
		{"instructions", "instructions", unit.Cost},
		{"cache_references", "cache_references", unit.Cost},
		{"cache_misses", "cache_misses", unit.Cost},
		{"branch_misses", "branch_misses", unit.Cost},
	}
)

func (m metric) declare(out *builder.File) builder.Measure { return out.Measure(m.measure, m.unit) }
