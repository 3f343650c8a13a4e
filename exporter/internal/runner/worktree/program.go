package worktree

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// program returns what to run for a command's name. A script in the clone runs from the same place in
// the worktree, since it may find its files by its own path. It is copied there if the commit lacks it.
func (w *Worktree) program(root *os.Root, name string) (string, error) {
	if filepath.Base(name) == name {
		return name, nil
	}
	inTree := filepath.Join(w.prefix, name)
	if filepath.IsAbs(name) {
		// Git names the clone with its links resolved.
		dir, err := filepath.EvalSymlinks(filepath.Dir(name))
		if err != nil || !isScript(name) {
			return name, nil //nolint:nilerr // Running it says what is wrong.
		}
		inTree, _ = filepath.Rel(w.clone, filepath.Join(dir, filepath.Base(name))) // It is empty on another volume, and so not local.
	}
	if !filepath.IsLocal(inTree) {
		return filepath.Abs(name)
	}
	twin := filepath.Join(w.root, inTree)
	if _, err := os.Stat(twin); err == nil {
		return twin, nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return "", &Failure{Cause: "neither this commit nor your folder has " + name}
	} else if !isScript(name) {
		return "", &Failure{Cause: name + " is not in this commit, and yours is no script: have the command build it, or give its absolute path if it is the same for all commits"}
	}
	script, err := os.ReadFile(name)
	if err == nil {
		err = errors.Join(root.MkdirAll(filepath.Dir(inTree), 0o700), root.WriteFile(inTree, script, info.Mode().Perm()))
	}
	if err != nil {
		return "", &Failure{Cause: "cannot copy " + name + " into the worktree: " + err.Error()}
	}
	return twin, nil
}

// isScript tells text from a compiled program as git does, by the lack of a zero byte near its start.
func isScript(path string) bool {
	const sniffedBytes = 8000
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, sniffedBytes))
	return err == nil && !bytes.Contains(start, []byte{0})
}
