// Package benchmarkjs reads the line that benchmark.js prints for each benchmark.
package benchmarkjs

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is a log with such lines as "parse x 1,234 ops/sec ±0.5% (90 runs sampled)".
var Format = source.Format{Name: "benchmarkjs", Lines: true, Fallback: true, Holds: source.AllRows, Match: match, Read: read}

var (
	mark = []byte("ops/sec")
	// report leaves out the bullet that a script may put before the name. Encodings garble the ± in many ways.
	report = regexp.MustCompile(`^\s*(?:(?:[-*•✓✔#]|>>)\s+)?(.*\S)\s+x\s+(\S+)\s+ops/sec\s+\D*[\d.,]+%\s+\(\d+ runs? sampled\)`)
	// rate is the same in all locales. Only one below 100 has decimals.
	rate = regexp.MustCompile(`^(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d\d)?$`)
)

func match(src *source.File) source.Match {
	if !bytes.Contains(src.Text, []byte(" sampled)")) {
		if bytes.IndexByte(src.Text, '\n') < 0 && bytes.Contains(src.Head(), []byte(" x ")) {
			return source.SoFar
		}
		return source.No
	}
	for line := range bytes.Lines(src.Text) {
		if bytes.Contains(line, mark) && report.MatchString(plain(line)) {
			return source.Yes
		}
	}
	return source.No
}

// plain undoes the no-break spaces of a log that was copied from a web page.
func plain(line []byte) string { return strings.ReplaceAll(string(line), "\u00a0", " ") }

func read(src *source.File, out *builder.File) error {
	// One name in two suites is two benchmarks, and the log does not mark suites.
	names := naming.NameCounts{}
	for n, line := range text.Lines(src.Text) {
		if out.Line = n; !bytes.Contains(line, mark) {
			continue
		}
		if err := out.EndLine(add(plain(line), names, out)); err != nil {
			return err
		}
	}
	if out.Line = 0; out.Empty() && len(names) == 0 {
		return source.NoResults(src)
	}
	return nil
}

func add(line string, names naming.NameCounts, out *builder.File) error {
	m := report.FindStringSubmatch(line)
	if m == nil {
		out.Warnf("left out what looks like a result: %.80q", strings.TrimSpace(line))
		return nil
	}
	v, err := strconv.ParseFloat(strings.ReplaceAll(m[2], ",", ""), 64)
	if err != nil || !rate.MatchString(m[2]) {
		return fmt.Errorf("%.40q is not a number such as 1,234 or 12.34", m[2])
	}
	if name := names.Distinct("", m[1], out); v == 0 {
		out.Warnf("left out %.200s, whose rate is 0", name)
	} else {
		out.Run(result.Labels{}).Workload("", name).Add(phase.Total, out.Measure(string(result.ItemsPerSecond), unit.ItemsPerSecond), v)
	}
	return nil
}
