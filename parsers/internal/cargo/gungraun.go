package cargo

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

var (
	gungraunName = regexp.MustCompile(`^\s{0,8}[\pL\d_#]+(?:::[\pL\d_#]+)+(?: .*)?$`)
	// gungraunMetric has this run's value before the bar, and that of the run before after it.
	gungraunMetric = regexp.MustCompile(`^[|\s]*(\pL[\w +/-]*):\s*([\d.,]+|N/A)\s*\|\s*(?:[\d.,]+|N/A)\s+\(`)
	gungraunTool   = regexp.MustCompile(`^[|\s]*=+ ([A-Z-]+) =+$`)
	notWord        = regexp.MustCompile(`[^a-z\d]+`)
)

type gungraunState struct {
	name string
	// tool starts the measures of any Valgrind tool but Callgrind.
	tool string
	// inPart is set in the share of one thread or process, which a total follows.
	inPart bool
	// inComparison is set where the values are repeated beside those of another benchmark.
	inComparison bool
}

// gungraunLine reads a line of Gungraun or Iai-Callgrind, and reports whether it was a metric.
func (r *reader) gungraunLine(line string) bool {
	s := &r.gungraun
	switch bare := strings.TrimLeft(line, " \t|-"); {
	case strings.Contains(bare, "::") && gungraunName.MatchString(line):
		*s = gungraunState{name: bare}
	case strings.HasPrefix(bare, "Comparison with "):
		s.inComparison = true
	case strings.HasPrefix(bare, "## "):
		s.inPart = !strings.HasPrefix(bare, "## Total")
	case strings.HasPrefix(bare, "="):
		if m := gungraunTool.FindStringSubmatch(line); m != nil {
			s.tool, s.inPart = strings.TrimPrefix(strings.ToLower(m[1])+"_", "callgrind_"), false
		}
	case strings.Contains(bare, "|"):
		m := gungraunMetric.FindStringSubmatch(line)
		if m != nil && s.name == "" {
			r.leaveOut(m[1], "no name comes before it")
		} else if m != nil && !s.inPart && !s.inComparison && m[2] != "N/A" {
			r.gungraunValue(m[1], m[2])
		}
		return m != nil
	}
	return false
}

func (r *reader) gungraunValue(metric, number string) {
	s := &r.gungraun
	// Older versions call the last level of the cache L2.
	name := strings.Replace(notWord.ReplaceAllString(strings.ToLower(metric), "_"), "l2_", "ll_", 1)
	u := unit.Cost
	switch {
	case strings.HasSuffix(name, "bytes"):
		u = unit.Bytes
	case strings.HasSuffix(name, "_rate"):
		if u, _ = unit.Lookup("%"); strings.HasSuffix(name, "miss_rate") {
			u.Better = result.Lower
		}
	}
	if v, err := strconv.ParseFloat(number, 64); err == nil {
		target, _, _ := strings.Cut(s.name, "::")
		r.add(target, s.name, row{value: value{s.tool + name, u, v}})
	} else {
		r.leaveOut(metric+" of "+s.name, number+" is not a number such as 1234.5")
	}
}
