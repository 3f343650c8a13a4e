package compare

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

// A line holds the series that are compared with each other: one for each side, or
// nil where a side has none.
type line struct {
	Subject
	// parent is the parent phase. A timer outside the tree of phases gets the total as
	// its parent, and has outside set.
	parent  string
	outside bool
	total   *line
	series  []*Series
	// first is the series of the first side that has one.
	first *Series
}

// pairingRules say when two series with the same key belong on one line, the strictest first.
var pairingRules = []func(a, b *Series) bool{
	func(a, b *Series) bool {
		return a.Suite == b.Suite && a.Toolchain == b.Toolchain && a.Machine == b.Machine
	},
	func(a, b *Series) bool { return a.Toolchain == b.Toolchain && a.Machine == b.Machine },
	func(a, b *Series) bool { return a.Suite == b.Suite && a.Toolchain == b.Toolchain },
	func(a, b *Series) bool { return a.Suite == b.Suite && a.Machine == b.Machine },
	func(a, b *Series) bool { return a.Toolchain == b.Toolchain },
	func(a, b *Series) bool { return a.Machine == b.Machine },
	func(a, b *Series) bool { return a.Suite == b.Suite },
	func(_, _ *Series) bool { return true },
}

// align pairs series by group, workload, phase and measure. Their other labels
// matter only where a side has several series with the same key.
func align(sides []Side) []*line {
	type key struct {
		result.Key
		unit result.Unit
	}
	var (
		keys  []key
		byKey = map[key][][]*Series{}
	)
	for i := range sides {
		for j := range sides[i].Series {
			s := &sides[i].Series[j]
			k := key{s.Key, s.Unit}
			if byKey[k] == nil {
				keys, byKey[k] = append(keys, k), make([][]*Series, len(sides))
			}
			byKey[k][i] = append(byKey[k][i], s)
		}
	}
	var all []*line
	for _, k := range keys {
		var lines []*line
		for side, series := range byKey[k] {
			for _, s := range join(lines, side, series) {
				l := &line{parent: s.ParentPhase, series: make([]*Series, len(sides)), first: s}
				l.series[side], lines = s, append(lines, l)
			}
		}
		for _, l := range lines {
			if l.describe(lines); !slices.ContainsFunc(l.series, func(s *Series) bool { return s != nil && s.Ignore }) {
				all = append(all, l)
			}
		}
	}
	findTotals(all)
	return all
}

// findTotals links each line to the total of its workload and measure. It also
// makes that total the parent of timers that have none.
func findTotals(lines []*line) {
	totals := map[result.Track]*line{}
	for _, l := range lines {
		if l.Phase == result.TotalPhase {
			totals[l.tree()] = l
		}
	}
	for _, l := range lines {
		if l.total = totals[l.tree()]; l.parent == "" && l.Phase != result.TotalPhase && l.total != nil {
			l.parent, l.outside = result.TotalPhase, true
		}
	}
}

// join adds each of a side's series to the line that it pairs with, where the
// pairing is unambiguous both ways. It returns the series left over.
func join(lines []*line, side int, series []*Series) []*Series {
	for _, alike := range pairingRules {
		for _, l := range lines {
			if l.series[side] != nil {
				continue
			}
			i := only(series, func(s *Series) bool { return alike(l.first, s) })
			if i >= 0 && only(lines, func(m *line) bool { return m.series[side] == nil && alike(m.first, series[i]) }) >= 0 {
				l.series[side] = series[i]
				series = slices.Delete(series, i, i+1)
			}
		}
	}
	return series
}

// only returns the index of the item that fits, or -1 if none or several do.
func only[T any](items []T, fits func(T) bool) int {
	i := slices.IndexFunc(items, fits)
	if i < 0 || slices.ContainsFunc(items[i+1:], fits) {
		return -1
	}
	return i
}

// describe sets l's Subject. It includes the suite, toolchain or machine only
// where that tells l from the other lines with its key.
func (l *line) describe(others []*line) {
	s := l.first
	l.Subject = Subject{Group: s.Group, Workload: s.Workload, Phase: s.Phase, Measure: s.Measure, Unit: s.Unit}
	for _, other := range others {
		if other.first.Suite != s.Suite {
			l.Suite = s.Suite
		}
		if other.first.Toolchain != s.Toolchain {
			l.Toolchain = s.Toolchain
		}
		if other.first.Machine != s.Machine {
			l.Machine = s.Machine
		}
	}
	for _, s := range l.series {
		if s != nil {
			l.Better = cmp.Or(l.Better, s.Better)
		}
	}
}

// tree returns a key that all phases of one workload and measure share.
func (l *line) tree() result.Track {
	t := l.first.Track
	t.Phase, t.ParentPhase = "", ""
	return t
}
