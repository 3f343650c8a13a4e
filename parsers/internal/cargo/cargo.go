// Package cargo reads what cargo bench prints.
//
// One log may hold the output of libtest, Criterion, divan and Gungraun, a bench
// target at a time. These formats therefore share one reader, and a log is named
// after the harness of its first result.
package cargo

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
)

// The harnesses that cargo bench runs.
var (
	Libtest   = format("libtest")
	Criterion = format("criterion")
	Divan     = format("divan")
	Gungraun  = format("gungraun")
)

func format(name string) source.Format {
	return source.Format{
		Name:     name,
		Lines:    true,
		Fallback: true, // CodSpeed's runner.log repeats what the benchmarks printed.
		Match:    func(src *source.File) source.Match { return match(src, name) },
		Holds:    source.OneRow,
		Read:     read,
	}
}

var (
	// running is cargo's line before each target, in its old and its new form.
	running      = regexp.MustCompile(`(?:^|\s)(?:Running|Executable) .*[/\\]([^/\\\s]+)-([0-9a-f]{16})(?:\.exe|\.wasm)?(?:[)` + "`" + ` ]|$)`)
	cargoFailure = regexp.MustCompile(`^error: (?:bench failed|could not compile|\d+ targets? failed)`)
)

// A reader takes a log line by line.
type reader struct {
	out  *builder.File
	rows rows
	// target is the bench target that is running, and build the hash of its binary.
	target, build string
	failure       string
	// cut is set at a last line with no line break, which may still be finished.
	cut bool

	libtest   libtestState
	criterion criterionState
	divan     divanState
	gungraun  gungraunState
}

func read(src *source.File, out *builder.File) error {
	r := reader{out: out}
	_, last := src.CompleteLines()
	for n, line := range records(src.Text) {
		out.Line, r.cut = n, n+strings.Count(line, "\n") == last
		if err := out.EndLine(r.line(line)); err != nil {
			return err
		}
	}
	if err := r.rows.addTo(out); err != nil {
		return err
	}
	out.Line = 0
	r.warnIgnored()

	switch {
	case !out.Empty():
		return nil
	case r.failure != "":
		return errors.New("the file holds no results: " + r.failure)
	default:
		return source.NoResults(src)
	}
}

func (r *reader) line(line string) error {
	if strings.Contains(line, "Running ") {
		if m := running.FindStringSubmatch(line); m != nil {
			r.target, r.build, r.out.Header = m[1], m[2], []byte(line+"\n")
			r.libtest.pending, r.criterion, r.divan, r.gungraun = "", criterionState{}, divanState{}, gungraunState{}
			return nil
		}
	}
	if cargoFailure.MatchString(line) && !r.cut {
		r.failure = fmt.Sprintf("cargo reports %.200q", line)
		r.out.WarnOfFailuref("%s", r.failure)
		return nil
	}
	if isEvent(line) {
		return r.event(line)
	}
	if r.gungraunLine(line) || r.libtestLine(line) || r.criterionLine(line) {
		return nil
	}
	return r.divanLine(line)
}

// leaveOut warns of a result that cannot be read, unless it is yet to be finished.
func (r *reader) leaveOut(name, why string) {
	if !r.cut {
		r.out.Warnf("left out %.200s: %s", name, why)
	}
}

// maxEventLines ends an event that is never closed, which would hold all of a log.
const maxEventLines = 100_000

// records yields the lines of a log, without trailing blanks. An event that jq
// has spread over several lines comes as one.
func records(log []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var event []string
		for n, raw := range text.Lines(log) {
			// A log that was copied from a web page has no-break spaces.
			line := strings.TrimRight(strings.ReplaceAll(string(raw), "\u00a0", " "), " \t")
			if len(event) == 1 && !isEvent(event[0]+line) || len(event) == maxEventLines {
				event = nil
			}
			switch {
			case event != nil:
				event = append(event, line)
				if strings.TrimSuffix(line, ",") != strings.TrimSuffix(event[0], "{")+"}" {
					continue
				}
				n, line, event = n-len(event)+1, strings.Join(event, "\n"), nil
			case strings.TrimSpace(line) == "{":
				event = []string{line}
				continue
			}
			if !yield(n, line) {
				return
			}
		}
	}
}
