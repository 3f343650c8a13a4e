package gather

import (
	"fmt"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/labeling"
	"github.com/benchtail/benchtail/parsers/result"
)

// shards counts those of one commit. A shard may have come in any attempt, and
// on any machine: hosted ones land where they will.
type shards []*division

// A division is one way in which a commit's work was split.
type division struct {
	suite, toolchain string
	count            int
	arrived          map[int]bool
}

func (s *shards) add(l result.Labels, shard string) {
	index, count, err := labeling.ParseShard(shard)
	if err != nil {
		return
	}
	for _, d := range *s {
		if d.suite == l.Suite && d.toolchain == l.Toolchain && d.count == count {
			d.arrived[index] = true
			return
		}
	}
	*s = append(*s, &division{l.Suite, l.Toolchain, count, map[int]bool{index: true}})
}

// lack says what has yet to arrive, or nothing.
func (s shards) lack() string {
	for _, d := range s {
		if len(d.arrived) < d.count {
			return fmt.Sprintf("it has %d of %d shards", len(d.arrived), d.count)
		}
	}
	return ""
}

// lacks says why a revision is not whole, or nothing.
func (q *search) lacks(r revision) string {
	var s shards
	for _, run := range r {
		for _, shard := range q.notes[run.ID].Shards {
			s.add(run.Labels, shard)
		}
	}
	// A later run makes up for a harness that was killed.
	last := r[len(r)-1]
	if slices.ContainsFunc(q.notes[last.ID].Warnings, func(w string) bool { return strings.Contains(w, result.ErrIncomplete.Error()) }) {
		return "a file of " + last.ID.String() + " is cut short"
	}
	return s.lack()
}
