package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	// A commit may have links that lead anywhere, so files are changed only through root.
	root, err := os.OpenRoot(w.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Git may ignore the results, and those of the last commit must not pass for this one's.
	stale, err := w.glob(root, c.Results)
	for _, path := range stale {
		err = errors.Join(err, root.RemoveAll(path))
	}
	program, programErr := w.program(root, c.Args[0])
	stdout, outErr := os.Create(filepath.Join(w.temp, "output"))
	stderr, errErr := os.Create(filepath.Join(w.temp, "errors"))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(err, programErr, outErr, errErr); err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	cmd := exec.CommandContext(limited, program, c.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.Dir, stdout, stderr
	cmd.Env = append(append(w.isolated(cmd.Environ()), c.Env...), "BENCHTAIL_COMMIT="+commit)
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
	if paths, err = w.glob(root, c.Results); err == nil && len(paths) == 0 {
		err = fail("the command wrote no file " + strings.Join(c.Results, " or "))
	}
	for i, path := range paths {
		paths[i] = filepath.Join(w.root, path)
	}
	return paths, err
}

// glob returns what matches, as paths from the top of the worktree.
func (w *Worktree) glob(root *os.Root, patterns []string) (paths []string, err error) {
	for _, pattern := range patterns {
		// What matches is deleted before each run.
		if !filepath.IsLocal(pattern) || filepath.Clean(pattern) == "." {
			return nil, fmt.Errorf("--results %s must be a relative path below the folder that the command runs in", pattern)
		}
		found, err := fs.Glob(os.DirFS(w.Dir), filepath.ToSlash(filepath.Clean(pattern)))
		if err != nil {
			return nil, fmt.Errorf("--results %s: %w", pattern, err)
		}
		for _, match := range found {
			path := filepath.Join(w.prefix, match)
			if _, err := root.Lstat(path); err != nil {
				return nil, &Failure{Cause: fmt.Sprintf("--results %s must not follow a link out of the worktree, since what matches is deleted: %v", pattern, err)}
			} else if path != ".git" {
				paths = append(paths, path)
			}
		}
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
