// Package ci finds the labels of a run from the CI system's environment and the git
// repository.
//
// It changes nothing in the repository. Without git or a known CI system, the labels
// that they would give are left empty. A pull request is labelled with its head
// commit, not with the temporary merge that was built, and no commit is given a
// branch that it is not on.
package ci

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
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
	// trigger is set if the job belongs to a branch, but was started by other code. It may have checked out either.
	trigger *trigger
	// anyCommit reports that the job may have checked out a commit of its repository without fetching its own.
	anyCommit bool
}

// A trigger is a pull request, or else a branch. Its commit is empty if the event does not name it.
type trigger struct{ pullRequest, branch, commit string }

// Env returns the value of an environment variable.
type Env func(string) string

// Found is what git and CI say of a run.
type Found struct {
	result.Labels
	// Built is the commit that a harness would see: on a pull request, the merge.
	Built string
	// NoBranch says why the commit must not count for the default branch, if no other is known.
	NoBranch error
	// Notices are for the person who reads the job's log.
	Notices []string
}

// Find returns what the environment and the repository in dir say of a run: of
// the given commit if there is one, and else of the one that was built.
func Find(ctx context.Context, env Env, dir, commit string) (f Found, err error) {
	repo := repository{ctx: ctx, dir: dir}
	if problem := repo.problem(); problem != "" {
		f.Notices = append(f.Notices, problem)
	}
	j, err := findJob(env, repo)
	if err != nil {
		return f, err
	}
	repo.fork = forkOwner(repo, env("GITHUB_REPOSITORY"), j.trigger != nil)
	if m := mergeQueue.FindStringSubmatch(j.Branch); m != nil {
		j.targetBranch, j.pullRequest, j.target = m[1], m[2], cmp.Or(j.target, m[3])
	}
	if j.trigger != nil {
		f.Notices = append(f.Notices, j.followCheckout(repo, cmp.Or(commit, "HEAD"))...)
	}

	// A pull request is built as a temporary merge. Any other job may have checked out
	// a different commit from the one that started it.
	revision := cmp.Or(commit, j.Commit, "HEAD")
	started, known := repo.commit(cmp.Or(j.Commit, revision))
	if _, hasHead := repo.commit("HEAD"); hasHead && (known || j.anyCommit) && commit == "" && j.pullRequest == "" {
		revision = "HEAD"
	}
	found, inClone := repo.commit(revision)
	if inClone {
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
	case !inClone:
		j.Branch = cmp.Or(j.Branch, repo.branch())
	case j.Branch == "" || !repo.holds(j.Branch, started.hash, j.Commit):
		j.Branch, f.NoBranch = repo.branchOf(j.Commit, j.Branch)
	}
	if head, _ := repo.commit("HEAD"); head.hash != "" && (head.hash == j.Commit || head.hash == j.merge) && repo.isDirty() {
		j.Warning = "the working tree had uncommitted changes"
	}
	if j.SharedHardware {
		// A hosted runner has a new host name for each job, so its hardware names the machine.
		j.Machine = strings.TrimSpace(fmt.Sprintf("%s/%s %s", runtime.GOOS, runtime.GOARCH, cpuid.CPU.BrandName))
	}
	if commit != "" {
		j.merge = ""
	}
	f.Labels, f.Built = j.Labels, cmp.Or(j.merge, j.Commit)
	return f, nil
}

var (
	// mergeQueue is the branch that GitHub makes for an entry in a merge queue, on whichever system it is built.
	mergeQueue = regexp.MustCompile(`^gh-readonly-queue/(.+)/pr-(\d+)-([[:xdigit:]]+)$`)
	// mergeSubject is that of GitHub's temporary merge. In a shallow clone, only this names its parents.
	mergeSubject = regexp.MustCompile(`^Merge ([[:xdigit:]]{40,}) into ([[:xdigit:]]{40,})$`)
)

// followCheckout makes the job its trigger's, unless what was built is on the job's own branch.
// With no clone to tell, it is the trigger's, so that code which is not merged stays off that branch.
func (j *job) followCheckout(repo repository, revision string) (notices []string) {
	built, known := repo.commit(revision)
	t := *j.trigger
	if known && repo.holds(j.Branch, j.Commit, built.hash) {
		if t.pullRequest != "" && t.commit != built.hash {
			notices = []string{fmt.Sprintf("The checkout is on %s, so the results count for that branch, and not for pull request %s. If they are of that, pass --branch and --commit", j.Branch, t.pullRequest)}
		}
		j.Commit = built.hash
		return notices
	}
	switch m := mergeSubject.FindStringSubmatch(built.subject); {
	case m != nil:
		t.commit, j.merge, j.target = m[1], built.hash, m[2]
	case len(built.parents) == 2 && slices.Contains(built.parents, t.commit):
		j.merge = built.hash
	case known && t.pullRequest == "" && t.commit != built.hash:
		return nil // It is neither, and only the clone can tell its branch.
	case known:
		t.commit = built.hash
	}
	j.targetBranch, j.target = cmp.Or(j.targetBranch, j.Branch), cmp.Or(j.target, j.Commit)
	j.pullRequest, j.Branch, j.Commit = t.pullRequest, t.branch, t.commit
	return nil
}

func findJob(env Env, repo repository) (job, error) {
	switch {
	case env("GITHUB_ACTIONS") != "":
		return gitHubJob(env, repo)
	case env("GITLAB_CI") != "":
		return gitLabJob(env), nil
	case env("BUILDKITE") != "":
		return buildkiteJob(env), nil
	case env("CIRCLECI") != "":
		return circleJob(env, repo), nil
	case env("TF_BUILD") != "":
		return azureJob(env), nil
	case env("JENKINS_URL") != "" || env("JENKINS_HOME") != "":
		return jenkinsJob(env, repo), nil
	}
	return job{}, nil
}

// setRef takes the branch, tag or pull request from the name of a git ref. A name without refs/ is a branch.
func (j *job) setRef(ref string) {
	switch kind, name, _ := strings.Cut(strings.TrimPrefix(ref, "refs/"), "/"); {
	case !strings.HasPrefix(ref, "refs/"):
		j.Branch = ref
	case kind == "heads":
		j.Branch = name
	case kind == "tags":
		j.Tag = name
	case kind == "pull":
		j.pullRequest, _, _ = strings.Cut(name, "/")
	case kind == "changes": // Gerrit's are like refs/changes/34/1234/2.
		_, name, _ = strings.Cut(name, "/")
		j.pullRequest, _, _ = strings.Cut(name, "/")
	}
}
