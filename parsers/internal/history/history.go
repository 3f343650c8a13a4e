// Package history groups lines into runs, in files that a script appends to for
// months and where each line has its own labels and time.
//
// Lines with a run key always make one run. Lines with only a commit do until a
// pause of over an hour. Other lines must have the same time.
package history

import (
	"slices"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/result"
)

// rerunPause is the gap in time after which a commit's next line starts a rerun.
const rerunPause = time.Hour

// Runs are those of one file.
type Runs struct {
	out *builder.File
	// spans holds, oldest first, the runs of labels with a commit or a run key.
	spans map[result.Labels][]*span
}

// New returns Runs that start their runs in out.
func New(out *builder.File) *Runs {
	return &Runs{out: out, spans: map[result.Labels][]*span{}}
}

// A span is a run, and the times that its lines cover.
type span struct {
	run         *builder.Run
	first, last time.Time
}

// Of returns the run of a line with these labels. The time may be zero.
func (r *Runs) Of(labels result.Labels, t time.Time) *builder.Run {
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
