package gobench

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
)

// An event is a line of go test -json. Its member Test is often wrong for benchmarks.
type event struct {
	Time    string
	Action  string
	Package string
	Output  string
}

// noPackage is the package of files that were named on the command line.
const noPackage = "command-line-arguments"

var eventLine = regexp.MustCompile(`^\s*\{.*"Action": ?"(?:start|run|output|build-output)"`)

// hasEvents reports whether content is from go test -json.
func hasEvents(content []byte) bool {
	i := bytes.Index(content, []byte(`"Action":`))
	if i < 0 {
		return false
	}
	line, _, _ := bytes.Cut(content[bytes.LastIndexByte(content[:i], '\n')+1:], []byte("\n"))
	return eventLine.Match(line)
}

// eventsToText returns the text that go test would have printed without -json, with
// each line at the number of the event that ended it, and those events by number.
// Other lines stay, so that a script can print keys among the events.
func eventsToText(src *source.File, out *builder.File) (printed []byte, events map[int]event, err error) {
	out.Memory.Take(2 * len(src.Text))
	events = map[int]event{}
	// A benchmark's name and its numbers are separate events.
	pending := map[string]string{}
	_, unterminated := src.CompleteLines()
	for n, line := range text.Lines(src.Text) {
		out.Line = n
		var e event
		if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
			printed = append(printed, line...)
		} else if err := json.Unmarshal(line, &e, jsontext.AllowInvalidUTF8(true)); err != nil {
			if n == unterminated {
				return nil, nil, fmt.Errorf("%.40q is not a whole event", line)
			}
			out.Warnf("left out %.40q, which is not an event of go test", line)
		} else if e.Action == "start" {
			delete(pending, e.Package) // An earlier run was killed.
		} else if whole, ended := strings.CutSuffix(pending[e.Package]+e.Output, "\n"); ended {
			// An event has one line at most, except for a compiler's message.
			printed = append(printed, strings.ReplaceAll(strings.TrimSuffix(whole, "\r"), "\n", " ")...)
			delete(pending, e.Package)
			e.Output = ""
			out.Memory.Take(150)
			events[n] = e
		} else if len(whole) < maxLine {
			pending[e.Package] = whole
		}
		printed = append(printed, '\n')
	}
	return printed, events, nil
}
