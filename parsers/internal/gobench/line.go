package gobench

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
)

const prefix = "Benchmark"

// statusLine is what go test prints before it gets to a benchmark's result.
var statusLine = regexp.MustCompile(`^(?:PASS$|FAIL\b|ok {2}|\? {3}|=== |\s*--- |go: |Unit |Benchmark\S*[ \d]*$|$)`)

func match(src *source.File) source.Match {
	if hasEvents(src.Text) {
		return source.Yes
	}
	if isTable(src.Text) {
		return source.No
	}
	for _, line := range text.Lines(src.Text) {
		line = trimLog(line)
		if bytes.HasPrefix(line, []byte("goos: ")) || bytes.HasPrefix(line, []byte("FAIL\t")) && bytes.HasSuffix(line, []byte(" failed]")) {
			return source.Yes
		}
		name, rest := cutName(line)
		// "Benchmark" alone is a valid name, but more often a table's heading.
		if startsWithNumbers(rest) || len(name) > len(prefix) && bytes.Contains(rest, []byte("\t")) {
			return source.Yes
		}
	}
	if len(logPrefix(src.Text)) > 0 {
		return source.Yes
	}
	if complete, _ := src.CompleteLines(); !complete.Empty() {
		src = complete
	}
	for _, line := range text.Lines(src.Text) {
		if key, _ := cutKey(line); key == nil && !statusLine.Match(line) {
			return source.No
		}
	}
	return source.SoFar
}

// tableHeader is a line of tab-separated headings.
var tableHeader = regexp.MustCompile(`^\pL[^\t]*(?:\t\pL[^\t]*)+$`)

// isTable reports whether content starts as a script's own table does, in which
// Go's names may well come before tabs.
func isTable(content []byte) bool {
	first, rest, _ := bytes.Cut(content, []byte("\n"))
	second, _, _ := bytes.Cut(rest, []byte("\n"))
	tabs := bytes.Count(first, []byte("\t"))
	return tabs > 0 && tabs == bytes.Count(second, []byte("\t")) && tableHeader.Match(first) && !statusLine.Match(first) &&
		!bytes.Contains(content, []byte("goos: "))
}

// resumed matches where go test's output continues after other output that had no line break.
var resumed = regexp.MustCompile(`Benchmark[^a-z\s]\S* *\t|goos: \w+$`)

// trimLog removes that other output from the start of line. It leaves alone what
// b.Log wrote, which is indented, and what someone commented out.
func trimLog(line []byte) []byte {
	if len(line) == 0 || bytes.HasPrefix(line, []byte(prefix)) || bytes.ContainsAny(line[:1], " \t#/") {
		return line
	}
	if !bytes.Contains(line, []byte(prefix)) && !bytes.Contains(line, []byte("goos: ")) {
		return line // A fast path: the pattern below cannot match.
	}
	if at := resumed.FindIndex(line); at != nil {
		return line[at[0]:]
	}
	return line
}

// cutName returns the benchmark's name that starts line, or nil. As in package
// testing, "Benchmarking" is none.
func cutName(line []byte) (name, rest []byte) {
	if !bytes.HasPrefix(line, []byte(prefix)) {
		return nil, nil
	}
	if r, _ := utf8.DecodeRune(line[len(prefix):]); unicode.IsLower(r) {
		return nil, nil
	}
	// Two searches for a byte are quicker than one for either.
	name = line
	if i := bytes.IndexByte(name, ' '); i >= 0 {
		name = name[:i]
	}
	if i := bytes.IndexByte(name, '\t'); i >= 0 {
		name = name[:i]
	}
	return name, line[len(name):]
}

// startsWithNumbers reports whether an iteration count and a value come next.
func startsWithNumbers(rest []byte) bool {
	rest = skipBlanks(rest)
	afterCount := skipDigits(rest)
	value := skipBlanks(afterCount)
	if len(afterCount) == len(rest) || len(value) == len(afterCount) || len(value) == 0 {
		return false
	}
	c := value[0]
	return isDigit(c) || c == '-' || c == '+' || c == '.' || bytes.HasPrefix(value, []byte("NaN"))
}

// cutKey splits a "key: value" line whose key means something here. The key is
// returned in lower case, the only one that benchfmt takes.
func cutKey(line []byte) (key, value []byte) {
	key, value, ok := bytes.Cut(line, []byte(":"))
	if !ok || len(value) > 0 && !isBlank(value[0]) {
		return nil, nil
	}
	switch key = bytes.ToLower(key); string(key) {
	case "goos", "goarch", "pkg", "cpu":
	default:
		if !label.IsKey(string(key)) {
			return nil, nil
		}
	}
	return key, value
}

func skipBlanks(b []byte) []byte {
	for i, c := range b {
		if !isBlank(c) {
			return b[i:]
		}
	}
	return nil
}

func skipDigits(b []byte) []byte {
	for i, c := range b {
		if !isDigit(c) {
			return b[i:]
		}
	}
	return nil
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
