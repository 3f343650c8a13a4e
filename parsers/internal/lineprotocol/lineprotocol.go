// Package lineprotocol reads InfluxDB line protocol, benchtail's native format.
// docs/formats.md gives the mapping of its tags and fields.
package lineprotocol

import (
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/tally"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is line protocol with one point on each line.
var Format = source.Format{Name: "lineprotocol", Lines: true, Match: match, Read: read}

// rerunPause is the silence after which a commit's next line starts a rerun.
const rerunPause = time.Hour

type reader struct {
	out *tally.File
	// spans holds the runs of each set of labels that has a commit or a run key.
	spans map[result.Labels][]*span
	// origins holds the measurement of each track whose labels do not show it.
	origins map[track]string
}

// A span is a run, and the times that its lines cover.
type span struct {
	run         *tally.Run
	first, last time.Time
}

type track struct {
	workload *tally.Workload
	phase    phase.Phase
	measure  string
}

func read(src *source.File, out *tally.File) error {
	r := reader{out: out, spans: map[result.Labels][]*span{}, origins: map[track]string{}}
	var p point
	for n, line := range text.Lines(src.Text) {
		if isComment(line) {
			continue
		}
		out.Line = n
		if err := p.decode(line, n); err != nil {
			return err
		}
		if err := r.add(&p); err != nil {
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
	w := r.run(e.labels, e.time).Workload(e.group, e.workload)
	for _, f := range e.figures {
		if e.hidesMeasurement {
			t := track{w, e.phase, f.measure}
			if other, ok := r.origins[t]; ok && other != p.measurement {
				return fmt.Errorf("measurements %q and %q both give %s of %s: tell them apart by a tag or by the field's name",
					other, p.measurement, f.measure, e.workload)
			}
			r.origins[t] = p.measurement
		}
		w.Add(e.phase, r.out.Measure(f.measure, f.unit), f.value)
	}
	return nil
}

// run returns the run of a line with these labels. The time may be zero.
func (r *reader) run(labels result.Labels, t time.Time) *tally.Run {
	timed := labels
	timed.RunTime = t
	if labels.Commit == "" && labels.RunKey == "" {
		return r.out.Run(timed)
	}
	for _, s := range slices.Backward(r.spans[labels]) {
		if labels.RunKey != "" || s.near(t) {
			s.extend(t)
			return s.run
		}
	}
	s := &span{r.out.Run(timed), t, t}
	r.spans[labels] = append(r.spans[labels], s)
	return s.run
}

func (s *span) near(t time.Time) bool {
	return t.IsZero() || s.first.IsZero() || s.first.Sub(t) <= rerunPause && t.Sub(s.last) <= rerunPause
}

func (s *span) extend(t time.Time) {
	switch {
	case t.IsZero():
	case s.first.IsZero():
		s.first, s.last, s.run.Labels.RunTime = t, t, t
	case t.Before(s.first):
		s.first = t
	case t.After(s.last):
		s.last = t
	}
}
