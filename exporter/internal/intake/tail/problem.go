package tail

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
)

// Problem says what was gone or unreadable of the drop folder at the last scan, or
// returns nil. It does not touch the disk, and is safe for concurrent use.
func (t *Tailer) Problem() error {
	if problem := t.problem.Load(); problem != nil {
		return *problem
	}
	return nil
}

// setUnreadable records what a scan of dir could not read.
func (t *Tailer) setUnreadable(dir string, found map[string]error) {
	maps.DeleteFunc(t.unreadable, func(name string, _ error) bool { return within(dir, name) })
	maps.Copy(t.unreadable, found)
	was, problem := t.Problem(), t.describeUnreadable()
	t.problem.Store(&problem)
	switch {
	case problem == nil && was != nil:
		t.log.Info("The drop folder can be read again", "path", t.dir)
	case problem != nil && (was == nil || was.Error() != problem.Error()):
		t.log.Warn("Cannot read all of the drop folder", "err", problem)
	}
}

func (t *Tailer) describeUnreadable() error {
	if len(t.unreadable) == 0 {
		return nil
	}
	name := slices.Min(slices.Collect(maps.Keys(t.unreadable)))
	cause, what := t.unreadable[name], filepath.Join(t.dir, name)
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		return fmt.Errorf("the drop folder %s is gone: %w", what, cause)
	case name == ".":
		return fmt.Errorf("the drop folder %s cannot be read: %w", what, cause)
	case len(t.unreadable) > 1:
		what += fmt.Sprintf(" and %d more", len(t.unreadable)-1)
	}
	return fmt.Errorf("%s in the drop folder cannot be read: %w", what, cause)
}
