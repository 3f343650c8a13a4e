package ci

import (
	"context"
	"os/exec"
	"strings"
	"time"
)

// A repository runs git in a folder. Its methods return empty values if git or the
// repository is missing.
type repository struct {
	ctx context.Context
	dir string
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

func (r repository) commit(revision string) (commit, bool) {
	lines := strings.SplitN(r.git("log", "-1", "--no-show-signature", "--format=%H%n%P%n%cI%n%s", "--end-of-options", revision, "--"), "\n", 4)
	if len(lines) < 4 {
		return commit{}, false
	}
	at, err := time.Parse(time.RFC3339, lines[2])
	return commit{hash: lines[0], parents: strings.Fields(lines[1]), time: at, subject: lines[3]}, err == nil
}

func (r repository) branch() string { return r.git("symbolic-ref", "--quiet", "--short", "HEAD") }
