// Package builder collects the values that a format reads into a [result.File]. It
// is the one place that enforces that type's guarantees: base units, finite values,
// clean and unique keys, and one unit and direction for each measure.
//
// A format declares each [Measure], finds its [Run] and [Workload], and adds values
// as the file gives them. These calls return no errors: the first error is kept, and
// returned by [File.Finish].
package builder

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/memory"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/unit"
	"github.com/benchtail/benchtail/parsers/result"
)

// These are the bytes that the builder holds for one of each, with its place in maps and lists.
const (
	runBytes      = 3000
	groupBytes    = 500
	workloadBytes = 140
	trackBytes    = 64
	sampleBytes   = 160
	measureBytes  = 200
	phaseBytes    = 200
)

// A File gathers the runs of one result file.
type File struct {
	// Line is the line being read, in formats that have lines. Warnings and errors get
	// this line number.
	Line int
	// These are copied to the [result.File]. Formats that grow a line at a time need
	// not set Unterminated.
	Root         string
	RepeatedBy   []string
	CutShort     bool
	Failed       bool
	Unterminated bool
	// Preamble and Header are decoded text. Unlike in [result.File], Header does not
	// include Preamble.
	Preamble, Header []byte
	// MaySkip, if set, lets reading go on after the errors that it accepts, which
	// are collected in Skipped. See [File.EndLine].
	MaySkip func(*result.Error) bool
	Skipped []*result.Error
	// Memory counts what the File holds. A format adds what it keeps for each line.
	Memory *memory.Meter
	// Inferred, if set, describes what the format has concluded from all lines together.
	// A part of a file can be read alone only if it leads to the same.
	Inferred func() string
	Warnings Warnings
	// Spans has the lines of each run that [File.Finish] has returned.
	Spans []Span

	runs     []*Run
	byLabels map[result.Labels]*Run
	measures map[string]*measure
	phases   map[phase.Phase]*cleanPhase
	total    *cleanPhase
	err      error
	undo     []func() // takes back what the current line has declared
}

// New returns an empty File.
func New() *File {
	total := &cleanPhase{phase.Total, phase.Total.Path}
	return &File{
		byLabels: map[result.Labels]*Run{},
		measures: map[string]*measure{},
		phases:   map[phase.Phase]*cleanPhase{phase.Total: total},
		total:    total,
	}
}

func (f *File) failf(format string, args ...any) {
	if f.err == nil {
		f.err = f.Locate(fmt.Errorf(format, args...))
	}
}

// Locate gives err the current line number, unless it has a position already. If
// there was an earlier error, it returns that one.
func (f *File) Locate(err error) error {
	if _, ok := errors.AsType[*result.Error](err); !ok {
		err = &result.Error{Line: f.Line, Err: err}
	}
	return cmp.Or(f.err, err)
}

// Empty reports whether no workload has been named so far.
func (f *File) Empty() bool {
	for _, r := range f.runs {
		if len(r.workloads) > 0 {
			return false
		}
	}
	return true
}

// A Measure is what was measured, and the unit that its values come in.
type Measure struct {
	*measure
	scale unit.Scale
}

type measure struct {
	name, written string
	base          result.Unit
	better        result.Direction
}

// Measure declares a measure. It may be declared again with another scale, or
// with a direction where it had none.
func (f *File) Measure(name string, u unit.Unit) Measure {
	cleaned := clean(name)
	m := f.measures[cleaned]
	if m == nil {
		f.Memory.Take(measureBytes + len(name))
		m = &measure{name: cleaned, written: name, base: u.Base}
		f.measures[m.name] = m
		f.OnSkip(func() { delete(f.measures, cleaned) })
	}
	if m.better == result.UnknownDirection && u.Better != result.UnknownDirection {
		m.better = u.Better
		f.OnSkip(func() { f.measures[cleaned].better = result.UnknownDirection })
	}
	switch {
	case name == "":
		f.failf("a measure has no name")
	case m.written != name:
		f.failCollision(m.written, name)
	case m.base != u.Base:
		f.failf("measure %q is in both %s and %s: give one another name", name, m.base, u.Base)
	case u.Better != result.UnknownDirection && u.Better != m.better:
		f.failf("measure %q is better both %s and %s: give one another name", name, m.better, u.Better)
	}
	return Measure{m, u.Scale}
}

// Same reports whether m and other are one measure, in whichever scales.
func (m Measure) Same(other Measure) bool { return m.measure == other.measure }

// SetBetter overrides the direction, for values added earlier too.
func (m Measure) SetBetter(d result.Direction) { m.better = d }

// A cleanPhase is a phase with clean names. Tracks share it, which keeps them small.
type cleanPhase struct {
	phase.Phase
	written string // the path before cleaning
}

func (f *File) cleanPhase(p phase.Phase) *cleanPhase {
	if p.Path == result.TotalPhase && p.Parent == "" {
		return f.total // A fast path for the usual case.
	}
	cleaned := phase.Phase{Path: clean(p.Path), Parent: clean(p.Parent)}
	at := f.phases[cleaned]
	if at == nil {
		f.Memory.Take(phaseBytes + 2*len(p.Path))
		at = &cleanPhase{cleaned, p.Path}
		f.phases[cleaned] = at
		f.OnSkip(func() { delete(f.phases, cleaned) })
	}
	if !cleaned.Descends() {
		f.failf("the phase %.80q has no name of its own, once blanks and control characters are removed", p.Path)
	} else if at.written != p.Path {
		f.failCollision(at.written, p.Path)
	}
	return at
}

// Run returns the run with these labels, and starts it if there is none.
func (f *File) Run(labels result.Labels) *Run {
	if r := f.byLabels[labels]; r != nil {
		return r
	}
	f.Memory.Take(runBytes)
	cleaned := cleanLabels(labels)
	r := f.byLabels[cleaned]
	if r == nil {
		r = &Run{Labels: cleaned, file: f, groups: map[string]*group{}}
		f.runs = append(f.runs, r)
	}
	f.byLabels[labels], f.byLabels[cleaned] = r, r
	return r
}

// Finish returns the runs that have samples, or the first error.
func (f *File) Finish(format string) (*result.File, error) {
	f.Line = 0
	file := &result.File{
		Format: format, Root: f.Root, RepeatedBy: f.RepeatedBy, Preamble: f.Preamble, Header: f.Header,
		CutShort: f.CutShort, Failed: f.Failed, Unterminated: f.Unterminated,
	}
	for _, r := range f.runs {
		if samples := r.samples(); len(samples) > 0 {
			file.Runs = append(file.Runs, result.Run{Labels: r.Labels, Samples: samples})
			f.Spans = append(f.Spans, r.span)
		}
	}
	if f.err != nil {
		return nil, f.err
	}
	if file.Warnings = f.Warnings.Texts(); len(file.Runs) == 0 {
		return nil, errors.New(strings.Join(append([]string{"the file holds no results"}, file.Warnings[:min(3, len(file.Warnings))]...), "; "))
	}
	return file, nil
}
