// Package jmh reads the JSON, CSV and console output of the Java Microbenchmark
// Harness. All give JMH's score as the value, so they agree on a run.
package jmh

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

const formatName = "jmh"

// What -rf json writes, what -rf csv and -rf scsv do, and the log or -rf text.
var (
	JSON = source.Format{
		Name:  formatName,
		Match: func(src *source.File) source.Match { return source.If(src.JSON().Any(isResults)) },
		Read:  readJSON,
	}
	CSV     = source.Format{Name: formatName, Lines: true, Holds: source.AllRows, Match: matchCSV, Read: readCSV}
	Console = source.Format{Name: formatName, Lines: true, Holds: source.AllRows, Match: matchConsole, Read: readConsole}
)

// A benchmark is a method in one configuration.
type benchmark struct {
	labels  result.Labels
	name    string // with its package and class
	mode    string
	threads int
	params  string
}

var modes = []string{"thrpt", "avgt", "sample", "ss"}

func (b benchmark) modeName() string { return strings.ToLower(strings.TrimSpace(b.mode)) }

func (b benchmark) workload(out *builder.File) *builder.Workload {
	dot := strings.LastIndexByte(b.name, '.')
	name := b.name[dot+1:] + b.params + "/mode=" + b.modeName()
	if b.threads > 1 {
		name += "/threads=" + strconv.Itoa(b.threads)
	}
	return out.Run(b.labels).Workload(b.name[:max(dot, 0)], name)
}

func method(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// add adds a row of a table, whose name has a secondary metric after a colon.
func (b benchmark) add(secondary, printed string, score float64, out *builder.File) error {
	if secondary == "" {
		return b.addPrimary(printed, builder.Summary{Value: score}, out)
	}
	b.addSecondary(secondary, printed, builder.Summary{Value: score}, out)
	return nil
}

func (b benchmark) addPrimary(printed string, s builder.Summary, out *builder.File) error {
	if !slices.Contains(modes, b.modeName()) {
		return fmt.Errorf("%s: %q is not one of the modes %s", b.name, b.mode, strings.Join(modes, ", "))
	}
	u := lookup(printed)
	measure := result.Time
	switch {
	case u.Base == result.ItemsPerSecond:
		measure = string(u.Base)
	case u.Base != result.Seconds:
		return fmt.Errorf("%s: %q is neither a time nor a throughput", b.name, printed)
	}
	if s.Value == 0 {
		out.Warnf("%s%s: left out a score of 0 %s, which may need a finer unit (-tu)", b.name, b.params, printed)
		return nil
	}
	b.workload(out).Set(phase.Total, out.Measure(measure, u), s)
	return nil
}

// addSecondary adds a value of a profiler, a counter, a percentile, or one
// method of a group.
func (b benchmark) addSecondary(name, printed string, s builder.Summary, out *builder.File) {
	if printed == noUnit {
		return
	}
	name = strings.TrimPrefix(middleDot.ReplaceAllString(name, "."), ".")
	if rest, ok := strings.CutPrefix(name, method(b.name)+".p"); ok {
		name = "p" + rest
	}

	u := lookup(printed)
	switch {
	case name == "gc.alloc.rate.norm" && u.Base == result.Bytes:
		name = result.AllocatedBytes
	case name == "instructions" && printed == eventsPerOp:
	case u.Base == result.Seconds:
		name = strings.TrimSuffix(name, ".time") + "_time"
	case u.Base == result.ItemsPerSecond:
		name += "_per_second"
	case u.Base == result.Bytes || u.Base == result.BytesPerSecond:
		name += "_" + string(u.Base)
	default:
		name = naming.Unitless(name)
	}
	if strings.HasPrefix(name, "gc.") && u.Base == result.BytesPerSecond {
		u.Better = result.UnknownDirection // Both faster code and more garbage raise this rate.
	}
	b.workload(out).Set(phase.Total, out.Measure(name, u), s)
}

// middleDot is the dot of "·gc.time" and "method·p0.99" in older versions, and what
// other encodings make of it.
var middleDot = regexp.MustCompile(`[·?\x{fffd}]+|Â·|┬╖|¬∑|╖`)
