package gather

import (
	"cmp"
	"fmt"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// A pool is where the shards of one piece of work run. Hosted ones land where
// they will, so all shared hardware is one machine.
type pool struct{ suite, toolchain, machine string }

func poolOf(l result.Labels) pool {
	if l.SharedHardware {
		l.Machine = ""
	}
	return pool{l.Suite, l.Toolchain, l.Machine}
}

// shards counts those of one commit. A shard may have come in any attempt.
type shards []*division

// A division is one way in which a commit's work was split.
type division struct {
	pool
	count   int
	arrived map[int]bool
}

func (s *shards) add(l result.Labels, shard string) {
	index, count, err := labeling.ParseShard(shard)
	if err != nil {
		return
	}
	for _, d := range *s {
		if d.pool == poolOf(l) && d.count == count {
			d.arrived[index] = true
			return
		}
	}
	*s = append(*s, &division{poolOf(l), count, map[int]bool{index: true}})
}

// short returns the first division that lacks a shard, or nil.
func (s shards) short() *division {
	for _, d := range s {
		if len(d.arrived) < d.count {
			return d
		}
	}
	return nil
}

// lack says what has yet to arrive, or nothing.
func (s shards) lack() string {
	d := s.short()
	if d == nil {
		return ""
	}
	text := fmt.Sprintf("it has %d of %d shards", len(d.arrived), d.count)
	if d.machine != "" {
		text += " on " + d.machine
	}
	return text
}

// A ShardCount says how many of a job's shards have arrived. It is zero for a job that has none.
type ShardCount struct{ Arrived, Of int }

// CountShards returns, for each run, the count of the CI run that it is part of.
func CountShards(runs []*ledger.Run, notes map[ledger.RunID]ledger.Notes) map[ledger.RunID]ShardCount {
	type job struct {
		pool
		branch, commit, key, folder string
	}
	jobOf := func(r *ledger.Run) job { return job{poolOf(r.Labels), r.Branch, r.Commit, r.RunKey, r.Folder} }
	byJob := map[job]shards{}
	for _, run := range runs {
		for _, shard := range notes[run.ID].Shards {
			s := byJob[jobOf(run)]
			s.add(run.Labels, shard)
			byJob[jobOf(run)] = s
		}
	}
	counts := map[ledger.RunID]ShardCount{}
	for _, run := range runs {
		if s := byJob[jobOf(run)]; len(s) > 0 {
			d := cmp.Or(s.short(), s[0])
			counts[run.ID] = ShardCount{len(d.arrived), d.count}
		}
	}
	return counts
}
