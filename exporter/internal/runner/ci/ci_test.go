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

func TestNoCommitGetsABranchThatItIsNotOn(t *testing.T) {
	origin := t.TempDir()
	commit := func(subject string) string {
		git(t, origin, "commit", "--allow-empty", "-m", subject)
		return git(t, origin, "rev-parse", "HEAD")
	}
	git(t, origin, "init", "-b", "main")
	old, tip := commit("Old"), commit("Tip")
	git(t, origin, "checkout", "-b", "topic", old)
	head := commit("Head")
	git(t, origin, "checkout", "--detach", tip)
	git(t, origin, "merge", "-m", "Merge "+head+" into "+tip, head)
	merge := git(t, origin, "rev-parse", "HEAD")
	git(t, origin, "checkout", "--detach", old)
	forked := commit("Forked")
	git(t, origin, "update-ref", "refs/pull/9/head", forked)
	git(t, origin, "update-ref", "refs/pull/7/merge", merge)
	git(t, origin, "checkout", "main")

	type env = map[string]string
	gitHub := func(name, event string) env {
		path := filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(path, []byte(event), 0o600); err != nil {
			t.Fatal(err)
		}
		return env{"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": path, "GITHUB_REF": "refs/heads/main", "GITHUB_SHA": tip, "GITHUB_REPOSITORY": "o/r"}
	}
	with := func(e env, key, value string) env { e[key] = value; return e }
	var (
		comment  = gitHub("issue_comment", `{"issue": {"number": 7, "pull_request": {"url": "u"}}}`)
		target   = gitHub("pull_request_target", `{"pull_request": {"number": 7, "head": {"sha": "`+head+`"}, "base": {"sha": "`+tip+`"}}}`)
		after    = gitHub("workflow_run", `{"workflow_run": {"event": "pull_request", "head_sha": "`+head+`", "head_branch": "topic", "pull_requests": [{"number": 7}]}}`)
		fork     = gitHub("workflow_run", `{"workflow_run": {"event": "pull_request", "head_sha": "`+forked+`", "head_branch": "main", "head_repository": {"full_name": "f/r"}}}`)
		pushed   = gitHub("workflow_run", `{"workflow_run": {"event": "push", "head_sha": "`+old+`", "head_branch": "main", "head_repository": {"full_name": "o/r"}}}`)
		dispatch = gitHub("workflow_dispatch", `{}`)
		queue    = with(with(gitHub("merge_group", `{}`), "GITHUB_REF", "refs/heads/gh-readonly-queue/main/pr-7-"+tip), "GITHUB_SHA", merge)
		jenkins  = func(e env) env { return with(e, "JENKINS_URL", "j") }
	)
	// A shallow checkout has the one commit, as actions/checkout leaves it. A whole one has all branches.
	for name, c := range map[string]struct {
		env      env
		checkout string
		whole    bool
		want     string
	}{
		"a comment, with the head":         {comment, head, false, "pr/7 " + head + " on " + tip},
		"a comment, with the merge":        {comment, merge, false, "pr/7 " + head + " on " + tip},
		"a comment, with the branch":       {comment, tip, false, "main " + tip},
		"a comment, with no checkout":      {comment, "", false, "pr/7  on " + tip},
		"the target":                       {target, tip, false, "main " + tip},
		"the target's event, the head":     {target, head, true, "pr/7 " + head + " on " + old},
		"after a pull request's run":       {after, head, false, "pr/7 " + head},
		"after a fork's run":               {fork, forked, false, "f:main " + forked},
		"after a push":                     {pushed, old, false, "main " + old},
		"by hand, with an older commit":    {dispatch, old, true, "main " + old},
		"by hand, with a branch":           {dispatch, head, true, "topic " + head},
		"by hand, with a pull request":     {dispatch, "refs/pull/9/head", false, "pr/9 " + forked},
		"by hand, with an unknown commit":  {dispatch, head, false, "nothing shows that commit"},
		"a merge queue":                    {queue, merge, false, "pr/7 " + merge + " on " + tip},
		"detached on the main branch":      {nil, old, true, "main " + old},
		"detached on another":              {nil, head, true, "topic " + head},
		"detached on none":                 {nil, forked, true, "is on no branch"},
		"CircleCI":                         {env{"CIRCLECI": "true", "CIRCLE_SHA1": head, "CIRCLE_BRANCH": "topic", "CIRCLE_PULL_REQUEST": "https://example.com/o/r/pull/7"}, head, true, "pr/7 " + head + " on " + old},
		"CircleCI, a fork":                 {env{"CIRCLECI": "true", "CIRCLE_SHA1": forked, "CIRCLE_BRANCH": "pull/9"}, forked, false, "pr/9 " + forked},
		"CircleCI, a request from main":    {env{"CIRCLECI": "true", "CIRCLE_SHA1": tip, "CIRCLE_BRANCH": "main", "CIRCLE_PULL_REQUEST": "https://example.com/o/r/pull/8"}, tip, true, "main " + tip},
		"Azure":                            {env{"TF_BUILD": "True", "BUILD_SOURCEVERSION": head, "BUILD_SOURCEBRANCH": "refs/heads/a/b"}, head, false, "a/b " + head},
		"Azure, a pull request":            {env{"TF_BUILD": "True", "BUILD_SOURCEVERSION": merge, "BUILD_SOURCEBRANCH": "refs/pull/7/merge", "SYSTEM_PULLREQUEST_PULLREQUESTID": "123456", "SYSTEM_PULLREQUEST_PULLREQUESTNUMBER": "7", "SYSTEM_PULLREQUEST_SOURCECOMMITID": head}, merge, true, "pr/7 " + head + " on " + tip},
		"Gerrit":                           {jenkins(env{"GIT_BRANCH": "origin/main", "GERRIT_CHANGE_NUMBER": "7", "GERRIT_BRANCH": "main", "GERRIT_PATCHSET_REVISION": head}), head, true, "pr/7 " + head + " on " + old},
		"Gerrit, merged":                   {jenkins(env{"GERRIT_EVENT_TYPE": "change-merged", "GERRIT_CHANGE_NUMBER": "7", "GERRIT_BRANCH": "main", "GERRIT_NEWREV": tip}), tip, false, "main " + tip},
		"Gerrit, a ref":                    {jenkins(env{"GERRIT_REFNAME": "refs/changes/07/7/2", "GERRIT_NEWREV": head}), head, false, "pr/7 " + head},
		"GitLab's plug-in":                 {jenkins(env{"GIT_BRANCH": "origin/main", "GIT_COMMIT": merge, "gitlabMergeRequestIid": "7", "gitlabMergeRequestLastCommit": head, "gitlabTargetBranch": "main"}), merge, true, "pr/7 " + head + " on " + tip},
		"GitLab's plug-in, merged":         {jenkins(env{"gitlabMergeRequestIid": "7", "gitlabMergeRequestState": "merged", "gitlabMergeRequestLastCommit": head, "gitlabTargetBranch": "main"}), tip, true, "main " + tip},
		"GitLab's plug-in, a plain branch": {jenkins(env{"gitlabBranch": "topic", "gitlabAfter": head}), head, false, "topic " + head},
	} {
		dir := t.TempDir()
		if c.whole {
			git(t, dir, "clone", origin, ".")
			git(t, dir, "fetch", "origin", c.checkout)
		} else if c.checkout != "" {
			git(t, dir, "init")
			git(t, dir, "fetch", "--depth=1", "file://"+origin, strings.Replace(c.checkout, "/head", "/head:refs/remotes/pull/9/head", 1))
		}
		if c.checkout != "" {
			git(t, dir, "checkout", "--detach", "FETCH_HEAD")
		}
		f, err := Find(t.Context(), func(key string) string { return c.env[key] }, dir, "")
		got := f.Branch + " " + f.Commit + " on " + f.MergeBase
		if f.NoBranch != nil && f.Branch == "" && strings.Contains(f.NoBranch.Error(), c.want) {
			continue
		}
		if err != nil || f.NoBranch != nil || !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s (%v, %v), want %s", name, got, f.NoBranch, err, c.want)
		}
	}
}

func TestGitsRefusalIsSaidWithItsRemedy(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "init")
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "true")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "true")
	for dir, want := range map[string]int{dir: 1, t.TempDir(): 0} {
		f, err := Find(t.Context(), func(string) string { return "" }, dir, "")
		if err != nil || len(f.Notices) != want || want > 0 && !strings.Contains(f.Notices[0], "safe.directory") {
			t.Errorf("got %q and the error %v", f.Notices, err)
		}
	}
}

func TestAForksMainIsNotTheJobs(t *testing.T) {
	// This is what actions/checkout leaves, given the repository and the ref of a pull request's head.
	dir := t.TempDir()
	git(t, dir, "init", "-b", "main")
	git(t, dir, "commit", "--allow-empty", "-m", "Not merged")
	head := git(t, dir, "rev-parse", "HEAD")
	git(t, dir, "update-ref", "refs/remotes/origin/main", head)
	const comment = `{"issue": {"number": 7, "pull_request": {}}}`
	for _, c := range []struct{ origin, name, event, want string }{
		{"https://example.com/f/r", "pull_request_target", `{"pull_request": {"number": 7, "head": {"sha": "` + head + `"}}}`, "pr/7"},
		{"git@example.com:f/renamed.git", "issue_comment", comment, "pr/7"},
		{"https://example.com/f/r", "workflow_run", `{"workflow_run": {"head_sha": "` + head + `", "head_branch": "main", "head_repository": {"full_name": "f/r"}}}`, "f:main"},
		{"https://example.com/f/r", "workflow_dispatch", `{}`, "f:main"},
		{"https://example.com/O/r.git", "issue_comment", comment, "main"},
		{"https://example.com/o/product", "schedule", `{}`, "main"},
	} {
		path := filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(path, []byte(c.event), 0o600); err != nil {
			t.Fatal(err)
		}
		git(t, dir, "config", "remote.origin.url", c.origin)
		env := map[string]string{
			"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": c.name, "GITHUB_EVENT_PATH": path,
			"GITHUB_REF": "refs/heads/main", "GITHUB_SHA": strings.Repeat("1", 40), "GITHUB_REPOSITORY": "o/r",
		}
		f, err := Find(t.Context(), func(key string) string { return env[key] }, dir, "")
		if err != nil || f.Branch != c.want || f.Commit != head || f.NoBranch != nil {
			t.Errorf("%s of %s: got the branch %q (%v, %v), want %q", c.name, c.origin, f.Branch, f.NoBranch, err, c.want)
		}
	}
}
