// Package catch2 reads the benchmarks in Catch2's console and XML reports. A report
// that is cut short gives its complete benchmarks.
package catch2

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

const formatName = "catch2"

// The formats of Catch2's reporters, in versions 2 and 3.
var (
	Console = source.Format{Name: formatName, Lines: true, Holds: source.AllRows, Match: matchConsole, Read: readConsole}
	XML     = source.Format{Name: formatName, Holds: source.AllRows, Match: matchXML, Read: readXML}
	// JSON is recognised only to say what to use instead.
	JSON = source.Format{
		Name:  formatName,
		Match: func(src *source.File) source.Match { return source.If(src.JSON().IsObject("metadata", "test-run")) },
		Read: func(*source.File, *builder.File) error {
			return errors.New("the JSON reporter of Catch2 leaves benchmarks out: run with --reporter xml")
		},
	}
)

// opensWith reports whether text starts with one of the openings, or is the start of one.
func opensWith(text []byte, openings ...string) bool {
	text = bytes.TrimSpace(text)
	return slices.ContainsFunc(openings, func(opening string) bool {
		n := min(len(text), len(opening))
		return string(text[:n]) == opening[:n]
	})
}

type report struct {
	out        *builder.File
	nameCounts naming.NameCounts
}

func newReport(out *builder.File) *report { return &report{out: out, nameCounts: naming.NameCounts{}} }

// workload numbers the benchmarks that a generator or a loop gives one name.
// The path is the test case and its sections.
func (r *report) workload(path []string, name string) (group, workload string) {
	group = strings.Join(path, "/")
	return group, r.nameCounts.Distinct(group, name, r.out)
}

func (r *report) add(path []string, name string, u unit.Unit, s builder.Summary) {
	r.out.Run(result.Labels{}).Workload(r.workload(path, name)).Set(phase.Total, r.out.Measure(result.Time, u), s)
}

func (r *report) fail(path []string, name, message string) {
	group, name := r.workload(path, name)
	r.out.WarnOfFailuref("%s of %s failed: %.200q", name, group, message)
}
