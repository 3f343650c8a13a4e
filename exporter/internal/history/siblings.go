package history

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// Tracks are siblings if they measure one thing on one branch, in different
// environments. Their key is their labels without those of the environment.
type siblingKey struct {
	branchKey
	result.Key
}

// processors is what Go's harness adds to a name, as in BenchmarkParse-8. It belongs to the machine.
var processors = regexp.MustCompile(`-[1-9]\d{0,3}$`)

func siblingKeyOf(t *ledger.Track) siblingKey {
	key := siblingKey{branchKey{t.Suite, t.Branch}, t.Key}
	key.Workload = WithoutProcessors(key.Workload)
	return key
}

// WithoutProcessors returns the name that a workload has on every machine.
func WithoutProcessors(workload string) string {
	if i := strings.LastIndexByte(workload, '-'); i > 0 && strings.HasPrefix(workload, "Benchmark") && processors.MatchString(workload[i:]) {
		return workload[:i]
	}
	return workload
}

// A siblingIndex finds the siblings of a track. It leaves out pull requests, whose
// tracks expire, so it only ever grows.
type siblingIndex struct {
	mu     sync.Mutex
	last   ledger.TrackID // the highest that it has seen
	groups map[siblingKey][]*ledger.Track
}

// groupsOf returns, once each, the groups of siblings that tracks of a branch are
// in, with their siblings on the branches that it inherits from.
func (b *Branch) groupsOf(tracks []*ledger.Track) (groups [][]*ledger.Track) {
	if ledger.IsPullRequest(b.Name) {
		return slices.Collect(slices.Chunk(tracks, 1))
	}
	index := &b.view.history.siblings
	index.mu.Lock()
	defer index.mu.Unlock()
	index.update(b.view.ledger.Tracks())
	seen := make(map[*ledger.Track]bool, len(tracks))
	for _, t := range tracks {
		key := siblingKeyOf(t)
		group := slices.Clip(index.groups[key])
		if seen[group[0]] {
			continue
		}
		seen[group[0]] = true
		for parent := b.parent; parent != nil; parent = parent.parent {
			key.name = parent.Name
			group = append(group, index.groups[key]...)
		}
		groups = append(groups, group)
	}
	return groups
}

func (x *siblingIndex) update(tracks []*ledger.Track) {
	if x.groups == nil {
		x.groups = map[siblingKey][]*ledger.Track{}
	}
	for _, t := range tracks[sort.Search(len(tracks), func(i int) bool { return tracks[i].ID > x.last }):] {
		if x.last = t.ID; !ledger.IsPullRequest(t.Branch) {
			key := siblingKeyOf(t)
			x.groups[key] = append(x.groups[key], t)
		}
	}
}

// WithSiblings returns tracks of the branch together with their siblings on it.
func (b *Branch) WithSiblings(tracks []*ledger.Track) []*ledger.Track {
	return slices.DeleteFunc(slices.Concat(b.groupsOf(tracks)...), func(t *ledger.Track) bool { return t.Branch != b.Name })
}
