package query

import (
	"maps"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
)

// A size is an upper bound on a set of series, without their samples.
type size struct {
	series float64
	// labels is never modified, so sizes can share it.
	labels map[string]labelSize
}

// A labelSize is an upper bound on the values of one label. To be absent counts as a value.
type labelSize struct{ distinct, totalBytes, longest float64 }

func (l labelSize) plus(other labelSize) labelSize {
	return labelSize{l.distinct + other.distinct, l.totalBytes + other.totalBytes, max(l.longest, other.longest)}
}

func sizeOf(list []storage.Series) size {
	type tally struct {
		labelSize
		series int
		last   string
		values map[string]struct{}
	}
	tallies := map[string]*tally{}
	for _, s := range list {
		s.Labels().Range(func(l labels.Label) {
			t := tallies[l.Name]
			if t == nil {
				t = &tally{values: map[string]struct{}{}}
				tallies[l.Name] = t
			}
			t.series++
			t.totalBytes += float64(len(l.Value))
			if l.Value != t.last {
				t.last, t.values[l.Value], t.longest = l.Value, struct{}{}, max(t.longest, float64(len(l.Value)))
			}
		})
	}
	s := size{series: float64(len(list)), labels: map[string]labelSize{}}
	for name, t := range tallies {
		t.distinct = float64(len(t.values) + min(len(list)-t.series, 1))
		s.labels[name] = t.labelSize
	}
	return s
}

func (s size) label(name string) labelSize {
	l := s.labels[name]
	l.distinct = max(l.distinct, 1)
	return l
}

func (s size) labelBytes() (bytes float64) {
	const lengthBytes = 2
	for name, l := range s.labels {
		bytes += l.totalBytes + s.series*float64(len(name)+lengthBytes)
	}
	return bytes
}

// longestLabels returns the most bytes that the labels of one series have.
func (s size) longestLabels() (bytes float64) {
	for name, l := range s.labels {
		bytes += float64(len(name)) + l.longest
	}
	return bytes
}

// with returns the size after a label has been set in some or all of the series.
func (s size) with(name string, l labelSize) size {
	set := size{s.series, map[string]labelSize{}}
	maps.Copy(set.labels, s.labels)
	set.labels[name] = s.label(name).plus(l)
	return set
}

// plus returns the size of both sets together.
func (s size) plus(other size) size {
	sum := size{s.series + other.series, map[string]labelSize{}}
	maps.Copy(sum.labels, s.labels)
	maps.Copy(sum.labels, other.labels)
	for name := range sum.labels {
		sum.labels[name] = s.label(name).plus(other.label(name))
	}
	return sum
}

// times returns the size after each series has been copied n times.
func (s size) times(n float64) size {
	product := size{s.series * n, map[string]labelSize{}}
	for name, l := range s.labels {
		product.labels[name] = labelSize{l.distinct, l.totalBytes * n, l.longest}
	}
	return product
}

// groupedBy returns the size after the series have been grouped by some of their labels.
func (s size) groupedBy(keep func(name string) bool) size {
	groups := size{1, map[string]labelSize{}}
	for name, l := range s.labels {
		if keep(name) {
			groups.series *= l.distinct
		}
	}
	groups.series = min(groups.series, s.series)
	for name, l := range s.labels {
		if keep(name) {
			groups.labels[name] = labelSize{min(l.distinct, max(groups.series, 1)), min(l.totalBytes, groups.series*l.longest), l.longest}
		}
	}
	return groups
}
