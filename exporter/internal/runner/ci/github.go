package ci

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"
)

type gitHubPullRequest struct {
	Number     json.Number
	Head, Base struct{ SHA string }
}

type gitHubRepository struct {
	FullName string `json:"full_name"`
}

// A gitHubEvent has the parts of each kind of event that say what it is about.
type gitHubEvent struct {
	PullRequest gitHubPullRequest `json:"pull_request"`
	HeadCommit  struct {
		ID, Message string
		Timestamp   time.Time
	} `json:"head_commit"`
	Issue struct {
		Number      json.Number
		PullRequest *struct{} `json:"pull_request"`
	}
	WorkflowRun struct {
		Event          string
		HeadSHA        string              `json:"head_sha"`
		HeadBranch     string              `json:"head_branch"`
		HeadRepository gitHubRepository    `json:"head_repository"`
		PullRequests   []gitHubPullRequest `json:"pull_requests"`
	} `json:"workflow_run"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
}

func gitHubJob(env Env, repo repository) (j job, err error) {
	name := env("GITHUB_REPOSITORY")
	j.Commit = env("GITHUB_SHA")
	j.SharedHardware = env("RUNNER_ENVIRONMENT") == "github-hosted"
	if id := env("GITHUB_RUN_ID"); id != "" {
		j.RunKey = id + "-" + cmp.Or(env("GITHUB_RUN_ATTEMPT"), "1")
		j.URL = cmp.Or(env("GITHUB_SERVER_URL"), "https://github.com") + "/" + name + "/actions/runs/" + id
	}
	j.setRef(env("GITHUB_REF"))
	j.anyCommit = cmp.Or(env("GITHUB_EVENT_NAME"), "push") != "push" || name != "" && strings.Contains(repo.git("remote", "get-url", "origin"), name)

	var event gitHubEvent
	if path := env("GITHUB_EVENT_PATH"); path != "" {
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &event)
		}
		if err != nil {
			return j, fmt.Errorf("read GITHUB_EVENT_PATH: %w", err)
		}
	}
	switch pr, run := event.PullRequest, event.WorkflowRun; {
	case pr.Head.SHA != "" && j.Branch != "": // pull_request_target, or one that has been merged
		j.trigger, j.target = &trigger{pullRequest: pr.Number.String(), commit: pr.Head.SHA}, pr.Base.SHA
	case pr.Head.SHA != "":
		j.Commit, j.merge, j.target = pr.Head.SHA, j.Commit, pr.Base.SHA
		j.pullRequest = cmp.Or(pr.Number.String(), j.pullRequest)
	case event.Issue.PullRequest != nil:
		j.trigger = &trigger{pullRequest: event.Issue.Number.String()}
	case run.HeadSHA != "":
		j.trigger = &trigger{branch: run.HeadBranch, commit: run.HeadSHA}
		// A run of a branch also lists the pull requests from that branch, and one from a fork lists none.
		if len(run.PullRequests) > 0 && run.Event != "push" {
			j.trigger.pullRequest, j.target = run.PullRequests[0].Number.String(), run.PullRequests[0].Base.SHA
		} else if m := mergeQueue.FindStringSubmatch(run.HeadBranch); m != nil {
			j.trigger.pullRequest, j.target = m[2], m[3]
		} else if fork := run.HeadRepository.FullName; fork != "" && fork != name {
			owner, _, _ := strings.Cut(fork, "/")
			j.trigger.branch = owner + ":" + run.HeadBranch // Its own branch may well be named main.
		}
	case event.HeadCommit.ID == j.Commit:
		j.CommitTime, j.Subject = event.HeadCommit.Timestamp, event.HeadCommit.Message
	}
	j.target = cmp.Or(j.target, event.MergeGroup.BaseSHA)
	return j, nil
}

// ownerAndName is the end of a repository's URL.
var ownerAndName = regexp.MustCompile(`:(?:.*/)?([^/]+)/([^/]+?)(?:\.git)?/?$`)

// forkOwner returns "owner:" if the checkout is of a fork of the job's repository. Another owner's
// repository of another name is taken for one only in a job that other code has started.
func forkOwner(repo repository, own string, triggered bool) string {
	owner, name, ok := strings.Cut(own, "/")
	m := ownerAndName.FindStringSubmatch(repo.git("config", "remote.origin.url"))
	if !ok || m == nil || strings.EqualFold(m[1], owner) || !triggered && !strings.EqualFold(m[2], name) {
		return ""
	}
	return m[1] + ":"
}
