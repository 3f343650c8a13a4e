// Package ci finds the labels of a run from the CI system's environment and the git
// repository.
//
// It changes nothing in the repository. Without git or a known CI system, the labels
// that they would give are left empty. A pull request is labelled with its head
// commit, not with the temporary merge that was built.
package ci

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/benchtail/benchtail/parsers/result"
)

// A job is what a CI system says of the job that it is running.
type job struct {
	result.Labels
	// pullRequest is the pull request's number, and merge the temporary commit that
	// was made to build it.
	pullRequest, merge string
	// A system names the target of a pull request by a commit, or by a branch.
	target, targetBranch string
}

// Env returns the value of an environment variable.
type Env func(string) string

// Found is what git and CI say of a run.
type Found struct {
	result.Labels
	// Built is the commit that a harness would see: on a pull request, the merge.
	Built string
}

// Find returns what the environment and the repository in dir say of a run: of
// the given commit if there is one, and else of the one that was built.
func Find(ctx context.Context, env Env, dir, commit string) (Found, error) {
	repo := repository{ctx, dir}
	j, err := findJob(env, repo)
	if err != nil {
		return Found{}, err
	}

	// A pull request is built as a temporary merge. Any other job may have checked out
	// a different commit from the one that started it.
	revision := cmp.Or(commit, j.Commit, "HEAD")
	if _, known := repo.commit(revision); known && commit == "" && j.pullRequest == "" {
		revision = "HEAD"
	}
	if found, ok := repo.commit(revision); ok {
		j.Commit, j.CommitTime, j.Subject = found.hash, found.time, found.subject
	} else if commit != "" && !strings.HasPrefix(j.Commit, commit) {
		j.Commit, j.CommitTime, j.Subject = commit, time.Time{}, ""
	}

	switch {
	case j.pullRequest != "":
		j.Branch = result.PullRequestPrefix + j.pullRequest
		j.MergeBase, j.MergeBaseTime = Resolve(ctx, dir, j.mergeBase(repo))
	case j.Tag != "":
		j.Branch = result.ReleaseBranch
	case j.Branch == "":
		j.Branch = repo.branch()
	}
	if j.SharedHardware {
		// A hosted runner has a new host name for each job, so its hardware names the machine.
		j.Machine = strings.TrimSpace(fmt.Sprintf("%s/%s %s", runtime.GOOS, runtime.GOARCH, cpuid.CPU.BrandName))
	}
	if commit != "" {
		j.merge = ""
	}
	return Found{Labels: j.Labels, Built: cmp.Or(j.merge, j.Commit)}, nil
}

func findJob(env Env, repo repository) (job, error) {
	switch {
	case env("GITHUB_ACTIONS") != "":
		return gitHubJob(env)
	case env("GITLAB_CI") != "":
		return gitLabJob(env), nil
	case env("BUILDKITE") != "":
		return buildkiteJob(env), nil
	case env("JENKINS_URL") != "" || env("JENKINS_HOME") != "":
		return jenkinsJob(env, repo), nil
	}
	return job{}, nil
}
