package gobench

import (
	"bufio"
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/text"
)

// maxLine is the length of a line at which benchfmt stops.
const maxLine = bufio.MaxScanTokenSize - 1

// strayNumbers matches a result that the benchmark's own output has separated from
// its name. It is on a line of its own, or follows other text with go test's tab.
var strayNumbers = regexp.MustCompile(`(?:^\s*\d+\s|\d+\t)\s*[-+]?[\d.]+ \S+/\S+(?:\s+\S+ \S+)*\s*$`)

// failure matches go test's own report of a failure, but not a benchmark's "FAILED to connect".
var failure = regexp.MustCompile(`^(?:--- )?FAIL\b`)

// logPrefix returns the text before both "goos:" and "goarch:". Tools such as Docker
// Compose put the same text before every line.
func logPrefix(text []byte) []byte {
	i := bytes.Index(text, []byte("goos: "))
	if i < 0 {
		return nil
	}
	left := text[bytes.LastIndexByte(text[:i], '\n')+1 : i]
	if !bytes.Contains(text, slices.Concat([]byte("\n"), left, []byte("goarch: "))) {
		return nil
	}
	return left
}

// A lineFilter keeps the lines of go test's output that benchfmt should see.
type lineFilter struct {
	out  *builder.File
	kept []keptLine
	// waiting is a name, read at waitingLine, whose numbers are still to come.
	waiting     []byte
	waitingLine int
	// waitingAt is the length of kept when the wait began.
	waitingAt int
	failed    bool
	// running is set from a package's heading, or a panic, until go test's verdict on it.
	running bool
}

// filterLines returns the results, keys and Unit lines of content, and rejoins the
// results that log output has split. It also reports whether go test said that it
// failed.
func filterLines(content []byte, out *builder.File) (kept []keptLine, failed bool) {
	// The second bound is for a log of mostly short lines.
	room := min(bytes.Count(content, []byte("\n"))+1, len(content)/len("BenchmarkA 1000000 1000 ns/op"))
	out.Memory.Take(32 * room)
	s := lineFilter{out: out, kept: make([]keptLine, 0, room)}
	left := logPrefix(content)
	for n, line := range text.Lines(content) {
		out.Line = n
		s.line(trimLog(bytes.TrimPrefix(line, left)))
	}
	s.stopWaiting()
	if out.Line, out.CutShort = 0, s.running; s.running {
		out.Warnf("go test has not finished its last package: it is still running, or was killed")
	}
	return s.kept, s.failed
}

// keep keeps a line, unless it is so long that benchfmt would stop at it and lose the rest.
func (s *lineFilter) keep(line []byte) {
	if len(line) >= maxLine {
		s.out.Warnf("left out a line of 64 KiB or more")
		return
	}
	if !bytes.HasPrefix(line, []byte(prefix)) {
		s.out.Memory.Take(300 + 3*len(line)) // It is a copy, and may be a new key.
	} else if len(s.kept) == cap(s.kept) {
		s.out.Memory.Take(16 * len(s.kept))
	}
	s.kept = append(s.kept, keptLine{s.out.Line, line})
}

func (s *lineFilter) line(line []byte) {
	name, rest := cutName(line)
	if startsWithNumbers(rest) {
		s.stopWaiting()
		s.keep(line)
		return
	}
	if bytes.HasPrefix(line, []byte("pkg: ")) || bytes.HasPrefix(line, []byte("panic: ")) {
		s.running = true
	} else if s.running && isVerdict(line) {
		s.running = false
	}
	switch {
	case name != nil && len(bytes.TrimLeft(rest, " ")) == 0:
		// go test -v announces a benchmark, and names it again with its result.
	case name != nil && (bytes.Contains(rest, []byte("\t")) || s.waiting == nil && len(name) > len(prefix)):
		s.stopWaiting()
		s.waiting, s.waitingLine, s.waitingAt = name, s.out.Line, len(s.kept)
		s.join(skipBlanks(rest))
	case bytes.HasPrefix(line, []byte("FAIL")) || bytes.HasPrefix(line, []byte("--- FAIL")):
		s.stopWaiting()
		s.failed = true
		s.out.Failed = s.out.Failed || failure.Match(line)
		if len(line) > len("FAIL") {
			s.out.Warnf("go test reports %.200q", line)
		}
	case s.waiting != nil && !bytes.HasPrefix(line, []byte("goos: ")) && !bytes.HasPrefix(line, []byte("pkg: ")):
		s.join(line)
	case bytes.HasPrefix(line, []byte("Unit ")) && bytes.Contains(line, []byte("=")):
		s.keep(line)
	default:
		s.stopWaiting()
		if !s.keepKey(line) && looksLikeResult(line) {
			s.out.Warnf("left out what looks like a result: %.80q", line)
		}
	}
}

func isVerdict(line []byte) bool {
	return bytes.HasPrefix(line, []byte("PASS")) || bytes.HasPrefix(line, []byte("FAIL")) || bytes.HasPrefix(line, []byte("ok "))
}

func looksLikeResult(line []byte) bool {
	return bytes.Contains(line, []byte(" ns/op")) && (bytes.Contains(line, []byte(prefix)) || strayNumbers.Match(line))
}

func (s *lineFilter) keepKey(line []byte) bool {
	key, value := cutKey(line)
	if key != nil {
		s.keep(fmt.Appendf(nil, "%s: %s", key, value))
	}
	return key != nil
}

// join keeps the waiting benchmark's result, if line ends in it. Any keys since its
// name were then its own output, and are dropped. If the result never comes, they
// apply to the next run.
func (s *lineFilter) join(line []byte) {
	numbers := strayNumbers.Find(line)
	if numbers == nil {
		s.keepKey(line)
		return
	}
	s.kept = s.kept[:s.waitingAt]
	s.keep(fmt.Appendf(nil, "%s %s", s.waiting, numbers))
	s.waiting = nil
}

func (s *lineFilter) stopWaiting() {
	if s.waiting == nil {
		return
	}
	line := s.out.Line
	s.out.Line = s.waitingLine
	s.out.Warnf("%.200s has no result that can be read", s.waiting)
	s.out.Line, s.waiting = line, nil
}
