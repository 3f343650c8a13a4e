package tail

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// A file is what the tailer knows about one file in the drop folder.
type file struct {
	stamp ledger.Stamp
	// changed is when it was last seen to change, by this machine's clock.
	changed time.Time
	// While it waits to be read: when the wait began, and when it ends.
	since, due time.Time
	// requests counts the times that it was queued, and queued is set while it is in the backlog or being read.
	requests int
	queued   bool
}

// look records the current state of the file or folder at name.
func (t *Tailer) look(name string, now time.Time) {
	if name != "." && t.ingester.Reader().Ignores(name) {
		return
	}
	info, err := os.Lstat(filepath.Join(t.dir, name))
	switch {
	case err == nil && !info.IsDir() && name != ".":
		t.note(name, info, now)
	case t.files[name] != nil && err != nil:
		t.forget(name)
	default:
		t.scan(name, now)
	}
}

// scan records the current state of everything at and below dir, and watches its folders.
func (t *Tailer) scan(dir string, now time.Time) {
	found, unreadable := map[string]bool{}, map[string]error{}
	// The callback handles every error, so the walk itself cannot fail.
	_ = fs.WalkDir(os.DirFS(t.dir), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && name != "." && t.ingester.Reader().Ignores(name) {
			return skip(entry)
		}
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist) && name != ".":
		case err != nil:
			unreadable[name] = err
		case os.SameFile(info, t.dataDir):
			return fs.SkipDir
		case info.IsDir():
			found[name] = true
			t.watch(name) // Watch before listing, so that no new file is missed in between.
		default:
			found[name] = true
			t.note(name, info, now)
		}
		return nil
	})
	t.setUnreadable(dir, unreadable)
	gone := func(name string) bool { return !found[name] && within(dir, name) }
	for name := range t.files {
		if gone(name) {
			t.forget(name)
		}
	}
	for name := range t.watched {
		if gone(name) {
			t.unwatch(name)
		}
	}
}

func within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func (t *Tailer) rescan(now time.Time) {
	t.scan(".", now)
	for _, f := range t.waiting {
		// A file that changed less than a second ago proves nothing: its event may still
		// be on its way.
		t.eventsMissed = t.eventsMissed || f.changed.Equal(now) && now.Sub(time.Unix(0, max(f.stamp.Changed, f.stamp.Modified))) > time.Second
	}
}

// filesPerInterval makes rescans rarer in a large folder, where they are costly, as
// long as events are arriving.
const filesPerInterval = 25_000

func (t *Tailer) rescanPause() time.Duration {
	if t.watcher == nil || t.eventsMissed {
		return t.config.RescanInterval.Duration
	}
	return t.config.RescanInterval.Duration * time.Duration(max(1, len(t.files)/filesPerInterval))
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func (t *Tailer) watch(dir string) {
	if t.watcher == nil {
		return
	}
	t.watched[dir] = true
	if err := t.watcher.Add(filepath.Join(t.dir, dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.complain("Cannot watch every folder; files in some are found by rescans only", ".", err)
	}
}

// unwatch stops watching a folder that has gone. If it has moved, its watch moved
// with it under the old name, and may block a watch under the new one.
func (t *Tailer) unwatch(dir string) {
	delete(t.watched, dir)
	_ = t.watcher.Remove(filepath.Join(t.dir, dir)) // It fails for a deleted folder, whose watch is gone already.
	t.rescanSoon = true
}

// note queues a file if it is new or has changed.
func (t *Tailer) note(name string, info fs.FileInfo, now time.Time) {
	f, stamp := t.files[name], ingest.StampOf(info)
	if f == nil {
		f = new(file)
		t.files[name] = f
	} else if f.stamp == stamp {
		return
	}
	f.stamp, f.changed = stamp, now
	t.queue(name, now)
}

// queue schedules a file to be read once it stops changing, or after longestDelay.
func (t *Tailer) queue(name string, now time.Time) {
	f := t.files[name]
	f.requests++
	if t.waiting[name] == nil || f.since.IsZero() {
		t.waiting[name], f.since = f, now
	}
	f.due = f.changed.Add(settleTime)
	if latest := f.since.Add(longestDelay); f.due.After(latest) {
		f.due = latest
	}
}

func (t *Tailer) forget(name string) {
	delete(t.files, name)
	delete(t.waiting, name)
	t.vanished = true
}
