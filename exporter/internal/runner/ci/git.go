package ci

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A repository runs git in a folder. Its methods return empty values if git or the
// repository is missing.
type repository struct {
	ctx context.Context
	dir string
	// fork is "owner:" if this is a clone of a fork, whose branches are not the job's of the same names.
	fork string
}

type commit struct {
	hash, subject string
	parents       []string
	time          time.Time
}

func (r repository) git(args ...string) string {
	cmd := exec.CommandContext(r.ctx, "git", args...)
	cmd.Dir = r.dir
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(string(out), "\n")
}

// problem says why git cannot read a repository that is there, and what to do.
func (r repository) problem() string {
	cmd := exec.CommandContext(r.ctx, "git", "rev-parse", "--git-dir")
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "LC_ALL=C")
	out, err := cmd.CombinedOutput()
	said, _, _ := strings.Cut(strings.TrimPrefix(string(out), "fatal: "), "\n")
	_, noRepository := os.Stat(filepath.Join(r.dir, ".git"))
	const lacking = "No commit, time or branch from git: "
	switch {
	case err == nil, strings.HasPrefix(said, "not a git repository (or any"), said == "" && noRepository != nil:
		return ""
	case said == "":
		return lacking + err.Error() + ". Install it, or pass --commit, --time and --branch"
	case strings.Contains(said, "dubious ownership") || strings.Contains(said, "unsafe repository"):
		return lacking + said + ". If you trust it, run: git config --global --add safe.directory DIR, with that folder"
	}
	return lacking + said + ". Mend that, or pass --commit, --time and --branch"
}

// isDirty reports whether a file that git tracks has been changed. New files are mostly results.
func (r repository) isDirty() bool {
	return r.git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no") != ""
}

func (r repository) commit(revision string) (commit, bool) {
	lines := strings.SplitN(r.git("log", "-1", "--no-show-signature", "--format=%H%n%P%n%cI%n%s", "--end-of-options", revision, "--"), "\n", 4)
	if len(lines) < 4 {
		return commit{}, false
	}
	at, err := time.Parse(time.RFC3339, lines[2])
	return commit{hash: lines[0], parents: strings.Fields(lines[1]), time: at, subject: lines[3]}, err == nil
}

func (r repository) branch() string { return r.git("symbolic-ref", "--quiet", "--short", "HEAD") }
