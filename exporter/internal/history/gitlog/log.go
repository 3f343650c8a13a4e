package gitlog

import (
	"cmp"
	"strings"
	"time"
)

// shortestHash is the fewest digits by which a commit is looked up.
const shortestHash = 7

// A Commit is one on a branch.
type Commit struct {
	Hash, Subject string
	// Author is a name, as the repository's .mailmap has it.
	Author string
	Time   time.Time
	// Merge reports that it has several parents.
	Merge bool
}

// A Log is the first-parent history of a branch.
type Log struct {
	// Commits are oldest first. There is at least one.
	Commits  []Commit
	byPrefix map[string][]int
}

// Find returns the index of the commit with a hash, which may be cut short.
func (l *Log) Find(hash string) (int, bool) {
	for _, i := range l.byPrefix[hash[:min(len(hash), shortestHash)]] {
		if strings.HasPrefix(l.Commits[i].Hash, hash) {
			return i, true
		}
	}
	return 0, false
}

// Has reports whether a commit is in the log. A nil log has none.
func (l *Log) Has(hash string) (found bool) {
	if l != nil {
		_, found = l.Find(hash)
	}
	return found
}

// A Place sorts commits: by their index in a log, and then by time.
type Place struct {
	Index int
	// Time is in Unix milliseconds, and 0 for a commit that the log has.
	Time int64
}

// Compare is negative if p comes before q.
func (p Place) Compare(q Place) int {
	return cmp.Or(cmp.Compare(p.Index, q.Index), cmp.Compare(p.Time, q.Time))
}

// Place puts a commit that the log lacks after the last one that was made by its
// time, or at index -1 if none was. A nil log places all commits by time.
func (l *Log) Place(hash string, ms int64) Place {
	if l == nil {
		return Place{Time: ms}
	}
	if i, found := l.Find(hash); found {
		return Place{Index: i}
	}
	// Times on a branch need not rise, so there is no binary search.
	i := len(l.Commits) - 1
	for i >= 0 && l.Commits[i].Time.UnixMilli() > ms {
		i--
	}
	return Place{i, ms}
}

// Full returns the whole hash of a commit, or the given one if the log lacks it. A nil log has none.
func (l *Log) Full(hash string) string {
	if l != nil {
		if i, found := l.Find(hash); found {
			return l.Commits[i].Hash
		}
	}
	return hash
}
