package ci

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

func gitLabJob(env Env) (j job) {
	j.Commit, j.Branch, j.Tag = env("CI_COMMIT_SHA"), cmp.Or(env("CI_COMMIT_BRANCH"), env("CI_COMMIT_REF_NAME")), env("CI_COMMIT_TAG")
	j.pullRequest = cmp.Or(env("CI_MERGE_REQUEST_IID"), env("CI_EXTERNAL_PULL_REQUEST_IID"))
	j.RunKey, j.URL = env("CI_PIPELINE_ID"), env("CI_PIPELINE_URL")
	j.SharedHardware = strings.Contains(env("CI_RUNNER_TAGS"), "saas-") || strings.Contains(env("CI_RUNNER_DESCRIPTION"), "runners-manager.gitlab.com")
	j.target = cmp.Or(env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), env("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
	// It is set only where CI_COMMIT_SHA is a merge made for the pipeline.
	if head := env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"); head != "" {
		j.Commit, j.merge = head, j.Commit
		return j
	}
	j.Subject = env("CI_COMMIT_TITLE")
	j.CommitTime, _ = time.Parse(time.RFC3339, env("CI_COMMIT_TIMESTAMP")) // Unknown if it is not set.
	return j
}

func buildkiteJob(env Env) (j job) {
	j.Branch, j.Tag = env("BUILDKITE_BRANCH"), env("BUILDKITE_TAG")
	j.RunKey, j.URL = cmp.Or(env("BUILDKITE_BUILD_ID"), env("BUILDKITE_BUILD_NUMBER")), env("BUILDKITE_BUILD_URL")
	j.SharedHardware = env("BUILDKITE_COMPUTE_TYPE") == "hosted"
	if commit := env("BUILDKITE_COMMIT"); commit != "HEAD" {
		j.Commit, j.Subject = commit, env("BUILDKITE_MESSAGE")
	}
	if pr := env("BUILDKITE_PULL_REQUEST"); pr != "false" {
		j.pullRequest, j.targetBranch = pr, env("BUILDKITE_PULL_REQUEST_BASE_BRANCH")
	}
	return j
}

func circleJob(env Env, repo repository) (j job) {
	j.Commit, j.Branch, j.Tag = env("CIRCLE_SHA1"), env("CIRCLE_BRANCH"), env("CIRCLE_TAG")
	j.RunKey, j.URL = cmp.Or(env("CIRCLE_WORKFLOW_ID"), env("CIRCLE_BUILD_NUM")), env("CIRCLE_BUILD_URL")
	j.targetBranch = "HEAD" // It names no target, so take origin's default.
	j.pullRequest = env("CIRCLE_PR_NUMBER")
	if number, fromFork := strings.CutPrefix(j.Branch, "pull/"); fromFork {
		j.pullRequest, _, _ = strings.Cut(number, "/")
	} else if url := env("CIRCLE_PULL_REQUEST"); url != "" && j.Tag == "" && !slices.Contains(repo.defaultBranches(), j.Branch) {
		// It is also set on the main branch, while any pull request from there is open.
		j.pullRequest = path.Base(url)
	}
	return j
}

func azureJob(env Env) (j job) {
	j.Commit = env("BUILD_SOURCEVERSION")
	j.setRef(env("BUILD_SOURCEBRANCH"))
	j.SharedHardware = env("AGENT_ISSELFHOSTED") == "0"
	if j.RunKey = env("BUILD_BUILDID"); j.RunKey != "" {
		j.URL = env("SYSTEM_COLLECTIONURI") + cmp.Or(env("SYSTEM_TEAMPROJECTID"), env("SYSTEM_TEAMPROJECT")) + "/_build/results?buildId=" + j.RunKey
	}
	// For a repository on GitHub, the id is not the number that people know.
	j.pullRequest = cmp.Or(env("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER"), env("SYSTEM_PULLREQUEST_PULLREQUESTID"), j.pullRequest)
	j.targetBranch = strings.TrimPrefix(env("SYSTEM_PULLREQUEST_TARGETBRANCH"), "refs/heads/")
	if head := env("SYSTEM_PULLREQUEST_SOURCECOMMITID"); head != "" {
		j.Commit, j.merge = head, j.Commit
	} else {
		j.Subject = env("BUILD_SOURCEVERSIONMESSAGE")
	}
	return j
}

// jenkinsMerge is the subject of the merge of the target into a pull request.
var jenkinsMerge = regexp.MustCompile(`^Merge .* into HEAD$`)

func jenkinsJob(env Env, repo repository) (j job) {
	j.Commit, j.Tag = cmp.Or(env("ghprbActualCommit"), env("GIT_COMMIT")), env("TAG_NAME")
	j.Branch = cmp.Or(env("BRANCH_NAME"), strings.TrimPrefix(strings.TrimPrefix(env("GIT_BRANCH"), "refs/remotes/"), "origin/"))
	j.pullRequest = cmp.Or(env("CHANGE_ID"), env("ghprbPullId"))
	j.targetBranch = cmp.Or(env("CHANGE_TARGET"), env("ghprbTargetBranch"))
	j.RunKey, j.URL = cmp.Or(env("BUILD_TAG"), env("BUILD_NUMBER")), env("BUILD_URL")
	// change takes an event of a plug-in. Once the change is merged, the job may have checked out its target.
	change := func(number, head, target string, merged bool) {
		if j.targetBranch = target; merged {
			j.Branch, j.Commit, j.trigger = target, "", &trigger{pullRequest: number, commit: head}
		} else if j.pullRequest = number; head != "" {
			j.Commit, j.merge = head, j.Commit
		}
	}
	switch {
	case env("GERRIT_EVENT_TYPE") == "change-merged" && env("GERRIT_NEWREV") != "":
		j.Branch, j.Commit = env("GERRIT_BRANCH"), env("GERRIT_NEWREV")
	case env("GERRIT_CHANGE_NUMBER") != "":
		change(env("GERRIT_CHANGE_NUMBER"), env("GERRIT_PATCHSET_REVISION"), env("GERRIT_BRANCH"), env("GERRIT_EVENT_TYPE") == "change-merged")
	case env("GERRIT_REFNAME") != "":
		j.Commit = cmp.Or(env("GERRIT_NEWREV"), j.Commit)
		j.setRef(env("GERRIT_REFNAME"))
	case env("gitlabMergeRequestIid") != "":
		change(env("gitlabMergeRequestIid"), env("gitlabMergeRequestLastCommit"), env("gitlabTargetBranch"), env("gitlabMergeRequestState") == "merged")
	case env("gitlabBranch") != "":
		j.Commit = cmp.Or(env("gitlabAfter"), j.Commit)
		j.setRef(env("gitlabBranch"))
	}
	if built, ok := repo.commit(cmp.Or(j.Commit, "HEAD")); ok && j.pullRequest != "" && len(built.parents) == 2 && jenkinsMerge.MatchString(built.subject) {
		j.Commit, j.merge = built.parents[0], built.hash
	}
	return j
}
