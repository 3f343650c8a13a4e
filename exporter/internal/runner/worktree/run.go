package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Command is a benchmark's command line, and where its results are.
type Command struct {
	Args []string
	// Env is added to benchtail's own environment.
	Env []string
	// Results are patterns of the files that it writes. With none, its results are what it prints.
	Results []string
	Timeout time.Duration
}

// A Failure says why one commit gave no results. Others may.
type Failure struct {
	Cause string
	// Output is the end of what the command printed.
	Output string
}

func (f *Failure) Error() string { return f.Cause }

// Run runs a command on a commit, and returns the paths of its results. They last until the next run.
func (w *Worktree) Run(ctx context.Context, commit string, c Command) (paths []string, err error) {
	if err := w.checkOut(ctx, commit); err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	// Git may ignore the results, and those of the last commit must not pass for this one's.
	stale, err := w.glob(c.Results)
	for _, path := range stale {
		err = errors.Join(err, os.RemoveAll(path))
	}
	stdout, outErr := os.Create(filepath.Join(w.temp, "output"))
	stderr, errErr := os.Create(filepath.Join(w.temp, "errors"))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(err, outErr, errErr); err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	cmd := exec.CommandContext(limited, w.program(c.Args[0]), c.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.Dir, stdout, stderr
	cmd.Env = append(append(cmd.Environ(), c.Env...), "BENCHTAIL_COMMIT="+commit)
	killWithChildren(cmd)
	err = cmd.Run()
	fail := func(cause string) error {
		return &Failure{cause, strings.TrimSpace(lastLines(stdout) + "\n" + lastLines(stderr))}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, err
	case limited.Err() != nil:
		return nil, fail(fmt.Sprintf("it took more than %v (see --timeout)", c.Timeout))
	case err != nil:
		return nil, fail("the command failed: " + err.Error())
	case len(c.Results) == 0:
		return []string{stdout.Name()}, nil
	}
	if paths, err = w.glob(c.Results); err == nil && len(paths) == 0 {
		err = fail("the command wrote no file " + strings.Join(c.Results, " or "))
	}
	return paths, err
}

// program finds a script that the commit lacks in the user's folder. It may be newer than the commit, or not be in git.
func (w *Worktree) program(name string) string {
	if filepath.IsAbs(name) || filepath.Base(name) == name {
		return name
	}
	if _, err := os.Stat(filepath.Join(w.Dir, name)); err != nil {
		if own, err := filepath.Abs(name); err == nil {
			return own
		}
	}
	return name
}

func (w *Worktree) glob(patterns []string) (paths []string, err error) {
	for _, pattern := range patterns {
		// What matches is deleted before each run.
		if !filepath.IsLocal(pattern) || filepath.Clean(pattern) == "." {
			return nil, fmt.Errorf("--results %s must be a relative path below the folder that the command runs in", pattern)
		}
		found, err := filepath.Glob(filepath.Join(w.Dir, pattern))
		if err != nil {
			return nil, fmt.Errorf("--results %s: %w", pattern, err)
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

func lastLines(f *os.File) string {
	const maxBytes, maxLines = 2000, 5
	size, _ := f.Seek(0, io.SeekEnd) // If it cannot be read, there is just less to show.
	end, _ := io.ReadAll(io.NewSectionReader(f, max(size-maxBytes, 0), maxBytes))
	lines := strings.Split(strings.TrimSpace(string(end)), "\n")
	return strings.Join(lines[max(len(lines)-maxLines, 0):], "\n")
}
