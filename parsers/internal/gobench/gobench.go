// Package gobench reads the Go benchmark format, as go test -bench prints it. A
// result counts even if the benchmark's own output has split it over several lines.
package gobench

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

var (
	// Format is what go test -bench prints, with or without -json.
	Format = source.Format{Name: "gobench", Lines: true, Match: match, Holds: source.OneRow, Read: read}
	// Headed matches the usual case of Format by its first line, so that no other
	// format need be tried.
	Headed = source.Format{Name: Format.Name, Lines: true, Holds: source.OneRow, Read: read, Match: func(src *source.File) source.Match {
		return source.If(bytes.HasPrefix(src.Text, []byte("goos: ")))
	}}
)

type reader struct {
	out      *builder.File
	measures *measures
	// events holds the events of go test -json by line. runs is keyed by labels
	// without the run time, which comes from a run's first result.
	events map[int]event
	runs   map[result.Labels]*builder.Run

	// These are cached from the last result, since the next one mostly has the same.
	line     int
	config   []benchfmt.Config
	run      *builder.Run
	pkg      string
	platform string
	name     string
	workload *builder.Workload
}

func read(src *source.File, out *builder.File) error {
	r := reader{out: out, measures: newMeasures(out), runs: map[result.Labels]*builder.Run{}}
	printed := src.Text
	if hasEvents(printed) {
		var err error
		if printed, r.events, err = eventsToText(src, out); err != nil {
			return err
		}
	}
	lines, failed := filterLines(printed, out)
	in := benchfmt.NewReader(&keptReader{lines: lines}, src.Name)
	for in.Scan() {
		_, n := in.Result().Pos()
		line := lines[n-1]
		out.Line = line.number
		switch record := in.Result().(type) {
		case *benchfmt.Result:
			if err := out.EndLine(r.add(record)); err != nil {
				return err
			}
			if out.IsSkipped(line.number) {
				r.run = nil // The next result must not reuse what was looked up for this one.
			}
		case *benchfmt.SyntaxError:
			out.Warnf("left out %.200s: %s", line.text[:bytes.IndexAny(line.text, " \t")], record.Msg)
		}
	}
	out.Line = 0
	if err := in.Err(); err != nil {
		return err
	}
	r.measures.applyDirections(in.Units())
	out.Header = headerLines(lines, logPrefix(printed), out.CutShort)

	switch {
	case !out.Empty():
		return nil
	case failed:
		return errors.New("the file holds no results: go test failed")
	default:
		return source.NoResults(src)
	}
}

func (r *reader) add(res *benchfmt.Result) error {
	adjacent := r.out.Line == r.line+1
	r.line = r.out.Line
	if r.run == nil || !adjacent && !slices.EqualFunc(r.config, res.Config, sameConfig) {
		if err := r.configure(res); err != nil {
			return err
		}
	}
	// The events of two packages may alternate, and the key pkg is printed once.
	if r.events != nil {
		if pkg := r.events[r.line].Package; pkg != "" && pkg != r.pkg && pkg != noPackage {
			r.pkg, r.workload = pkg, nil
		}
	}
	if r.workload == nil || r.name[len(prefix):] != string(res.Name) {
		r.name = prefix + string(res.Name)
		r.workload = r.run.Workload(r.pkg, r.name)
	}
	for i := range res.Values {
		value, unit := asPrinted(&res.Values[i])
		r.workload.Add(phase.Total, r.measures.at(i, unit), value)
	}
	return nil
}

// asPrinted undoes benchfmt's rescaling of some units, which it omits at 0.
func asPrinted(v *benchfmt.Value) (value float64, unit string) {
	if v.OrigUnit != "" {
		return v.OrigValue, v.OrigUnit
	}
	return v.Value, v.Unit
}

func sameConfig(a, b benchfmt.Config) bool {
	return a.Key == b.Key && bytes.Equal(a.Value, b.Value)
}

func (r *reader) configure(res *benchfmt.Result) error {
	var set label.Set
	for _, c := range res.Config {
		set.Add(c.Key, string(c.Value))
	}
	labels, err := set.Labels()
	if err != nil {
		return err
	}
	get := func(key string) string { return strings.TrimSpace(res.GetConfig(key)) }
	labels.Machine = cmp.Or(labels.Machine, get("cpu"))

	if r.runs[labels] == nil {
		r.runs[labels] = r.out.Run(labels)
		if r.runs[labels].Labels.RunTime, err = label.Time(r.events[r.line].Time); err != nil {
			r.out.Warnf("left out the time: %v", err)
		}
	}
	run, platform := r.runs[labels], get("goos")+"/"+get("goarch")
	if run == r.run && platform != r.platform {
		r.out.Warnf("results for %s and %s are pooled: tell them apart with a machine: line", r.platform, platform)
	}
	r.config, r.run, r.pkg, r.platform, r.workload = res.Clone().Config, run, get("pkg"), platform, nil
	return nil
}
