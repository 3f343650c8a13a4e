package gbench

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/internal/unit"
)

const (
	timePattern = `\s+(\d[\d.]*(?:e[-+]\d+)?|-?nan|inf)\s+(ns|us|ms|s|%)`
	// amountPattern is a number and its prefix. A rate ends in "/s", and its inverse in "s".
	amountPattern = `(-?(?:\d[\d.]*(?:e[-+]\d+)?|nan(?:\(ind\))?|inf))([kKMGTPEZY]i?|[munpfazy]|)(?:/s|s|%)?`
)

var (
	consoleHeader = regexp.MustCompile(`^(.*?)Benchmark\s+Time\s+CPU\s+Iterations(.*)`)
	consoleRow    = regexp.MustCompile(`^(\S.*?)` + timePattern + timePattern + `\s+(\d+)(\s.*|$)`)
	failedRow     = regexp.MustCompile(`^(\S.*?)\s+(ERROR OCCURRED|SKIPPED): '(.*?)'?\s*$`)
	// garbledRow is what is left of a row that cannot be read.
	garbledRow = regexp.MustCompile(`\d\s+[num]?s\s+[\d.,]+\s+[num]?s\s+\d`)

	namedCounter = regexp.MustCompile(`^\s+([^=]+)=` + amountPattern + `(\s|$)`)
	bareCounter  = regexp.MustCompile(`^\s+` + amountPattern + `(\s|$)`)
	// oldRate matches a rate as printed before version 1.5, which made rates counters.
	oldRate = regexp.MustCompile(`^\s+` + amountPattern + `(B| items)/s(\s|$)`)
)

// findLogPrefix reports whether content has a console header, and returns the text
// before it on its line. CTest and Docker Compose put such text before every line.
func findLogPrefix(content []byte) (logPrefix []byte, ok bool) {
	for rest := content; ; {
		i := bytes.Index(rest, []byte("Iterations"))
		if i < 0 {
			return nil, false
		}
		var line []byte
		line, rest, _ = bytes.Cut(rest[bytes.LastIndexByte(rest[:i], '\n')+1:], []byte("\n"))
		if m := consoleHeader.FindSubmatch(line); m != nil {
			return m[1], true
		}
	}
}

// trimLogPrefix removes the log prefix from each line. Its numbers may vary, as CTest's do.
func trimLogPrefix(content []byte) []byte {
	logPrefix, _ := findLogPrefix(content)
	if len(logPrefix) == 0 {
		return content
	}
	pattern := regexp.MustCompile(`\d+`).ReplaceAllLiteralString(regexp.QuoteMeta(string(logPrefix)), `\d+`)
	each, err := regexp.Compile(`(?m)^` + pattern)
	if err != nil {
		return content // The prefix is not valid UTF-8.
	}
	return each.ReplaceAllLiteral(content, nil)
}

func (r *report) readConsole(s section, out *builder.File) error {
	above := preamble{context: r.Context}
	var columns []string
	for n, line := range text.Lines(s.text) {
		out.Line = s.offset + n
		if m := consoleHeader.FindSubmatch(line); m != nil {
			columns = strings.Fields(string(m[2]))
		} else if m := consoleRow.FindStringSubmatch(string(line)); m != nil {
			r.Rows = append(r.Rows, newConsoleRow(m, columns, out))
		} else if m := failedRow.FindStringSubmatch(string(line)); m != nil {
			row := &row{name: m[1], line: out.Line, failure: failed, message: m[3]}
			if m[2] == "SKIPPED" {
				row.failure = skipped
			}
			r.Rows = append(r.Rows, row)
		} else if garbledRow.Match(line) {
			out.Warnf("left out what looks like a result: %.80q", line)
		} else if len(r.Rows) == 0 {
			above.read(line)
		}
	}
	return nil
}

// newConsoleRow takes a match of consoleRow, and what the header has after "Iterations".
func newConsoleRow(m, columns []string, out *builder.File) *row {
	r := &row{name: m[1], line: out.Line, rounded: true}
	r.iterations, _ = strconv.Atoi(m[6]) // 0 is unknown.
	if m[3] == "%" {
		r.ignored = true
		return r
	}
	r.timeUnit, _ = unit.Lookup(m[3])
	r.values = []value{{realTime, amount(m[2], "", 0)}, {cpuTime, amount(m[4], "", 0)}}

	rest := m[7]
	if announced := len(columns) > 0 && columns[0] == "UserCounters..."; announced || len(columns) == 0 {
		rest = r.readNamedCounters(rest, announced)
	} else {
		rest = r.readTabularCounters(rest, columns, out)
	}
	for m := oldRate.FindStringSubmatch(rest); m != nil; m = oldRate.FindStringSubmatch(rest) {
		rest = after(rest, m)
		key := itemsPerSecond
		if m[3] == "B" {
			key = bytesPerSecond
		}
		r.values = append(r.values, value{key, amount(m[1], m[2], 1024)})
	}
	return r
}

// readNamedCounters reads "key=value" as far as the row's label, which is free
// text. Counters are sorted, and seldom have spaces unless the first row has some.
func (r *row) readNamedCounters(rest string, spaces bool) string {
	for last := ""; ; {
		m := namedCounter.FindStringSubmatch(rest)
		if m == nil || m[1] <= last || !spaces && strings.Contains(m[1], " ") {
			return rest
		}
		r.values = append(r.values, counter(m[1], m[2], m[3]))
		last, rest = m[1], after(rest, m)
	}
}

func (r *row) readTabularCounters(rest string, columns []string, out *builder.File) string {
	times := len(r.values)
	for _, key := range columns {
		m := bareCounter.FindStringSubmatch(rest)
		if m == nil {
			out.Warnf("left out the counters of %s, which do not line up with the header", r.name)
			r.values = r.values[:times]
			return ""
		}
		r.values, rest = append(r.values, counter(key, m[1], m[2])), after(rest, m)
	}
	return rest
}

// after returns what follows a match at the start of s, with the space that ended it.
func after(s string, m []string) string { return s[len(m[0])-len(m[len(m)-1]):] }

func counter(key, number, prefix string) value {
	// Older versions write "G" for both bases, and bytes have always been binary.
	if key == bytesPerSecond || strings.HasSuffix(prefix, "i") {
		return value{key, amount(number, prefix, 1024)}
	}
	return value{key, amount(number, prefix, 1000)}
}

// amount returns a number times its prefix, or NaN. Small prefixes are decimal.
func amount(number, prefix string, base float64) float64 {
	v, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return math.NaN()
	}
	if prefix == "" {
		return v
	}
	if i := strings.Index("munpfazy", prefix); i >= 0 {
		return v / math.Pow(1000, float64(i+1))
	}
	return v * math.Pow(base, float64(strings.Index("KMGTPEZY", strings.ToUpper(prefix[:1]))+1))
}
