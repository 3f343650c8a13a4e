package profiles

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Basis says what the costs of a [Diff] are.
type Basis string

// A harness runs a benchmark for a fixed time, so a slower one has fewer iterations and
// a profile of the same size. The sums of two profiles are therefore never compared.
const (
	// PerOperation is a function's share of the workload's part of the profile, times the workload's result.
	PerOperation Basis = "per_operation"
	// Share is that share alone, where the part holds other workloads too.
	Share Basis = "share"
)

// A Diff says where two sides spend differently.
type Diff struct {
	// Group, Workload and Measure are empty if it is about several workloads.
	Group    string `json:"group,omitempty"`
	Workload string `json:"workload,omitempty"`
	Measure  string `json:"measure,omitempty"`
	// Under is the workload's function, if only the stacks below it count.
	Under      string      `json:"under,omitempty"`
	SampleType string      `json:"sample_type"`
	Basis      Basis       `json:"basis"`
	Unit       result.Unit `json:"unit"`
	// Functions are those whose own cost has changed most, the largest change first.
	Functions []Function `json:"functions"`
	// Frames are the boxes of the flame graph, each before those that it calls.
	Frames []Frame `json:"-"`

	base, head sampling
}

// A sampling is the whole cost of a side, and how many samples it is from, or 0 if that is not known.
type sampling struct{ cost, samples float64 }

// variance is what the choice of samples alone gives to a part of the cost.
func (s sampling) variance(part float64) float64 {
	if s.samples == 0 {
		return 0
	}
	return max(part*(s.cost-part), 0) / s.samples
}

// Counts reports whether two costs differ by enough to be shown, and by more than sampling explains.
func (d *Diff) Counts(base, head float64) bool {
	noise := math.Sqrt(d.base.variance(base) + d.head.variance(head))
	return math.Abs(head-base) >= max(minChange*max(d.base.cost, d.head.cost), minErrors*noise)
}

// A Function is what one function costs on each side, without what it calls.
type Function struct {
	Name string `json:"name"`
	// Caller is set for a function outside the workload's package. It is the one
	// inside it under which the cost has changed most.
	Caller string  `json:"caller,omitempty"`
	Base   float64 `json:"base"`
	Head   float64 `json:"head"`
}

const (
	maxFunctions = 10
	// minChange is the fraction of the whole by which a function must change to be listed.
	minChange = 0.005
	// minErrors is by how many standard errors it must. A second of CPU time is only a hundred samples.
	minErrors = 2.5
)

// A weighted is a stack with its cost on one side, and 0 on the other.
type weighted struct {
	profile    *Profile
	frames     []int32
	base, head float64
	samples    float64
}

func (w weighted) name(depth int) string { return w.profile.names[w.frames[depth]] }

// Compare returns nil unless both sides have samples of a type that suits the subject.
func Compare(base, head Set, s Subject) *Diff {
	types, proportional := s.types()
	owns, shared := s.owner(base, head)
	for _, name := range types {
		d, alone := &Diff{SampleType: name, Basis: Share, Unit: result.Ratio, Under: functionOf(s.Workload)}, !shared
		before, after := base.stacks(name, owns), head.stacks(name, owns)
		if len(before) == 0 || len(after) == 0 {
			d.Under, alone = "", len(s.Peers) == 1
			before, after = base.stacks(name, nil), head.stacks(name, nil)
		}
		if len(before) == 0 || len(after) == 0 {
			continue
		}
		if alone {
			d.Group, d.Workload, d.Measure = s.Group, s.Workload, s.Measure
		}
		baseTotal, headTotal := 1.0, 1.0
		if alone && proportional && s.Phase == result.TotalPhase && min(s.Base, s.Head) >= 0 && s.Base+s.Head > 0 {
			d.Basis, d.Unit, baseTotal, headTotal = PerOperation, s.Unit, s.Base, s.Head
		}
		d.base, d.head = sampling{cost: baseTotal}, sampling{cost: headTotal}
		for i := range before {
			d.base.samples += before[i].samples
			before[i].base, before[i].head = before[i].head*baseTotal, 0
		}
		for i := range after {
			d.head.samples += after[i].samples
			after[i].head *= headTotal
		}
		all := slices.Concat(before, after)
		d.Functions, d.Frames = d.changed(all, s.Group), flame(all)
		return d
	}
	return nil
}

// stacks returns the stacks of a type, each with its share of them in head. If owns is
// set, they are those with a frame that it accepts, from that frame on.
func (s Set) stacks(typeName string, owns func(string) bool) (stacks []weighted) {
	var sum float64
	for _, p := range s {
		column, counts := slices.Index(p.types, typeName), slices.Index(p.types, samplesType)
		if column < 0 {
			continue
		}
		owned := make([]bool, len(p.names))
		for i, name := range p.names {
			owned[i] = owns == nil || owns(name)
		}
		for _, st := range p.stacks {
			if from := slices.IndexFunc(st.frames, func(id int32) bool { return owned[id] }); from >= 0 && st.values[column] > 0 {
				w := weighted{profile: p, frames: st.frames[from:], head: st.values[column]}
				if counts >= 0 {
					w.samples = st.values[counts]
				}
				stacks, sum = append(stacks, w), sum+w.head
			}
		}
	}
	for i := range stacks {
		stacks[i].head /= sum
	}
	return stacks
}

func (d *Diff) changed(stacks []weighted, group string) []Function {
	byName := map[string]Function{}
	for _, w := range stacks {
		name := w.name(len(w.frames) - 1)
		byName[name] = Function{Name: name, Base: byName[name].Base + w.base, Head: byName[name].Head + w.head}
	}
	functions := []Function{}
	for _, f := range byName {
		if d.Counts(f.Base, f.Head) {
			functions = append(functions, f)
		}
	}
	// One share rises by as much as another falls. Rounding must not decide which comes first.
	size := func(f Function) float64 {
		return math.Round(1e6 * math.Abs(f.Head-f.Base) / max(d.base.cost, d.head.cost))
	}
	slices.SortFunc(functions, func(a, b Function) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(b.Head-b.Base, a.Head-a.Base), cmp.Compare(a.Name, b.Name))
	})
	functions = slices.Clone(functions[:min(len(functions), maxFunctions)])
	for i, f := range functions {
		if group != "" && !inGroup(f.Name, group) {
			functions[i].Caller = callerOf(f, stacks, group)
		}
	}
	return functions
}

func callerOf(f Function, stacks []weighted, group string) (caller string) {
	changes := map[string]float64{}
	for _, w := range stacks {
		if w.name(len(w.frames)-1) != f.Name {
			continue
		}
		for depth := range slices.Backward(w.frames) {
			if inGroup(w.name(depth), group) {
				changes[w.name(depth)] += (w.head - w.base) * math.Copysign(1, f.Head-f.Base)
				break
			}
		}
	}
	for name, change := range changes {
		if change > changes[caller] || change == changes[caller] && name < caller {
			caller = name
		}
	}
	return caller
}

// Top returns the function whose cost has risen most or, if rose is false, fallen most.
func (d *Diff) Top(rose bool) (Function, bool) {
	i := slices.IndexFunc(d.Functions, func(f Function) bool { return f.Head > f.Base == rose })
	if i < 0 {
		return Function{}, false
	}
	return d.Functions[i], true
}

// Subject names what d is about.
func (d *Diff) Subject() string {
	if d.Workload == "" {
		return cmp.Or(d.Under, "all workloads")
	}
	return display.Track(result.Track{Key: result.Key{Group: d.Group, Workload: d.Workload, Phase: result.TotalPhase, Measure: d.Measure}})
}

// Explanation says in sentences what the costs are.
func (d *Diff) Explanation() string {
	part := fmt.Sprintf("the whole %s profile", d.SampleType)
	if d.Under != "" {
		part = fmt.Sprintf("the %s profile under %s", d.SampleType, d.Under)
	}
	if d.Basis == PerOperation {
		return "Costs are per operation: each function's own share of " + part + ", times the measured result."
	}
	return "Costs are each function's own share of " + part + ", since the cost per operation is not known. As one share rises, the others fall."
}

// Cost writes one of d's costs.
func (d *Diff) Cost(value float64) string {
	if d.Basis == Share {
		return fmt.Sprintf("%.1f%%", 100*value)
	}
	return display.Quantity(value, d.Unit)
}

// Change writes the difference of two of d's costs, with its sign.
func (d *Diff) Change(base, head float64) string {
	if d.Basis == Share {
		return fmt.Sprintf("%+.1f points", 100*(head-base))
	} else if head < base {
		return "-" + d.Cost(base-head)
	}
	return "+" + d.Cost(head-base)
}
