// Package phase places timers in a workload's tree of phases. It computes each
// phase's self value, which is never negative.
package phase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Phase is the values of the labels phase and parent_phase.
type Phase struct {
	Path, Parent string
}

// Total is the whole workload.
var Total = Phase{Path: result.TotalPhase}

// Outside returns the phase of a timer that must not be stacked with others.
func Outside(name string) Phase { return Phase{Path: name} }

// Parse returns the phase at a slash-separated path below [Total].
func Parse(path string) (Phase, error) {
	names := strings.Split(path, "/")
	if slices.Contains(names, "") {
		return Phase{}, fmt.Errorf("phase %q has an empty part", path)
	}
	for len(names) > 0 && strings.EqualFold(strings.TrimSpace(names[0]), result.TotalPhase) {
		names = names[1:]
	}
	switch len(names) {
	case 0:
		return Total, nil
	case 1:
		return Total.Child(names[0]), nil
	}
	return Phase{Path: strings.Join(names, "/"), Parent: strings.Join(names[:len(names)-1], "/")}, nil
}

// Child returns the phase of that name within p.
func (p Phase) Child(name string) Phase {
	if p == Total && strings.TrimSpace(name) != result.TotalPhase { // A timer called total is not the whole workload.
		return Phase{Path: name, Parent: p.Path}
	}
	return Phase{Path: p.Path + "/" + name, Parent: p.Path}
}

// Descends reports whether p is a root, or lies below its parent. Paths then grow
// from parent to child, so no phase can be its own ancestor.
func (p Phase) Descends() bool {
	if p.Path == "" || p.Path == result.TotalPhase {
		return p.Parent == ""
	}
	return p.Parent == result.TotalPhase || len(p.Path) > len(p.Parent)
}

// A Value is what was measured in one phase.
type Value struct {
	Phase
	Value float64
}

// SelfValues returns the self value of each phase that has children but no
// [result.SelfPhase] yet: its value less those of its direct children. That is 0
// where the children overlap and so exceed their parent.
func SelfValues(values []Value) []Value {
	// epsilon is the share of a parent that rounding alone can leave over.
	const epsilon = 1e-12

	children := map[string]float64{}
	given := map[Phase]bool{}
	for _, v := range values {
		children[v.Parent] += v.Value
		given[v.Phase] = true
	}
	var selfValues []Value
	for _, v := range values {
		sum, ok := children[v.Path]
		self := v.Child(result.SelfPhase)
		if inTree := v.Parent != "" || v.Phase == Total; !ok || !inTree || given[self] {
			continue
		}
		rest := max(v.Value-sum, 0)
		if rest < v.Value*epsilon {
			rest = 0
		}
		selfValues = append(selfValues, Value{self, rest})
	}
	return selfValues
}
