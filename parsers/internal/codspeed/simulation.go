package codspeed

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	callgrindMark = "# callgrind format"
	request       = "Trigger: Client Request: "
	metadata      = request + "Metadata: "
	termination   = "Trigger: Program termination"
)

// events has the measures of callgrind's columns. Any other keeps its name.
var events = map[string]struct {
	measure string
	unit    unit.Unit
}{
	"Ir":         {"instructions", unit.Cost},
	"Dr":         {"data_reads", unit.Cost},
	"Dw":         {"data_writes", unit.Cost},
	"I1mr":       {"l1_instruction_misses", unit.Cost},
	"D1mr":       {"l1_read_misses", unit.Cost},
	"D1mw":       {"l1_write_misses", unit.Cost},
	"ILmr":       {"ll_instruction_misses", unit.Cost},
	"DLmr":       {"ll_read_misses", unit.Cost},
	"DLmw":       {"ll_write_misses", unit.Cost},
	"sysCount":   {"syscalls", unit.Cost},
	"sysTime":    {"syscall_time", unit.Nanoseconds},
	"sysCpuTime": {"syscall_cpu_time", unit.Nanoseconds},
}

func isCallgrind(src *source.File) bool {
	return bytes.HasPrefix(bytes.TrimLeft(src.Text, " \n"), []byte(callgrindMark))
}

func hasEnded(src *source.File) bool { return bytes.Contains(src.Text, []byte(termination)) }

// matchSimulation does not match the profile of a process that ran no benchmark, so
// that it counts as a companion.
func matchSimulation(src *source.File) source.Match {
	idle := hasEnded(src) && bytes.Count(src.Text, []byte(request)) == bytes.Count(src.Text, []byte(metadata))
	return source.If(!idle || !processProfile.MatchString(path.Base(src.Name)))
}

// A part is one dump of the counters. With --separate-threads it has a section
// for each thread.
type part struct {
	number, uri string
	line        int
	columns     []string // of the section being read
	// names are the columns of all sections, in their order.
	names             []string
	totals            map[string]float64
	open              bool // whether the last section lacks its totals
	threaded, spawned bool
}

func readSimulation(src *source.File, out *builder.File) error {
	complete, _ := src.CompleteLines() // A total may be cut between two digits.
	var p part
	for n, line := range text.Lines(complete.Text) {
		// Nearly all lines are costs, or the names of functions and files.
		if len(line) == 0 || strings.IndexByte("pdet", line[0]) < 0 {
			continue
		}
		out.Line = n
		key, value, _ := strings.Cut(string(line), ":")
		if value = strings.TrimSpace(value); key == "part" && value != p.number {
			p.addTo(out)
			p = part{number: value, line: n}
		}
		if err := p.set(key, value); err != nil {
			return err
		}
	}
	out.CutShort = !hasEnded(src)
	p.open = p.open || p.threaded && out.CutShort // Another thread may follow.
	p.addTo(out)

	out.Line = 0
	switch {
	case !out.Empty():
		return nil
	case out.CutShort:
		return fmt.Errorf("%w: it holds no finished benchmark so far", result.ErrIncomplete)
	default:
		return errors.New("the callgrind profile has no part that CodSpeed named after a benchmark")
	}
}

func (p *part) set(key, value string) error {
	switch key {
	case "part":
		p.open, p.columns = true, nil
	case "thread":
		p.threaded = true
	case "desc":
		if uri, ok := strings.CutPrefix(value, request); ok && !strings.HasPrefix(value, metadata) {
			p.uri = uri
		}
		p.spawned = p.spawned || strings.HasPrefix(value, "Spawned pid:")
	case "events":
		p.columns = strings.Fields(value)
	case "totals":
		p.open = false
		return p.addTotals(strings.Fields(value))
	}
	return nil
}

func (p *part) addTotals(counts []string) error {
	if len(counts) > len(p.columns) {
		return fmt.Errorf("there are %d totals for %d events", len(counts), len(p.columns))
	}
	if p.totals == nil {
		p.totals = map[string]float64{}
	}
	// Trailing zeros are left off.
	counts = append(counts, slices.Repeat([]string{"0"}, len(p.columns)-len(counts))...)
	for i, name := range p.columns {
		count, err := strconv.ParseUint(counts[i], 10, 64)
		if err != nil {
			return fmt.Errorf("the total of %s, %.40q, is not a count", name, counts[i])
		}
		if _, ok := p.totals[name]; !ok {
			p.names = append(p.names, name)
		}
		p.totals[name] += float64(count)
	}
	return nil
}

func (p *part) addTo(out *builder.File) {
	out.Line = p.line
	if p.uri == "" {
		// Stock Valgrind dumps only the thread that requests the dump, and the others at the end.
		if p.threaded && p.totals["Ir"] > 0 {
			out.Warnf("some threads' counts belong to no benchmark, and were left out")
		}
		return
	}
	if p.open {
		out.Warnf("%.200s is unfinished", p.uri)
		return
	}
	if instructions, ok := p.totals["Ir"]; ok && instructions == 0 {
		out.Warnf("left out %.200s: no instruction was counted", p.uri)
		return
	}
	if p.spawned {
		out.Warnf("the counts of %.200s leave out the processes that it started", p.uri)
	}
	w := workload(out, p.uri)
	for _, name := range p.names {
		e, ok := events[name]
		if !ok {
			e.measure, e.unit = name, unit.Unknown
		}
		w.Add(phase.Total, out.Measure(e.measure, e.unit), p.totals[name])
	}
}
