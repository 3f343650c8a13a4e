package ci

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// mergeBase returns the last commit of a pull request's target that was in the build.
func (j *job) mergeBase(repo repository) string {
	// The merge's parent is the target as it was built, which may be newer than the CI event says.
	if built, _ := repo.commit("HEAD"); built.hash == j.merge && len(built.parents) == 2 {
		if i := slices.Index(built.parents, j.Commit); i >= 0 {
			return built.parents[1-i]
		}
	}
	target := j.target
	if target == "" && j.targetBranch != "" {
		target = remote + j.targetBranch
	}
	if target == "" {
		return ""
	}
	return cmp.Or(repo.git("merge-base", "--end-of-options", target, j.Commit), j.target)
}

// Resolve returns the hash and time of a revision. One that the repository in
// dir lacks is returned as it is, with no time.
func Resolve(ctx context.Context, dir, revision string) (string, time.Time) {
	if revision == "" {
		return "", time.Time{}
	}
	found, _ := repository{ctx: ctx, dir: dir}.commit(revision)
	return cmp.Or(found.hash, revision), found.time
}
