package ci

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/parsers/result"
)

const remote = "refs/remotes/origin/"

// holds reports whether a commit is on a branch, whose tip CI may have named.
func (r repository) holds(branch, tip, commit string) bool {
	ends := []string{tip}
	if r.fork == "" {
		ends = append(ends, remote+branch)
	}
	return commit == tip || slices.ContainsFunc(ends, func(end string) bool {
		return end != "" && r.git("merge-base", "--end-of-options", commit, end) == commit
	})
}

// defaultBranches returns the names that the main branch may have, the likeliest first.
func (r repository) defaultBranches() []string {
	return []string{strings.TrimPrefix(r.git("symbolic-ref", "--quiet", remote+"HEAD"), remote), "main", "master", "trunk"}
}

// pullRef is where a checkout of a pull request's ref leaves it.
var pullRef = regexp.MustCompile(`^refs/(?:remotes/)?(?:origin/)?(?:pull|pr|merge-requests)/(\d+)(?:/head|/merge)?$`)

// branchOf returns the branch that a commit is on, given one that it is known not to be on, if any.
// With no branch and no error, the clone has no branches to tell by.
func (r repository) branchOf(commit, not string) (string, error) {
	var branches, pulls []string
	for ref := range strings.FieldsSeq(r.git("for-each-ref", "--format=%(refname)", "--contains", commit)) {
		name := strings.TrimPrefix(strings.TrimPrefix(ref, remote), "refs/heads/")
		if m := pullRef.FindStringSubmatch(ref); m != nil {
			pulls = append(pulls, result.PullRequestPrefix+m[1])
		} else if name != ref && r.fork+name != not && name != "HEAD" {
			branches = append(branches, r.fork+name)
		}
	}
	for _, name := range append([]string{r.branch()}, r.defaultBranches()...) {
		if slices.Contains(branches, name) {
			return name, nil
		}
	}
	if len(pulls) > 0 {
		branches = pulls
	}
	switch branches = slices.Compact(slices.Sorted(slices.Values(branches))); {
	case len(branches) == 1:
		return branches[0], nil
	case len(branches) > 1:
		return "", fmt.Errorf("commit %s is on the branches %s: choose one with --branch", display.Commit(commit), display.Some(branches, 5))
	case not != "":
		return "", fmt.Errorf("this job is of the branch %s, but nothing shows that commit %s is on it: name its branch with --branch, as pr/123 for a pull request", not, display.Commit(commit))
	case r.git("for-each-ref", "--count=1", "refs/heads/", remote) != "":
		return "", fmt.Errorf("commit %s is on no branch of this clone: name one with --branch", display.Commit(commit))
	}
	return "", nil
}
