package cargo

import (
	"regexp"
	"strings"
)

var (
	// interval is a lower bound, an estimate and an upper bound, each with its unit.
	interval  = regexp.MustCompile(`^(.*?)\s*(time|thrpt):\s+\[\s*\S+\s+[^\s\d]\S*\s+(\S+)\s+([^\s\d+\-−]\S*)\s+\S+\s+[^\s\]]+\](.*)$`)
	analyzing = regexp.MustCompile(`Benchmarking (.+): Analyzing`)
	tooSlow   = regexp.MustCompile(`Unable to complete \d+ samples in \S+s\.`)
)

type criterionState struct {
	// announced is the name that Criterion printed on standard error, if the log has that.
	announced string
	// above is the last line with text. Criterion prints a long name on a line of its own.
	above string
	// measured is the benchmark that a throughput on the next line belongs to.
	measured string
}

func isEstimate(line string) bool {
	m := interval.FindStringSubmatch(line)
	return m != nil && m[2] == "time" && m[5] == "" && !strings.HasSuffix(m[3], "%")
}

// criterionLine reads a line of Criterion's report, and reports whether it was one.
func (r *reader) criterionLine(line string) bool {
	s := &r.criterion
	var m []string
	if strings.Contains(line, "time:") || strings.Contains(line, "thrpt:") {
		m = interval.FindStringSubmatch(line)
	}
	if m == nil {
		r.criterionProgress(line)
		return false
	}
	before, kind, number, unitName, after := strings.TrimSpace(m[1]), m[2], m[3], m[4], m[5]
	switch {
	case strings.HasSuffix(number, "%"): // a change since the last run
	case after != "":
		r.leaveOut("lines that look like Criterion's", "they go on after the closing bracket")
	case kind == "time":
		s.measured = s.name(before)
		s.announced, s.above = "", ""
		if val, ok := cost(number, unitName); !ok {
			r.leaveOut(s.measured, number+" is not a number such as 1234.5")
		} else if s.measured == "" {
			r.leaveOut("a time", "no name comes before it")
		} else {
			r.add(r.target, s.measured, row{value: val})
		}
	case s.measured != "":
		if val, ok := rate(number, unitName); ok {
			r.add(r.target, s.measured, row{value: val})
		} else {
			r.leaveOut("the throughput of "+s.measured, number+" "+unitName+" is not a known rate")
		}
	}
	return true
}

// name returns the benchmark's name, given the text before its time. It prefers the
// announced name, which has no log prefix or benchmark output in front of it.
func (s *criterionState) name(before string) string {
	switch {
	case s.announced != "" && (strings.HasSuffix(before, s.announced) || strings.HasSuffix(s.above, s.announced)):
		return s.announced
	case before != "":
		return before
	default:
		return s.above
	}
}

func (r *reader) criterionProgress(line string) {
	s := &r.criterion
	switch line = strings.TrimSpace(line); {
	case line == "":
	case strings.Contains(line, "Benchmarking "):
		// Standard error may be out of order with standard output, so these lines are
		// never taken as the name above.
		if m := analyzing.FindStringSubmatch(line); m != nil {
			s.announced = m[1]
		}
	case strings.Contains(line, "Unable to complete ") && tooSlow.MatchString(line):
		r.out.Warnf("Criterion could not take all samples of some benchmarks in the target time")
	case strings.Contains(line, "`bench` profile [unoptimized") || strings.Contains(line, "Finished bench [unoptimized"):
		r.out.Warnf("the benchmarks were built without optimisation")
	default:
		s.above, s.measured = line, ""
	}
}
