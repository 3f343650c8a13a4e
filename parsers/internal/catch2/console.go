package catch2

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// duration captures a number and its unit.
	duration = `(-?(?:\d[\d.]*(?:e[-+]?\d+)?|nan|inf)) (ns|us|ms|s|m)`
	// totalsRule starts the line above the totals, which end a report.
	totalsRule = "===================="
)

var (
	header = regexp.MustCompile(`benchmark name +samples +iterations +(estimated|est run time|mean)`)
	// A benchmark has a row of counts, one of means and one of deviations, each after
	// a part of its name. Its own output follows the counts.
	countsRow = regexp.MustCompile(`^(?:(.*?) +)?(\d+) +\d+ +` + duration + `(?: .*)?$`)
	statsRow  = regexp.MustCompile(`^(?:(.*?) +)?` + duration + ` +` + duration + ` +` + duration + `$`)
	failedRow = regexp.MustCompile(`^(.*?) *Benchmark failed \((.*?)\)?$`)
)

func matchConsole(src *source.File) source.Match {
	switch {
	case header.Match(src.Text):
		return source.Yes
	case opensWith(src.Text, "Filters: ", "Randomness seeded to: ", strings.Repeat("~", 40)) && !bytes.Contains(src.Text, []byte(totalsRule)):
		return source.SoFar
	default:
		return source.No
	}
}

// A console follows the console report a line at a time.
type console struct {
	*report
	// above and below are the lines on each side of the last dashed rule.
	above, below []string
	path         []string

	// nameWidth is the width of the table's first column, and 0 outside a table.
	nameWidth int
	// analysed is false under --benchmark-no-analysis, where a benchmark has one row
	// that ends in its mean.
	analysed bool
	pending  benchmark
}

// A benchmark holds the rows of one benchmark that have been read so far.
type benchmark struct {
	name []string
	// interrupted is set once the benchmark's own output has followed its name.
	interrupted bool
	rows        int
	unit        unit.Unit
	summary     builder.Summary
}

func readConsole(src *source.File, out *builder.File) error {
	c := console{report: newReport(out)}
	finished := false
	// A last line that ends in "m" may be half of "ms", so it is not read as minutes.
	for n, raw := range text.Lines(bytes.TrimSuffix(src.Text, []byte(" m"))) {
		out.Line = n
		switch line := strings.TrimRight(string(raw), " \t"); {
		case isRule(line, "-"):
			c.above, c.below = c.below, nil
			c.abandon()
		case isRule(line, "."):
			c.path, c.nameWidth, finished = heading(c.above, len(line)), 0, false
		case isRule(line, "="):
			c.nameWidth, finished = 0, true
			c.abandon()
		default:
			c.below = append(c.below, line)
			c.readLine(line)
		}
		if err := out.EndLine(nil); err != nil {
			return err
		}
	}
	out.Line = 0
	if !finished && out.Empty() {
		return result.ErrIncomplete
	}
	out.CutShort = c.pending.rows > 0
	return nil
}

func isRule(line, char string) bool {
	return len(line) >= len(totalsRule) && strings.Trim(line, char) == ""
}

func (c *console) readLine(line string) {
	b := &c.pending
	if m := header.FindStringSubmatch(line); m != nil {
		c.abandon()
		c.analysed = m[1] != "mean"
		c.nameWidth = strings.Index(m[0], "samples")
		if !c.analysed {
			c.nameWidth -= len("     ") // The heading is aligned to the right.
		}
		return
	}
	if c.nameWidth <= 0 {
		return
	}
	if m := failedRow.FindStringSubmatch(line); m != nil {
		if b.rows == 0 {
			b.extend(m[1])
		}
		c.fail(c.path, unwrap(b.name), m[2])
		*b = benchmark{}
	} else if b.rows > 0 {
		c.readStats(line)
	} else if m := countsRow.FindStringSubmatch(line); m != nil {
		b.extend(m[1])
		if b.rows = 1; c.analysed {
			b.summary.N, _ = strconv.Atoi(m[2])
		} else {
			b.summary.Value, b.unit = parseDuration(m[3], m[4])
			c.finish()
		}
	} else {
		c.readName(line)
	}
}

func (c *console) readName(line string) {
	b := &c.pending
	switch runes := []rune(line); {
	case b.interrupted:
	case line == "" || line[0] == ' ':
		b.name = nil
	case len(runes) < c.nameWidth:
		b.extend(line)
	case strings.HasSuffix(string(runes[:c.nameWidth]), "  "):
		b.extend(string(runes[:c.nameWidth]))
		b.interrupted = true
	}
}

func (c *console) readStats(line string) {
	m := statsRow.FindStringSubmatch(line)
	if m == nil {
		return
	}
	b := &c.pending
	b.extend(m[1])
	v, u := parseDuration(m[2], m[3])
	if b.rows++; b.rows == 2 {
		b.summary.Value, b.unit = v, u
		return
	}
	b.summary.StdDev = u.ToBase(v) / b.unit.ToBase(1)
	c.finish()
}

func (b *benchmark) extend(part string) {
	if part = strings.TrimSpace(part); part != "" && !b.interrupted {
		b.name = append(b.name, part)
	}
}

func (c *console) finish() {
	if b := c.pending; len(b.name) > 0 {
		c.add(c.path, unwrap(b.name), b.unit, b.summary)
	} else {
		c.out.Warnf("left out a benchmark that has no name")
	}
	c.pending = benchmark{}
}

func (c *console) abandon() {
	if c.pending.rows > 0 {
		c.out.Warnf("%s was started but has no result", unwrap(c.pending.name))
	}
	c.pending = benchmark{}
}

// parseDuration takes what [duration] captured.
func parseDuration(number, symbol string) (float64, unit.Unit) {
	v, err := strconv.ParseFloat(number, 64)
	if err != nil {
		v = math.NaN()
	}
	u, _ := unit.Period(symbol)
	return v, u
}
