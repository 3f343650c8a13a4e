package jmh

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/naming"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

const banner = "# JMH version: "

var (
	// tableHeader gives what a build tool puts before each line, and the parameters.
	tableHeader = regexp.MustCompile(`^(.*?)Benchmark((?:\s+\(\S+\))*)\s+Mode\s+(?:Cnt|Samples)\s+Score\s+(?:Score e|E)rror\s+Units\s*$`)
	tableRow    = regexp.MustCompile(`^\s*(\S+\.\S+)(.*)\s(thrpt|avgt|sample|ss)\s+(.*\S)\s+(\S+)\s*$`)
	// scoreCells are the count, the score and its error. Encodings garble the ± in many ways.
	scoreCells = regexp.MustCompile(`^(?:\d+\s+)?(?:(-?\d+[.,]\d+|NaN)(?:\s*[^\d\s]*\s+(?:\d+[.,]\d+|NaN))?|[^\d\s]+ (0|10\S+))$`)
	announced  = regexp.MustCompile(`# (Benchmark|Threads|VM version): (.*\S)`)
	columnGap  = regexp.MustCompile(`\s{2,}|\t`)
)

func matchConsole(src *source.File) source.Match {
	if bytes.Contains(src.Head(), []byte(banner)) {
		return source.Yes
	}
	if bytes.Contains(src.Text, []byte("Units")) {
		for line := range bytes.Lines(src.Text) {
			if bytes.Contains(line, []byte("Units")) && tableHeader.Match(line) {
				return source.Yes
			}
		}
	}
	if bytes.HasPrefix([]byte(banner), src.Text) {
		return source.SoFar
	}
	return source.No
}

// A console is what the lines above a row have said. The table shortens packages
// and has no threads, so those come from the heading of each benchmark's log.
type console struct {
	out     *builder.File
	current benchmark
	// byMethod holds the benchmarks that have been announced, the latest last.
	byMethod map[string][]benchmark
	inTable  bool
	prefix   string
	params   []string
}

func readConsole(src *source.File, out *builder.File) error {
	c := console{out: out, byMethod: map[string][]benchmark{}}
	for n, line := range text.Lines(src.Text) {
		out.Line = n
		if err := out.EndLine(c.line(strings.ReplaceAll(string(line), "\u00a0", " "))); err != nil {
			return err
		}
	}
	if out.Line = 0; out.Empty() && (!c.inTable || len(out.Warnings.First) == 0) {
		return source.NoResults(src)
	}
	return nil
}

func (c *console) line(line string) error {
	if m := announced.FindStringSubmatch(line); m != nil {
		c.announce(m[1], m[2])
	} else if m := tableHeader.FindStringSubmatch(line); m != nil {
		c.inTable, c.prefix, c.params = true, strings.TrimSpace(m[1]), strings.Fields(m[2])
	} else {
		if strings.Contains(line, "<failure>") || strings.Contains(line, "<forked VM failed") {
			c.out.WarnOfFailuref("%s failed", cmp.Or(c.current.name, "a benchmark"))
		}
		return c.row(strings.TrimPrefix(strings.TrimSpace(line), c.prefix))
	}
	c.out.Header = append(c.out.Header, line+"\n"...)
	return nil
}

func (c *console) announce(key, value string) {
	switch c.inTable = false; key {
	case "Threads":
		c.current.threads, _ = strconv.Atoi(strings.Fields(value)[0]) // What is no number counts as one thread.
	case "VM version":
		parts := append(strings.Split(value, ", "), "")
		if strings.HasPrefix(parts[1], "VM ") { // Before 1.21 it has the VM's version, and no name.
			parts[1] = ""
		}
		r := record{JDKVersion: strings.TrimPrefix(parts[0], "JDK "), VMName: parts[1]}
		c.current.labels = result.Labels{Toolchain: r.toolchain()}
	default:
		c.current.name = value
		others := slices.DeleteFunc(c.byMethod[method(value)], func(b benchmark) bool { return b.name == value })
		c.byMethod[method(value)] = append(others, c.current)
	}
}

func (c *console) row(line string) error {
	m := tableRow.FindStringSubmatch(line)
	if !c.inTable || m == nil {
		return nil
	}
	name, secondary, _ := strings.Cut(m[1], ":")
	values, score := strings.Fields(m[2]), scoreCells.FindStringSubmatch(m[4])
	if len(values) != len(c.params) { // A value has a space in it.
		values = columnGap.Split(strings.TrimSpace(m[2]), -1)
	}
	switch {
	case score == nil || len(values) != len(c.params) || slices.Contains(values, ""):
		return fmt.Errorf("the row of %.200s does not fit the table's columns: use -rf json", m[1])
	case strings.HasPrefix(score[2], "10"):
		c.out.Warnf("left out %.200s, which is too small for the table to show: use -rf json, or a finer unit (-tu)", m[1])
		return nil
	}
	params := map[string]string{}
	for i, key := range c.params {
		if values[i] != "N/A" {
			params[strings.Trim(key, "()")] = values[i]
		}
	}
	b := c.lookUp(name)
	b.mode, b.params = m[3], naming.Params(params)
	v, _ := strconv.ParseFloat(strings.Replace(score[1]+score[2], ",", ".", 1), 64) // JMH groups no digits.
	return b.add(secondary, m[5], v, c.out)
}

// lookUp returns the benchmark that the table calls short. JMH drops the packages
// that all benchmarks share, or cuts them to one letter.
func (c *console) lookUp(short string) benchmark {
	parts := strings.Split(short, ".")
	for _, b := range slices.Backward(c.byMethod[method(short)]) {
		full := strings.Split(b.name, ".")
		if len(full) >= len(parts) && slices.EqualFunc(full[len(full)-len(parts):], parts, func(whole, part string) bool {
			return whole == part || len(part) == 1 && strings.HasPrefix(whole, part)
		}) {
			return b
		}
	}
	return benchmark{labels: c.current.labels, name: short}
}
