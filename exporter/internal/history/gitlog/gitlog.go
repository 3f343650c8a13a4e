// Package gitlog reads the history of branches and releases from a local clone.
// Apart from [Clone.Fetch], it changes nothing there.
package gitlog

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const timeout = 2 * time.Minute

// A Clone is the folder of a git repository.
type Clone string

func (c Clone) git(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", string(c)}, args...)...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = strings.NewReader(input), &stderr, time.Second
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w: %s", args[0], c, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

// Fetch brings the clone up to date with its origin.
func (c Clone) Fetch(ctx context.Context) error {
	_, err := c.git(ctx, "", "fetch", "--quiet", "--prune", "origin")
	return err
}

// Tips returns the last commit of each branch: origin's, or else the clone's own.
func (c Clone) Tips(ctx context.Context) (map[string]string, error) {
	out, err := c.git(ctx, "", "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/", "refs/remotes/origin/")
	tips := map[string]string{}
	for line := range strings.Lines(out) { // In order of name, so origin's come last.
		hash, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/origin/")] = hash
	}
	return tips, err
}

// Log returns the history up to a tip.
func (c Clone) Log(ctx context.Context, tip string) (*Log, error) {
	out, err := c.git(ctx, "", "log", "--first-parent", "--reverse", "--no-show-signature", "--format=%H %P,%ct %aN%x00%s", tip, "--")
	if err != nil {
		return nil, err
	}
	log := &Log{byPrefix: map[string][]int{}}
	for line := range strings.Lines(out) {
		hash, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		parents, rest, _ := strings.Cut(rest, ",")
		at, rest, _ := strings.Cut(rest, " ")
		author, subject, _ := strings.Cut(rest, "\x00")
		seconds, err := strconv.ParseInt(at, 10, 64)
		if err != nil || len(hash) < shortestHash {
			return nil, fmt.Errorf("git log in %s: cannot read the line %q", c, line)
		}
		log.byPrefix[hash[:shortestHash]] = append(log.byPrefix[hash[:shortestHash]], len(log.Commits))
		log.Commits = append(log.Commits, Commit{Hash: hash, Subject: subject, Author: author, Time: time.Unix(seconds, 0), Merge: strings.Contains(parents, " ")})
	}
	if len(log.Commits) == 0 {
		return nil, fmt.Errorf("git log in %s: %s has no commits", c, tip)
	}
	return log, nil
}

// Resolve returns the full hash of each of hashes that the clone has a commit for, on any branch or none.
func (c Clone) Resolve(ctx context.Context, hashes []string) (map[string]string, error) {
	hashes = slices.DeleteFunc(slices.Clone(hashes), func(hash string) bool {
		return len(hash) < shortestHash || strings.Trim(hash, "0123456789abcdef") != ""
	})
	if len(hashes) == 0 {
		return nil, nil
	}
	out, err := c.git(ctx, strings.Join(hashes, "\n")+"\n", "cat-file", "--batch-check=%(objecttype) %(objectname)")
	full := map[string]string{}
	for i, answer := range strings.Split(out, "\n") {
		if hash, ok := strings.CutPrefix(answer, "commit "); ok {
			full[hashes[i]] = hash
		}
	}
	return full, err
}

// Ancestors returns, for each of hashes that the clone has, the others that it descends from.
func (c Clone) Ancestors(ctx context.Context, hashes []string) (map[string][]string, error) {
	full, err := c.Resolve(ctx, hashes)
	if len(full) == 0 {
		return nil, err
	}
	graph, err := c.git(ctx, strings.Join(slices.Collect(maps.Values(full)), "\n")+"\n", "rev-list", "--topo-order", "--reverse", "--parents", "--stdin")
	if err != nil {
		return nil, err
	}
	// Each commit gets a set with a bit for each of hashes that it is, or descends from.
	hashes = slices.Sorted(maps.Keys(full))
	sets := map[string]*big.Int{}
	for i, hash := range hashes {
		sets[full[hash]] = new(big.Int).SetBit(cmp.Or(sets[full[hash]], new(big.Int)), i, 1)
	}
	for line := range strings.Lines(graph) { // Parents come first.
		commits := strings.Fields(line)
		set := cmp.Or(sets[commits[0]], new(big.Int))
		for _, parent := range commits[1:] {
			set.Or(set, cmp.Or(sets[parent], set))
		}
		sets[commits[0]] = set
	}
	ancestors := map[string][]string{}
	for _, hash := range hashes {
		for i, other := range hashes {
			if full[other] != full[hash] && sets[full[hash]].Bit(i) == 1 {
				ancestors[hash] = append(ancestors[hash], other)
			}
		}
	}
	return ancestors, nil
}

// MergeBase returns the last commit that two have in common, or nothing if the clone cannot tell.
func (c Clone) MergeBase(ctx context.Context, a, b string) string {
	out, _ := c.git(ctx, "", "merge-base", "--end-of-options", a, b) // It fails for a commit that it lacks.
	return strings.TrimSpace(out)
}
