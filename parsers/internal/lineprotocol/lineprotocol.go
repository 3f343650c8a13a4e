// Package lineprotocol reads InfluxDB line protocol, benchtail's native format. It
// can express the samples of every other format. docs/formats.md gives the mapping
// of its tags and fields.
package lineprotocol

import (
	"fmt"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/history"
	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is line protocol with one point on each line.
var Format = source.Format{Name: "lineprotocol", Lines: true, Holds: source.OneRow, Match: match, Read: read}

type reader struct {
	out  *builder.File
	runs *history.Runs
	// origins holds the measurement of each track whose labels do not show it.
	origins map[track]string
}

type track struct {
	workload *builder.Workload
	phase    phase.Phase
	measure  string
}

func read(src *source.File, out *builder.File) error {
	r := reader{out: out, runs: history.New(out), origins: map[track]string{}}
	var p point
	for n, line := range text.Lines(src.Text) {
		if isComment(line) {
			continue
		}
		out.Line = n
		err := p.decode(line, n)
		if err == nil {
			err = r.add(&p)
		}
		if err := out.EndLine(err); err != nil {
			return err
		}
	}
	if out.Line = 0; out.Empty() {
		return fmt.Errorf("%w: it holds only comments so far", result.ErrIncomplete)
	}
	return nil
}

func (r *reader) add(p *point) error {
	e, err := newEntry(p)
	if err != nil {
		return err
	}
	for _, key := range e.ignored {
		r.out.Warnf("left out the field %q, which is neither a number nor a label", key)
	}
	w := r.runs.Of(e.labels, e.time).Workload(e.group, e.workload)
	for _, val := range e.values {
		if e.hidesMeasurement {
			t := track{w, e.phase, val.measure}
			if other, ok := r.origins[t]; !ok {
				r.out.Memory.Take(150 + len(p.measurement))
				r.origins[t] = p.measurement
				r.out.OnSkip(func() { delete(r.origins, t) })
			} else if other != p.measurement {
				return fmt.Errorf("measurements %q and %q both give %s of %s: tell them apart by a tag or by the field's name",
					other, p.measurement, val.measure, e.workload)
			}
		}
		w.Add(e.phase, r.out.Measure(val.measure, val.unit), val.number)
	}
	return nil
}
