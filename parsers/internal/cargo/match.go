package cargo

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/source"
)

// marks are the strings of which a log must contain one to hold a result of each harness.
var marks = map[string][]string{
	"libtest":   {"/iter", `"deviation"`},
	"criterion": {"time:", `"benchmark-complete"`},
	"divan":     {"slowest"},
	"gungraun":  {"|"},
}

func match(src *source.File, harness string) source.Match {
	if slices.ContainsFunc(marks[harness], func(mark string) bool { return bytes.Contains(src.Text, []byte(mark)) }) {
		for _, line := range records(src.Text) {
			if first := harnessOf(line); first != "" {
				return source.If(first == harness)
			}
		}
	}
	if isPreamble(src.Text) {
		return source.SoFar
	}
	return source.No
}

var benchEvent = regexp.MustCompile(`"type"\s*:\s*"bench"`)

// harnessOf returns the harness that line is a result of, if any.
func harnessOf(line string) string {
	switch {
	case isEvent(line) && strings.Contains(line, `"benchmark-complete"`):
		return "criterion"
	case isEvent(line) && strings.Contains(line, `"deviation"`) && benchEvent.MatchString(line):
		return "libtest"
	case strings.Contains(line, "/iter (") && benchResult.MatchString(line):
		return "libtest"
	case strings.Contains(line, "time: ") && isEstimate(line):
		return "criterion"
	case strings.Contains(line, " slowest ") && divanHeader.MatchString(line):
		return "divan"
	case strings.Contains(line, "|") && strings.Contains(line, ": ") && gungraunMetric.MatchString(line):
		return "gungraun"
	}
	return ""
}

// preambles start the lines that come before a first result.
var preambles = []string{
	"   Compiling ", "    Finished ", "     Running ", "    Updating crates.io", " Downloading crates", "     Locking ",
	"running 1 test", "test result: ", "Gnuplot not found", "Timer precision: ", "WARNING: HTML report",
	`{ "type": "suite"`, `{"reason":"`,
}

var progress = regexp.MustCompile(`^(?:running(?: \d*(?: t?e?s?t?s?)?)?|Benchmarking .*: Warming up .*|test .* \.\.\..*|\w+ +fastest\b.*)$`)

// isPreamble reports whether a result may follow. It looks only at the start and the
// end of the log, since it is called for every file.
func isPreamble(log []byte) bool {
	const window = 2048
	ends := string(log[:min(window, len(log))])
	if len(log) > window {
		ends += "\n" + string(log[max(window, len(log)-window):])
	}
	only := strings.TrimLeft(ends, "\n")
	if strings.HasPrefix(only, "Benchmarking ") && strings.Count(only, "\n") <= 1 {
		return true
	}
	for line := range strings.SplitSeq(ends, "\n") {
		starts := func(p string) bool { return strings.HasPrefix(line, p) || strings.HasPrefix(p, only) }
		if slices.ContainsFunc(preambles, starts) || progress.MatchString(line) {
			return true
		}
	}
	return false
}
