package gbench

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

// TextFormat is what the console and CSV reporters write.
var TextFormat = source.Format{Name: Format.Name, Lines: true, Holds: source.AllRows, Match: matchText, Read: readText}

// runOn is the one line that every version's preamble has.
var runOn = regexp.MustCompile(`^"?Run on \((\d+) X [\d.]+ MHz CPU`)

func matchText(src *source.File) source.Match {
	if hasConsoleHeader(src.Text) || findTable(src.Text) != nil {
		return source.Yes
	}
	// Before the header come the preamble, if it was kept, and a rule.
	complete, _ := src.CompleteLines()
	for _, line := range text.Lines(complete.Text) {
		if runOn.Match(line) {
			return source.SoFar
		}
		if s := string(line); !isDate(s) && !strings.HasPrefix(s, "Running ") && !strings.HasPrefix(s, "-----") {
			return source.No
		}
	}
	if complete.Empty() {
		return source.No
	}
	return source.SoFar
}

func isDate(s string) bool {
	t, err := label.Time(s)
	return err == nil && !t.IsZero()
}

// cleanPreamble undoes what a spreadsheet adds to a line above a table.
func cleanPreamble(line []byte) string { return string(bytes.Trim(line, "\",;\t ")) }

func readText(src *source.File, out *builder.File) error {
	// The labels that a script has printed so far, above and between its executables.
	common := context{}
	var failure string
	all := sections(trimLogPrefix(src.Text))
	for i, s := range all {
		r := report{Context: maps.Clone(common)}
		read := r.readConsole
		if findTable(s.text) != nil {
			read = r.readCSV
		}
		out.Header = nil // Only the last section's table can be appended to.
		if err := read(s, out); err != nil {
			return err
		}
		if i == 0 {
			common = maps.Clone(r.Context)
		}
		common.takeLabels(s, r.Rows)
		if out.Line = 0; len(r.Rows) == 0 {
			continue
		}
		if last := r.Rows[len(r.Rows)-1]; last.failure != "" {
			failure = "; " + last.describeFailure()
		}
		if i == len(all)-1 {
			r.dropTrailingMean(out)
		}
		if err := r.addTo(out); err != nil {
			return err
		}
	}
	if out.Empty() {
		return fmt.Errorf("%w: it holds no benchmark result so far%s", result.ErrIncomplete, failure)
	}
	out.Preamble = common.trackLines()
	return nil
}

// A preamble reads the lines above a table into the context that JSON would have.
type preamble struct {
	context context
	running string
}

var loadAverage = regexp.MustCompile(`^Load Average: (\d+)[.,](\d+)`)

// isPerRun reports whether a line of a preamble applies to one run only.
func isPerRun(line []byte) bool {
	s := cleanPreamble(line)
	key, _, _ := strings.Cut(s, ": ")
	return isDate(s) || loadAverage.MatchString(s) || label.IsPerRun(key)
}

func (p *preamble) read(line []byte) {
	s := cleanPreamble(line)
	if m := runOn.FindStringSubmatch(s); m != nil {
		// Only this line shows that the "Running" above came from Google Benchmark.
		p.context[executable] = p.running
		p.context[numCPUs] = m[1]
	} else if m := loadAverage.FindStringSubmatch(s); m != nil {
		p.context[loadAvg] = m[1] + "." + m[2]
	} else if name, ok := strings.CutPrefix(s, "Running "); ok {
		p.running = name
	} else if key, value, ok := cutLabel(s); ok {
		p.context[key] = value
	}
	switch {
	case isDate(s):
		p.context[date] = s
	case strings.HasPrefix(s, "***WARNING*** CPU scaling"):
		p.context[cpuScaling] = "true"
	case strings.HasPrefix(s, "***WARNING*** ASLR"):
		p.context[aslr] = "true"
	case strings.HasPrefix(s, "***WARNING*** Library was built as DEBUG"):
		p.context[buildType] = "debug"
	}
}
