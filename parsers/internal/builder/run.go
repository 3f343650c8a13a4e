package builder

import (
	"math"

	"github.com/benchtail/benchtail/parsers/internal/phase"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Run gathers the workloads that share a set of labels.
type Run struct {
	Labels result.Labels

	file      *File
	workloads []*Workload
	groups    map[string]*group // by the name as it is written
	span      Span
	held      int // the bytes that are freed once it has been made into samples
}

// A Span is the first and the last line that gave a run a value.
type Span struct{ First, Last int }

func (r *Run) take(bytes int) {
	r.held += bytes
	r.file.Memory.Take(bytes)
}

func (r *Run) useLine() {
	if line := r.file.Line; r.span.First == 0 {
		r.span = Span{line, line}
	} else {
		r.span = Span{min(r.span.First, line), max(r.span.Last, line)}
	}
}

// A group holds the workloads of a run that spell their group's name the same way.
type group struct {
	name, written string
	file          *File
	run           *Run
	// byName is shared by the spellings that cleaning makes equal.
	byName map[string]*Workload
}

// A Workload gathers the values of one benchmark in one run.
type Workload struct {
	group         *group
	name, written string
	tracks        []track
	// index finds the tracks after the first few, for which a linear search is quicker.
	index map[trackKey]int
}

const (
	fewTracks = 8
	// usualRepetitions is the capacity allocated once a track has a second repetition.
	usualRepetitions = 10
)

type trackKey struct {
	measure    *measure
	cleanPhase *cleanPhase
}

// A track has its values in base units.
type track struct {
	trackKey
	// first is the first repetition. Most tracks have only one, and need no slice.
	first       float64
	repetitions []float64
	summary     *Summary // if the harness gave one
}

// Workload returns the run's workload of that name, and starts it if there is
// none. The group may be empty.
func (r *Run) Workload(group, name string) *Workload {
	g, cleaned := r.group(group), clean(name)
	w := g.byName[cleaned]
	if w == nil {
		r.take(workloadBytes + len(name))
		w = &Workload{group: g, name: cleaned, written: name}
		g.byName[cleaned] = w
		r.workloads = append(r.workloads, w)
		if r.file.MaySkip != nil {
			r.file.OnSkip(func() {
				delete(g.byName, cleaned)
				r.workloads = r.workloads[:len(r.workloads)-1]
			})
		}
	}
	switch {
	case isUnnamed(cleaned):
		r.file.failf("a benchmark has no name")
	case w.group != g:
		r.file.failCollision(w.group.written, group)
	case w.written != name:
		r.file.failCollision(w.written, name)
	}
	return w
}

func (r *Run) group(written string) *group {
	g := r.groups[written]
	if g == nil {
		r.take(groupBytes + len(written))
		g = &group{name: clean(written), written: written, file: r.file, run: r}
		if g.name == written {
			g.byName = map[string]*Workload{}
		} else {
			g.byName = r.group(g.name).byName
		}
		r.groups[written] = g
	}
	return g
}

// Add adds one repetition, in the measure's unit.
func (w *Workload) Add(p phase.Phase, m Measure, value float64) {
	if value = m.scale.ToBase(value); !inRange(value) {
		w.warnOutOfRange(p, m, value)
		return
	}
	w.group.run.useLine()
	at := w.group.file.cleanPhase(p)
	switch t := w.find(m.measure, at); {
	case t == nil:
		w.start(m.measure, at).first = value
	case t.summary != nil:
		w.failTwice(t)
	case t.repetitions == nil:
		w.group.file.Memory.Take(8 * usualRepetitions)
		t.repetitions = append(make([]float64, 0, usualRepetitions), t.first, value)
	default:
		if len(t.repetitions) >= usualRepetitions {
			w.group.file.Memory.Take(32) // The list grows, is sorted in a copy, and is stored.
		}
		t.repetitions = append(t.repetitions, value)
	}
}

// A Summary is the statistics of repetitions that the harness has pooled itself.
type Summary struct {
	// Value is the median, or else the harness's own estimate.
	Value float64
	// StdDev is of N repetitions. It is ignored if N is below 2.
	StdDev float64
	N      int
	// Repetitions are optional. Where given, the spread is taken from them.
	Repetitions []float64
}

// Set gives a track its summary, in the measure's unit. Summaries cannot be pooled,
// so any other value for the track is an error.
func (w *Workload) Set(p phase.Phase, m Measure, s Summary) {
	value := m.scale.ToBase(s.Value)
	if !inRange(value) {
		w.warnOutOfRange(p, m, value)
		return
	}
	w.group.run.useLine()
	at := w.group.file.cleanPhase(p)
	if t := w.find(m.measure, at); t != nil {
		w.failTwice(t)
		return
	}
	w.group.file.Memory.Take(48 + 16*len(s.Repetitions))
	t := w.start(m.measure, at)
	t.summary = &Summary{Value: value, StdDev: m.scale.ToBase(s.StdDev), N: s.N}
	t.repetitions = make([]float64, 0, len(s.Repetitions))
	for _, v := range s.Repetitions {
		if v = m.scale.ToBase(v); inRange(v) {
			t.repetitions = append(t.repetitions, v)
		} else {
			w.warnOutOfRange(p, m, v)
		}
	}
}

func (w *Workload) start(m *measure, at *cleanPhase) *track {
	file := w.group.file
	if at.written == "" {
		file.failf("%s: a phase has no name", w.name)
	}
	had := cap(w.tracks)
	if w.tracks == nil {
		w.tracks = make([]track, 0, min(len(file.measures), fewTracks))
	}
	w.tracks = append(w.tracks, track{trackKey: trackKey{m, at}})
	w.group.run.take(trackBytes * (cap(w.tracks) - had))
	if len(w.tracks) > fewTracks {
		w.group.run.take(trackBytes)
		if w.index == nil {
			w.index = map[trackKey]int{}
		}
		w.index[trackKey{m, at}] = len(w.tracks) - 1
	}
	if file.MaySkip != nil {
		file.OnSkip(func() {
			delete(w.index, trackKey{m, at})
			w.tracks = w.tracks[:len(w.tracks)-1]
		})
	}
	return &w.tracks[len(w.tracks)-1]
}

func (w *Workload) find(m *measure, at *cleanPhase) *track {
	for i := range min(len(w.tracks), fewTracks) {
		if t := &w.tracks[i]; t.measure == m && t.cleanPhase == at {
			return t
		}
	}
	if w.index != nil {
		if i, ok := w.index[trackKey{m, at}]; ok {
			return &w.tracks[i]
		}
	}
	return nil
}

func (w *Workload) warnOutOfRange(p phase.Phase, m Measure, value float64) {
	cause := "is not finite"
	if finite(value) {
		cause = "is too large or too small to be a measurement"
	}
	w.group.file.Warnf("%s: left out a value that %s", w.describe(m.measure, p), cause)
}

func (w *Workload) failTwice(t *track) {
	w.group.file.failf("%s is given twice, and not as repetitions", w.describe(t.measure, t.cleanPhase.Phase))
}

func (w *Workload) describe(m *measure, p phase.Phase) string {
	if p == phase.Total {
		return m.name + " of " + w.name
	}
	return m.name + " of " + w.name + " in " + p.Path
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// inRange reports whether v can be a measurement. Beyond this range lie placeholders such as
// DBL_MAX and uninitialised memory, and the square of a ratio of two of those would overflow.
func inRange(v float64) bool {
	size := math.Abs(v)
	return size == 0 || 1e-60 <= size && size <= 1e60
}
