package tally

import (
	"math"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Run gathers the workloads that share a set of labels.
type Run struct {
	Labels result.Labels

	file      *File
	workloads []*Workload
	byName    map[workloadName]*Workload
}

type workloadName struct{ group, name string }

// A Workload gathers the figures of one benchmark in one run.
type Workload struct {
	workloadName
	written workloadName
	file    *File
	tracks  []track
	// index is kept only for many tracks. A few are quicker to search.
	index map[trackKey]int
}

const (
	fewTracks = 8
	// usualRepetitions is the room made for a track that has more than one.
	usualRepetitions = 10
)

type trackKey struct {
	measure *measure
	phase   phase.Phase
}

type track struct {
	trackKey
	written     string // the phase's path before cleaning
	repetitions []float64
	summary     *Summary // in base units, if the harness gave one
}

// Workload returns the run's workload of that name, and starts it if there is
// none. The group may be empty.
func (r *Run) Workload(group, name string) *Workload {
	written, key := workloadName{group, name}, workloadName{clean(group), clean(name)}
	w := r.byName[key]
	if w == nil {
		w = &Workload{workloadName: key, written: written, file: r.file}
		r.byName[key] = w
		r.workloads = append(r.workloads, w)
	}
	switch {
	case nameless(key.name):
		r.file.failf("a benchmark has no name")
	case w.written.group != group:
		r.file.collide(w.written.group, group)
	case w.written.name != name:
		r.file.collide(w.written.name, name)
	}
	return w
}

// Add adds one repetition, in the measure's unit.
func (w *Workload) Add(p phase.Phase, m Measure, value float64) {
	if value = m.unit.ToBase(value); !finite(value) {
		w.warnNotFinite(p, m)
		return
	}
	t := w.track(p, m)
	if t.summary != nil {
		w.failTwice(t)
	}
	if len(t.repetitions) == 1 {
		t.repetitions = slices.Grow(t.repetitions, usualRepetitions-1)
	}
	t.repetitions = append(t.repetitions, value)
}

// A Summary is what a harness says of repetitions that it has pooled itself.
type Summary struct {
	// Value is the median, or else the harness's central figure.
	Value float64
	// StdDev is of N repetitions. It is ignored if N is below 2.
	StdDev float64
	N      int
	// Repetitions are optional. Where given, the spread is taken from them.
	Repetitions []float64
}

// Set gives all that is known of a track, in the measure's unit. Summaries
// cannot be pooled, so any other figure for the track is a fault.
func (w *Workload) Set(p phase.Phase, m Measure, s Summary) {
	value := m.unit.ToBase(s.Value)
	if !finite(value) {
		w.warnNotFinite(p, m)
		return
	}
	t := w.track(p, m)
	if t.summary != nil || len(t.repetitions) > 0 {
		w.failTwice(t)
	}
	t.summary = &Summary{Value: value, StdDev: m.unit.ToBase(s.StdDev), N: s.N}
	t.repetitions = make([]float64, 0, len(s.Repetitions))
	for _, v := range s.Repetitions {
		if v = m.unit.ToBase(v); finite(v) {
			t.repetitions = append(t.repetitions, v)
		} else {
			w.warnNotFinite(p, m)
		}
	}
}

func (w *Workload) track(p phase.Phase, m Measure) *track {
	key := trackKey{m.measure, p}
	if p != phase.Total {
		key.phase = phase.Phase{Path: clean(p.Path), Parent: clean(p.Parent)}
	}
	if t := w.find(key); t != nil {
		if t.written != p.Path {
			w.file.collide(t.written, p.Path)
		}
		return t
	}
	if p.Path == "" {
		w.file.failf("%s: a phase has no name", w.name)
	}
	if w.tracks == nil {
		w.tracks = make([]track, 0, min(len(w.file.measures), fewTracks))
	}
	w.tracks = append(w.tracks, track{trackKey: key, written: p.Path})
	if len(w.tracks) > fewTracks {
		if w.index == nil {
			w.index = map[trackKey]int{}
		}
		w.index[key] = len(w.tracks) - 1
	}
	return &w.tracks[len(w.tracks)-1]
}

func (w *Workload) find(key trackKey) *track {
	for i := range min(len(w.tracks), fewTracks) {
		if t := &w.tracks[i]; t.measure == key.measure && t.phase == key.phase {
			return t
		}
	}
	if i, ok := w.index[key]; ok {
		return &w.tracks[i]
	}
	return nil
}

func (w *Workload) warnNotFinite(p phase.Phase, m Measure) {
	w.file.Warnf("%s: left out a value that is not finite", w.describe(trackKey{m.measure, p}))
}

func (w *Workload) failTwice(t *track) {
	w.file.failf("%s is given twice, and not as repetitions", w.describe(t.trackKey))
}

func (w *Workload) describe(key trackKey) string {
	if key.phase == phase.Total {
		return key.measure.name + " of " + w.name
	}
	return key.measure.name + " of " + w.name + " in " + key.phase.Path
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
