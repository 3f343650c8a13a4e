package gbench

import (
	"bytes"
	"fmt"
	"maps"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/text"
)

// A section is the output of one executable.
type section struct {
	text   []byte
	offset int // the number of lines above it
}

// sections cuts a log before each preamble and, until there has been one, before
// each header. What precedes the first cut is a section too, and has no header.
func sections(content []byte) []section {
	var all []section
	var from, fromLine, at int  // the start of this section, and of this line
	var lead, leadLine = -1, -1 // the start of the date and "Running" just above
	hasPreambles := false
	for n, line := range text.Lines(content) {
		switch s := cleanPreamble(line); {
		case runOn.Match(line):
			if lead < 0 {
				lead, leadLine = at, n-1
			}
			all = append(all, section{content[from:lead], fromLine})
			from, fromLine, lead, hasPreambles = lead, leadLine, -1, true
		case !hasPreambles && isHeaderLine(line):
			all = append(all, section{content[from:at], fromLine})
			from, fromLine, lead = at, n-1, -1
		case strings.HasPrefix(s, "20") && isDate(s), lead < 0 && strings.HasPrefix(s, "Running "):
			lead, leadLine = at, n-1
		case s != "" && !strings.HasPrefix(s, "Running "):
			lead = -1
		}
		at += len(line) + 1
	}
	return append(all, section{content[from:], fromLine})
}

// isHeaderLine first looks for the word that both headers have, which saves
// splitting each row twice.
func isHeaderLine(line []byte) bool {
	return bytes.Contains(bytes.ToLower(line), []byte("iteration")) && (hasConsoleHeader(line) || findTable(line) != nil)
}

func hasConsoleHeader(content []byte) bool {
	_, ok := findLogPrefix(content)
	return ok
}

// cutLabel reads a line such as "commit: abc".
func cutLabel(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ": ")
	return key, value, ok && (label.IsKey(key) || key == hostName)
}

// takeLabels adds the labels that s has below its rows. A script has printed them
// for the reports that follow.
func (c context) takeLabels(s section, rows []*row) {
	later := context{}
	for n, line := range text.Lines(s.text) {
		if len(rows) > 0 && s.offset+n <= rows[len(rows)-1].line {
			continue
		}
		if key, value, ok := cutLabel(cleanPreamble(line)); ok {
			maps.DeleteFunc(c, func(earlier, _ string) bool { return label.SameKey(earlier, key) })
			later[key] = value
		}
	}
	maps.Copy(c, later)
}

// trackLines returns the lines that give the next report the same tracks.
func (c context) trackLines() []byte {
	var set label.Set
	for key, value := range c {
		set.Add(key, value)
	}
	lines := set.TrackLines()
	if host := c[hostName]; host != "" {
		lines = fmt.Appendf(lines, "%s: %s\n", hostName, host)
	}
	return lines
}
