package cargo

import (
	"regexp"
	"strings"
)

var (
	testStart   = regexp.MustCompile(`^(?:[^/#].*?\s)??\s*test\s+(\S.*?)\s+\.\.\.(?:\s+(.*))?$`)
	benchResult = regexp.MustCompile(`bench:\s*(\S+)\s+(\S+)/iter \(\+/- *\S+\)(?: = (\S+) (MB/s))?$`)
)

type libtestState struct {
	// pending is the benchmark whose own output has come before its result.
	pending string
	ignored []string
}

// libtestLine reads a line of libtest, or of Criterion's bencher output, and
// reports whether it was one.
func (r *reader) libtestLine(line string) bool {
	s := &r.libtest
	outcome, started := strings.TrimSpace(line), false
	if strings.Contains(line, "...") {
		if m := testStart.FindStringSubmatch(line); m != nil {
			s.pending, outcome, started = m[1], m[2], true
		}
	}
	name := s.pending
	switch {
	case name == "":
		return false
	case outcome == "ok":
	case outcome == "FAILED":
		r.out.WarnOfFailuref("%.200s failed", name)
	case outcome == "ignored" || strings.HasPrefix(outcome, "ignored, "):
		r.ignore(name)
	case strings.Contains(outcome, "bench:") && strings.Contains(outcome, "/iter"):
		r.benchOutcome(name, outcome)
	default:
		return started
	}
	s.pending = ""
	return true
}

func (r *reader) benchOutcome(name, outcome string) {
	m := benchResult.FindStringSubmatch(outcome)
	if m == nil {
		r.leaveOut(name, "its result is garbled")
		return
	}
	val, ok := cost(m[1], m[2])
	if !ok {
		r.leaveOut(name, m[1]+" is not a number such as 1,234.5")
		return
	}
	r.add(r.target, name, row{value: val})
	if val, ok := rate(m[3], m[4]); ok {
		r.add(r.target, name, row{value: val})
	}
}

func (r *reader) ignore(name string) {
	r.out.Memory.Take(64 + len(name))
	r.libtest.ignored = append(r.libtest.ignored, name)
}

// warnIgnored gives one warning for all, since cargo bench lists each unit test
// as ignored too.
func (r *reader) warnIgnored() {
	const named = 5
	switch names := r.libtest.ignored; {
	case len(names) > named:
		r.out.Warnf("ignored tests or benchmarks: %.500s and %d more", strings.Join(names[:named], ", "), len(names)-named)
	case len(names) > 0:
		r.out.Warnf("ignored tests or benchmarks: %.500s", strings.Join(names, ", "))
	}
}
