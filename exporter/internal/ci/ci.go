// Package ci finds the labels of a run in the CI system and the git repository
// around the process.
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
	pullRequest string
}

// Env returns the value of an environment variable.
type Env func(string) string

// Labels returns what the environment and the repository in dir say of a run:
// of the given commit if there is one, and else of the one that was built.
func Labels(ctx context.Context, env Env, dir, commit string) (result.Labels, error) {
	repo := repository{ctx, dir}
	j, err := findJob(env, repo)
	if err != nil {
		return result.Labels{}, err
	}

	// A pull request is built as a throwaway merge. Anywhere else, a job may
	// have checked out another commit than the one that started it.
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
	case j.Tag != "":
		j.Branch = result.ReleaseBranch
	case j.Branch == "":
		j.Branch = repo.branch()
	}
	if j.SharedHardware {
		// The host's name is new for each job; its kind of hardware is what repeats.
		j.Machine = strings.TrimSpace(fmt.Sprintf("%s/%s %s", runtime.GOOS, runtime.GOARCH, cpuid.CPU.BrandName))
	}
	return j.Labels, nil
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
