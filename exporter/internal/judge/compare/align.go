package compare

import (
	"cmp"
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

// A line is the series that are compared with each other, by side.
type line struct {
	Subject
	// parent is the total, too, for a timer that is outside the total's tree.
	parent  string
	outside bool
	total   *line
	series  []*Series
	// first is that of the first side that has one.
	first *Series
}

// pairingRules are the ways for series of one key to belong together, the closest first.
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
// matter only where a side has several of one key.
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

// findTotals also puts the timers that lie outside a tree of phases below its total.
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

// join puts series on the lines that they alone fit, and returns the rest.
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

// only returns the index of the one item that fits, or -1.
func only[T any](items []T, fits func(T) bool) int {
	i := slices.IndexFunc(items, fits)
	if i < 0 || slices.ContainsFunc(items[i+1:], fits) {
		return -1
	}
	return i
}

// describe names l so as to tell it from the other lines of its key.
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

// tree returns what is equal for the phases of one workload and measure.
func (l *line) tree() result.Track {
	t := l.first.Track
	t.Phase, t.ParentPhase = "", ""
	return t
}
