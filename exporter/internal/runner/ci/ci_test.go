package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/parsers/result"
)

var committed = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_COMMITTER_DATE="+committed.Format(time.RFC3339))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestLabels(t *testing.T) {
	// The checkout is a pull request's head, with the target merged into it.
	repo, nowhere := t.TempDir(), t.TempDir()
	commit := func(subject string) string {
		git(t, repo, "commit", "--allow-empty", "-m", subject, "-m", "A body.")
		return git(t, repo, "rev-parse", "HEAD")
	}
	git(t, repo, "init", "-b", "trunk")
	first := commit("First")
	target := commit("Target")
	git(t, repo, "checkout", "-b", "topic", first)
	head := commit("Head")
	git(t, repo, "merge", "-m", "Merge commit '"+target+"' into HEAD", target)
	merge := git(t, repo, "rev-parse", "HEAD")
	git(t, repo, "update-ref", "refs/remotes/origin/other", head)
	mergeSubject := git(t, repo, "log", "-1", "--format=%s")

	event := func(text string) string {
		name := filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	type env = map[string]string
	for name, tc := range map[string]struct {
		dir, commit string
		env         env
		want        result.Labels
	}{
		"nothing": {nowhere, "", nil, result.Labels{}},
		"git":     {repo, "", nil, result.Labels{Commit: merge, Branch: "topic", Subject: mergeSubject, CommitTime: committed}},
		"a given commit": {repo, first[:8], nil,
			result.Labels{Commit: first, Branch: "topic", Subject: "First", CommitTime: committed}},
		"a given commit that git lacks": {repo, "--help", nil, result.Labels{Commit: "--help", Branch: "topic"}},
		"GitHub pull request": {repo, "", env{
			"GITHUB_ACTIONS": "true", "GITHUB_SHA": merge, "GITHUB_REF": "refs/pull/7/merge", "GITHUB_RUN_ID": "88", "GITHUB_RUN_ATTEMPT": "2",
			"GITHUB_SERVER_URL": "https://example.com", "GITHUB_REPOSITORY": "o/r", "RUNNER_ENVIRONMENT": "github-hosted",
			"GITHUB_EVENT_PATH": event(`{"pull_request": {"number": 7, "head": {"sha": "` + head + `"}, "base": {"sha": "` + first + `"}}}`),
		}, result.Labels{
			Commit: head, Branch: "pr/7", Subject: "Head", CommitTime: committed, RunKey: "88-2", URL: "https://example.com/o/r/actions/runs/88", SharedHardware: true,
			MergeBase: target, MergeBaseTime: committed,
		}},
		"GitHub pull request with no checkout": {nowhere, "", env{
			"GITHUB_ACTIONS": "true", "GITHUB_SHA": "def", "GITHUB_EVENT_PATH": event(`{"pull_request": {"number": 7, "head": {"sha": "abc"}, "base": {"sha": "123"}}}`),
		}, result.Labels{Commit: "abc", Branch: "pr/7", MergeBase: "123"}},
		"Buildkite pull request": {repo, "", env{
			"BUILDKITE": "true", "BUILDKITE_COMMIT": target, "BUILDKITE_PULL_REQUEST": "4", "BUILDKITE_PULL_REQUEST_BASE_BRANCH": "other",
		}, result.Labels{Commit: target, Branch: "pr/4", Subject: "Target", CommitTime: committed, MergeBase: first, MergeBaseTime: committed}},
		"GitHub push with no checkout": {nowhere, "", env{
			"GITHUB_ACTIONS": "true", "GITHUB_SHA": "abc", "GITHUB_REF": "refs/heads/fix/a",
			"GITHUB_EVENT_PATH": event(`{"head_commit": {"id": "abc", "message": "Fix", "timestamp": "2025-03-01T13:00:00+01:00"}}`),
		}, result.Labels{Commit: "abc", Branch: "fix/a", Subject: "Fix", CommitTime: committed}},
		"GitHub job that checks out another commit": {repo, "", env{"GITHUB_ACTIONS": "true", "GITHUB_SHA": first, "GITHUB_REF": "refs/tags/v1"},
			result.Labels{Commit: merge, Branch: "releases", Tag: "v1", Subject: mergeSubject, CommitTime: committed}},
		"GitLab branch": {nowhere, "", env{
			"GITLAB_CI": "true", "CI_COMMIT_SHA": "abc", "CI_COMMIT_BRANCH": "main", "CI_COMMIT_TITLE": "Fix", "CI_COMMIT_TIMESTAMP": "2025-03-01T12:00:00+00:00",
			"CI_PIPELINE_ID": "5", "CI_PIPELINE_URL": "u", "CI_RUNNER_TAGS": `["saas-linux-small-amd64"]`,
		}, result.Labels{Commit: "abc", Branch: "main", Subject: "Fix", CommitTime: committed, RunKey: "5", URL: "u", SharedHardware: true}},
		"GitLab merged results": {repo, "", env{
			"GITLAB_CI": "true", "CI_COMMIT_SHA": merge, "CI_MERGE_REQUEST_IID": "9", "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": head,
		}, result.Labels{Commit: head, Branch: "pr/9", Subject: "Head", CommitTime: committed, MergeBase: target, MergeBaseTime: committed}},
		"Buildkite": {repo, "", env{
			"BUILDKITE": "true", "BUILDKITE_COMMIT": "HEAD", "BUILDKITE_BRANCH": "main", "BUILDKITE_PULL_REQUEST": "false", "BUILDKITE_BUILD_ID": "b", "BUILDKITE_BUILD_URL": "u",
		}, result.Labels{Commit: merge, Branch: "main", Subject: mergeSubject, CommitTime: committed, RunKey: "b", URL: "u"}},
		"Jenkins pull request": {repo, "", env{
			"JENKINS_URL": "j", "GIT_COMMIT": merge, "BRANCH_NAME": "PR-3", "CHANGE_ID": "3", "BUILD_TAG": "jenkins-a-1", "BUILD_URL": "u",
		}, result.Labels{Commit: head, Branch: "pr/3", Subject: "Head", CommitTime: committed, RunKey: "jenkins-a-1", URL: "u", MergeBase: target, MergeBaseTime: committed}},
		"Jenkins branch": {nowhere, "", env{"JENKINS_URL": "j", "GIT_COMMIT": "abc", "GIT_BRANCH": "origin/main"}, result.Labels{Commit: "abc", Branch: "main"}},
	} {
		found, err := Find(t.Context(), func(key string) string { return tc.env[key] }, tc.dir, tc.commit)
		got := found.Labels
		if got.Commit == head && found.Built != merge {
			t.Errorf("%s: %s was built, want the merge", name, found.Built)
		}
		if strings.HasPrefix(got.Machine, runtime.GOOS+"/"+runtime.GOARCH) != tc.want.SharedHardware {
			t.Errorf("%s: the machine is %q", name, got.Machine)
		}
		got.Machine = ""
		if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v\n%s", name, err, diff)
		}
	}
}
