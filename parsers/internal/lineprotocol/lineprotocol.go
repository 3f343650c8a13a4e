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
	// spans holds, oldest first, the runs of labels with a commit or a run key.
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
	// Lines need not be in the order of time: a file may be sorted by name.
	var nearest *span
	for _, s := range slices.Backward(r.spans[labels]) {
		if nearest == nil || s.distance(t) < nearest.distance(t) {
			nearest = s
		}
		if t.IsZero() || !t.Before(s.first) {
			break
		}
	}
	if nearest == nil || labels.RunKey == "" && nearest.distance(t) > rerunPause {
		nearest = &span{r.out.Run(timed), t, t}
		spans := r.spans[labels]
		i, _ := slices.BinarySearchFunc(spans, t, func(s *span, t time.Time) int { return s.first.Compare(t) })
		r.spans[labels] = slices.Insert(spans, i, nearest)
	}
	nearest.extend(t)
	return nearest.run
}

// distance returns how far t lies outside s. Where a time is unknown it is 0.
func (s *span) distance(t time.Time) time.Duration {
	if t.IsZero() || s.first.IsZero() {
		return 0
	}
	return max(s.first.Sub(t), t.Sub(s.last), 0)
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
