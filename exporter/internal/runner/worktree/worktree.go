// Package worktree runs a user's command on past commits, in a temporary git worktree.
// The user's own files, branches and index are never touched.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Git runs git in a folder, and returns what it prints.
func Git(ctx context.Context, dir string, args ...string) (string, error) {
	return git(ctx, nil, dir, args...)
}

// git is [Git] with an environment, which is benchtail's own if it is nil.
func git(ctx context.Context, env []string, dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	// A hook that runs on each checkout is meant for the user's own.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Env, cmd.Stderr = env, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}

// A Worktree is a temporary checkout of the repository in the current folder.
type Worktree struct {
	// temp holds root, and the output of commands. Dir is the current folder's twin below root.
	temp, root, Dir string
	// clone is the top of the user's checkout, and prefix the path from there to the current folder.
	clone, prefix string
	// localVariables are those of the environment that tie git to one checkout.
	localVariables []string
}

// Add makes a worktree, which must be closed.
func Add(ctx context.Context) (*Worktree, error) {
	prefix, err := Git(ctx, ".", "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	// A bare repository has no top, and so no scripts of the user's.
	clone, _ := Git(ctx, ".", "rev-parse", "--show-toplevel")
	local, err := Git(ctx, ".", "rev-parse", "--local-env-vars")
	if err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp("", "benchtail-")
	if err != nil {
		return nil, err
	}
	root := filepath.Join(temp, "benchtail")
	// An interruption must not leave half a worktree in the clone's list.
	if _, err := Git(context.WithoutCancel(ctx), ".", "worktree", "add", "--detach", "--no-checkout", root); err != nil {
		return nil, errors.Join(err, os.RemoveAll(temp))
	}
	return &Worktree{temp: temp, root: root, Dir: filepath.Join(root, prefix), clone: clone, prefix: prefix, localVariables: strings.Fields(local)}, nil
}

// isolated returns an environment for what runs in the worktree. A hook or an alias is
// given variables such as GIT_DIR, with which git would act on the user's checkout from any folder.
func (w *Worktree) isolated(env []string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(w.localVariables, name)
	})
}

// Close removes the worktree, also from the clone's list.
func (w *Worktree) Close() error {
	_, err := Git(context.Background(), ".", "worktree", "remove", "--force", "--force", w.root)
	return errors.Join(err, os.RemoveAll(w.temp))
}

// checkOut leaves ignored files in place, so that a build can start from the last one.
func (w *Worktree) checkOut(ctx context.Context, commit string) error {
	env := w.isolated(os.Environ())
	_, err := git(ctx, env, w.root, "checkout", "--quiet", "--force", "--detach", commit)
	if err == nil {
		_, err = git(ctx, env, w.root, "clean", "--quiet", "--force", "-d")
	}
	return err
}
