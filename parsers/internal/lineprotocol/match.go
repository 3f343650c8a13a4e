package lineprotocol

import (
	"regexp"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/internal/unit"
)

// sampleLines is how many lines a file is judged by.
const sampleLines = 20

// longestSample is the longest line that is decoded to judge a file, which takes many times its size.
const longestSample = 256 << 10

// The grammar is so loose that "export PORT=80" is a point, so these rule out logs and scripts.
var (
	// logWord matches the start of a log line: a level, a time of day or a date, or key=value.
	logWord = regexp.MustCompile(`^(?:\[|\d+[-:/]\d|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL):?$|(?:time|ts|level|lvl|at|msg)=)`)
	// scriptWord matches a word that starts an assignment, or that cannot be a name.
	scriptWord = regexp.MustCompile(`^(?:export|set|SET|let|local|readonly|declare|var|const|ENV|ARG)$|=|:$`)
	// pointStart is a point that is cut off before its first value ends.
	pointStart = regexp.MustCompile(`^[^\[{<\pC ](?:\\.|[^\pC ])*(?: +(?:\\.|[^\pC =])*(?:=.*)?)?$`)
)

// match accepts a file with some bad lines too, so that read can report them.
func match(src *source.File) source.Match {
	var lines, plausible, convincing int
	var p point
	var cut []byte
	_, last := src.CompleteLines()
	for n, line := range text.Lines(src.Text) {
		if isComment(line) {
			continue
		}
		valid := len(line) <= longestSample && p.decode(line, n) == nil && len(p.numbers) > 0 && !logWord.MatchString(p.measurement)
		switch {
		case valid && p.looksLikeResult():
			convincing++
			plausible++
		case valid && !scriptWord.MatchString(p.measurement):
			plausible++
		case n == last:
			cut = line
			continue
		}
		if lines++; lines == sampleLines || lines == convincing {
			break
		}
	}
	if lines == 0 && (cut == nil || pointStart.Match(cut)) {
		return source.SoFar
	}
	return source.If(lines > 0 && (plausible == lines || 2*convincing >= lines))
}

// looksLikeResult reports whether p has tags, a timestamp or a unit, and not just a
// name and a number.
func (p *point) looksLikeResult() bool {
	return len(p.tags) > 0 || len(p.timestamp) >= len("1000000000") || slices.ContainsFunc(p.numbers, func(n number) bool {
		_, u := unit.Split(n.key)
		return u != unit.Unknown || isTime(n.key)
	})
}
