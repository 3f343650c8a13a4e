package history

import (
	"cmp"
	"maps"
	"slices"
)

// poolMark begins the name of a pool. No label can hold it.
const poolMark = "\x01"

// A machine runs beside a pool, and is no part of it, if the pool has measured more than
// one in maxShared of its commits too. A rerun now and then lands on another member.
const maxShared = 4

// SteadyCommits is how many in a row show that a machine is not just taking its turn in a pool.
const SteadyCommits = 10

// A pool is machines that take turns on the main branch, as the CPU models behind one
// hosted runner do. They are one environment, in which each machine has an offset.
type pool struct {
	machines []string
	// commits has the indexes of those that any of them has measured, in order.
	commits []int
}

// findPools gives each machine in a pool the pool's name.
func (s *suite) findPools() {
	if s.trunk == nil {
		return
	}
	measured := map[string][]int{}
	for i, c := range s.trunk.commits {
		for _, run := range c.runs {
			if own := measured[run.Machine]; s.machines[run.Machine] == "" && (len(own) == 0 || own[len(own)-1] != i) {
				measured[run.Machine] = append(own, i)
			}
		}
	}
	var pools []*pool
	// The busiest come first, since they show best what takes turns with what.
	for _, machine := range slices.SortedFunc(maps.Keys(measured), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(measured[b]), len(measured[a])), cmp.Compare(a, b))
	}) {
		pools = append(pools, &pool{[]string{machine}, measured[machine]})
	}
	for joined := true; joined; {
		joined = false
		for i := 0; i < len(pools); i++ {
			if j := slices.IndexFunc(pools[:i], pools[i].takesTurnsWith); j >= 0 {
				pools[j].machines = append(pools[j].machines, pools[i].machines...)
				pools[j].commits = slices.Compact(slices.Sorted(slices.Values(slices.Concat(pools[j].commits, pools[i].commits))))
				pools, i, joined = slices.Delete(pools, i, i+1), i-1, true
			}
		}
	}
	s.pools = map[string]string{}
	for _, p := range pools {
		first := slices.MinFunc(p.machines, func(a, b string) int { return cmp.Or(cmp.Compare(measured[a][0], measured[b][0]), cmp.Compare(a, b)) })
		for i := 0; i < len(p.machines) && len(p.machines) > 1; i++ {
			s.pools[p.machines[i]] = poolMark + first
		}
	}
}

// takesTurnsWith reports whether two belong in one pool. Two single machines must have
// alternated more often than in an upgrade that is rolled back. A short visit is enough to join a pool,
// but a machine that has taken over from one does not join for one stray run.
func (p *pool) takesTurnsWith(q *pool) bool {
	var (
		ours, theirs  = p.commits, q.commits
		shared, turns int
		last          *pool
	)
	for len(ours) > 0 || len(theirs) > 0 {
		next := q
		switch {
		case len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0]:
			ours, theirs, shared = ours[1:], theirs[1:], shared+1
			continue
		case len(theirs) == 0 || len(ours) > 0 && ours[0] < theirs[0]:
			ours, next = ours[1:], p
		default:
			theirs = theirs[1:]
		}
		if last != nil && last != next {
			turns++
		}
		last = next
	}
	fewer := min(len(p.commits), len(q.commits))
	visits := turns > 1 && fewer < SteadyCommits && len(p.machines)+len(q.machines) > 2
	return maxShared*shared <= fewer && (turns > maxTurns || visits)
}
