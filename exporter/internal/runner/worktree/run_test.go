//go:build unix

package worktree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func shell(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// enterClone makes a clone the current folder. Its file sub/level says old in the tag old, and new since.
func enterClone(t *testing.T, prepare string) (dir string) {
	dir = t.TempDir()
	t.Chdir(dir)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	shell(t, `git init -q; git config user.name t; git config user.email t@example.com; mkdir sub; echo old > sub/level; `+prepare+`
		git add .; git commit -qm old; git tag old; echo new > sub/level; git commit -qam new`)
	return dir
}

// runOld runs a command twice on the tag old, and returns its first result.
func runOld(t *testing.T, c Command) (string, error) {
	t.Helper()
	w, err := Add(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	}()
	var paths []string
	c.Timeout = time.Minute
	for range 2 {
		if paths, err = w.Run(t.Context(), "old", c); err != nil {
			return "", err
		}
	}
	out, err := os.ReadFile(paths[0])
	return strings.TrimSpace(string(out)), err
}

func TestTheVariablesOfAHookDoNotLeadBackToTheClone(t *testing.T) {
	for _, names := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE"} {
		t.Run(names, func(t *testing.T) {
			dir := enterClone(t, "")
			const state = "git status --branch --porcelain; git worktree list; ls"
			before := shell(t, "echo work > staged; git add staged; "+state)
			for name := range strings.FieldsSeq(names) {
				t.Setenv(name, filepath.Join(dir, map[string]string{"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index"}[name]))
			}
			got, err := runOld(t, Command{Args: []string{"sh", "-c", "git reset -q --hard; git log -1 --format=%s"}})
			if after := shell(t, state); got != "old" || after != before {
				t.Errorf("got %q and the error %v, and the clone has gone from\n%s\nto\n%s", got, err, before, after)
			}
		})
	}
}

func TestAScriptThatTheCommitLacksRunsInTheWorktree(t *testing.T) {
	for _, c := range []struct{ from, name string }{{".", "tools/run"}, {"sub", "../tools/run"}, {"sub", "CLONE/tools/run"}, {".", "./ignored/run"}} {
		t.Run(c.name, func(t *testing.T) {
			dir := enterClone(t, "echo ignored > .gitignore")
			shell(t, `mkdir tools; printf '#!/bin/sh\ncd "$(dirname "$0")"; touch ../built; cat ../sub/level' > tools/run; chmod +x tools/run; cp -R tools ignored`)
			t.Chdir(filepath.Join(dir, c.from))
			got, err := runOld(t, Command{Args: []string{strings.Replace(c.name, "CLONE", dir, 1)}})
			if _, built := os.Stat(filepath.Join(dir, "built")); got != "old" || built == nil {
				t.Errorf("got %q and the error %v; it wrote into the clone: %v", got, err, built == nil)
			}
		})
	}
}

func TestAProgramThatTheCommitLacksNeedsItsAbsolutePath(t *testing.T) {
	dir := enterClone(t, "")
	shell(t, `ln -s "$(command -v cat)" cat`)
	if _, err := runOld(t, Command{Args: []string{"./cat", "sub/level"}}); err == nil || !strings.Contains(err.Error(), "absolute path") {
		t.Errorf("got the error %v", err)
	}
	if got, err := runOld(t, Command{Args: []string{filepath.Join(dir, "cat"), "sub/level"}}); got != "old" {
		t.Errorf("got %q and the error %v", got, err)
	}
}

func TestResultsAreNotDeletedOutsideTheWorktree(t *testing.T) {
	outside := t.TempDir()
	t.Setenv("OUTSIDE", outside)
	enterClone(t, `ln -s "$OUTSIDE" out; echo precious > out/a.txt`)
	_, err := runOld(t, Command{Args: []string{"true"}, Results: []string{"out/*.txt"}})
	if _, lost := os.Stat(filepath.Join(outside, "a.txt")); lost != nil || !errors.As(err, new(*Failure)) || !strings.Contains(err.Error(), "link") {
		t.Errorf("got the errors %v and %v", err, lost)
	}
}

func TestResultsDoNotMatchTheWorktreesLinkToItsRepository(t *testing.T) {
	enterClone(t, "")
	if got, err := runOld(t, Command{Args: []string{"sh", "-c", "echo result > a"}, Results: []string{"*"}}); got != "result" {
		t.Errorf("got %q and the error %v", got, err)
	}
}
