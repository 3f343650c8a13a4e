package ci

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func gitHubJob(env Env) (j job, err error) {
	j.Commit = env("GITHUB_SHA")
	j.SharedHardware = env("RUNNER_ENVIRONMENT") == "github-hosted"
	if id := env("GITHUB_RUN_ID"); id != "" {
		j.RunKey = id + "-" + cmp.Or(env("GITHUB_RUN_ATTEMPT"), "1")
		j.URL = cmp.Or(env("GITHUB_SERVER_URL"), "https://github.com") + "/" + env("GITHUB_REPOSITORY") + "/actions/runs/" + id
	}
	switch kind, name, _ := strings.Cut(strings.TrimPrefix(env("GITHUB_REF"), "refs/"), "/"); kind {
	case "heads":
		j.Branch = name
	case "tags":
		j.Tag = name
	case "pull":
		j.pullRequest, _, _ = strings.Cut(name, "/")
	}

	var event struct {
		PullRequest struct {
			Number     int
			Head, Base struct{ SHA string }
		} `json:"pull_request"`
		HeadCommit struct {
			ID, Message string
			Timestamp   time.Time
		} `json:"head_commit"`
	}
	if path := env("GITHUB_EVENT_PATH"); path != "" {
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &event)
		}
		if err != nil {
			return j, fmt.Errorf("read GITHUB_EVENT_PATH: %w", err)
		}
	}
	if pr := event.PullRequest; pr.Head.SHA != "" {
		j.Commit, j.merge, j.target = pr.Head.SHA, j.Commit, pr.Base.SHA
		if pr.Number != 0 {
			j.pullRequest = strconv.Itoa(pr.Number)
		}
	} else if head := event.HeadCommit; head.ID == j.Commit {
		j.CommitTime, j.Subject = head.Timestamp, head.Message
	}
	return j, nil
}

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

// jenkinsMerge is the subject of the merge of the target into a pull request.
var jenkinsMerge = regexp.MustCompile(`^Merge .* into HEAD$`)

func jenkinsJob(env Env, repo repository) (j job) {
	j.Commit, j.Tag = cmp.Or(env("ghprbActualCommit"), env("GIT_COMMIT")), env("TAG_NAME")
	j.Branch = cmp.Or(env("BRANCH_NAME"), strings.TrimPrefix(strings.TrimPrefix(env("GIT_BRANCH"), "refs/remotes/"), "origin/"))
	j.pullRequest = cmp.Or(env("CHANGE_ID"), env("ghprbPullId"))
	j.targetBranch = cmp.Or(env("CHANGE_TARGET"), env("ghprbTargetBranch"))
	j.RunKey, j.URL = cmp.Or(env("BUILD_TAG"), env("BUILD_NUMBER")), env("BUILD_URL")
	if built, ok := repo.commit(cmp.Or(j.Commit, "HEAD")); ok && j.pullRequest != "" && len(built.parents) == 2 && jenkinsMerge.MatchString(built.subject) {
		j.Commit, j.merge = built.parents[0], built.hash
	}
	return j
}
