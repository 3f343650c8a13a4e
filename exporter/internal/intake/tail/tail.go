// Package tail watches the drop folder, and hands each file to ingest once its
// writer seems done with it. It never changes anything in the folder.
package tail

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

// A Tailer follows one drop folder.
type Tailer struct {
	dir      string
	dataDir  os.FileInfo
	config   config.Tail
	ingester *ingest.Ingester
	log      *slog.Logger
	caughtUp chan struct{}
	// flushes takes channels that are closed once the files seen so far have been read.
	flushes chan chan struct{}
	// retries holds a request to try the files again that could not be read.
	retries chan struct{}

	watcher  *fsnotify.Watcher // nil where there are no events to be had
	watched  map[string]bool   // folders
	files    map[string]*file  // by slash-separated path below dir
	waiting  map[string]*file  // those of files that are to be read
	backlog  []entry           // those of waiting that are due, in order
	slow     map[string]*job   // by lane: the files that others no longer wait for
	numbered int               // the last entry's number
	unread   sync.Map          // the number of each entry that is not done with, by inode
	// vanished is set when a file has gone since rejections were last checked.
	vanished bool
	// rescanSoon is set when events can no longer be relied on.
	rescanSoon bool
	// eventsMissed is set once a rescan has found what no event told of, as on a network share.
	eventsMissed bool
	// complaints holds the last error logged for a path, so as not to repeat it.
	complaints map[string]string
	// unreadable holds why scans have failed, by path, and problem sums that up for other goroutines.
	unreadable map[string]error
	problem    atomic.Pointer[error]
}

// New returns a Tailer for dir, which it creates if need be. It passes over
// dataDir, should that lie within.
func New(dir, dataDir string, c config.Tail, ingester *ingest.Ingester, log *slog.Logger) (*Tailer, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil { // Runners write here; the umask decides who.
		return nil, fmt.Errorf("create the drop folder: %w", err)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	drops, dropsErr := os.Stat(dir)
	data, dataErr := os.Stat(dataDir)
	if err := errors.Join(dropsErr, dataErr); err != nil {
		return nil, err
	}
	if os.SameFile(drops, data) {
		return nil, errors.New("--drops and --data name the same folder")
	}
	return &Tailer{
		dir: dir, dataDir: data, config: c, ingester: ingester, log: log, caughtUp: make(chan struct{}), flushes: make(chan chan struct{}),
		watched: map[string]bool{}, files: map[string]*file{}, waiting: map[string]*file{}, complaints: map[string]string{}, vanished: true,
		unreadable: map[string]error{}, slow: map[string]*job{}, retries: make(chan struct{}, 1),
	}, nil
}

// CaughtUp is closed once the files that were there at the start have been read.
func (t *Tailer) CaughtUp() <-chan struct{} { return t.caughtUp }

// Flush returns once the files that are in the folder have been read, but for
// those that are still being written.
func (t *Tailer) Flush(ctx context.Context) error {
	done := make(chan struct{})
	for flushes := t.flushes; ; flushes = nil {
		select {
		case flushes <- done:
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Retry has the files that could not be read tried again, as they are at a start.
func (t *Tailer) Retry() {
	select {
	case t.retries <- struct{}{}:
	default:
	}
}

// Run follows the folder until ctx ends.
func (t *Tailer) Run(ctx context.Context) {
	defer t.ingester.Stop()
	var (
		events   <-chan fsnotify.Event
		failures <-chan error
	)
	if watcher, err := fsnotify.NewWatcher(); err != nil {
		t.log.Warn("Cannot watch for changes; files are found by rescans only", "err", err)
	} else {
		defer watcher.Close()
		t.watcher, events, failures = watcher, watcher.Events, watcher.Errors
	}

	t.scan(".", time.Now())
	for _, f := range t.files {
		// It has been as it is since long before anyone watched.
		if written := time.Unix(0, max(f.stamp.Changed, f.stamp.Modified)); written.Before(f.changed) {
			f.changed = written
		}
	}
	rescan := time.After(t.rescanPause())
	var (
		next    <-chan time.Time   // nil while there is nothing to do
		flushes chan chan struct{} // nil until it has caught up, and while one is under way
		retry   <-chan time.Time   // nil while the folder is there
		// flushing is closed once the entries up to awaited, which is known when the files have settled, are read.
		flushing = t.caughtUp
		settled  = time.After(settleTime)
		awaited  int
	)
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			t.lookAtEvents(event, events)
		case err := <-failures:
			t.log.Debug("Events were lost; scanning the drop folder", "err", err)
			t.rescanSoon = true
		case <-rescan:
			t.rescan(time.Now())
			rescan = time.After(t.rescanPause())
		case <-t.retries:
			t.queueBelow(map[string]bool{".": true}, time.Now())
		case now := <-retry:
			t.scan(".", now)
			retry = nil
		case flushing = <-flushes:
			t.scan(".", time.Now()) // Events may still be on their way.
			if flushes, settled = nil, time.After(0); len(t.waiting) > 0 {
				settled = time.After(settleTime)
			}
		case now := <-settled:
			t.readDue(ctx, now)
			settled, awaited = nil, t.numbered
		case now := <-next:
			if t.rescanSoon {
				t.rescanSoon = false
				t.scan(".", now)
			}
			t.readDue(ctx, now)
			next = nil
		}
		if flushing != nil && settled == nil && t.hasRead(awaited) {
			close(flushing)
			flushing, flushes = nil, t.flushes
		}
		if retry == nil && t.unreadable["."] != nil {
			retry = time.After(lookAgainTime) // No event tells of a folder's return.
		}
		if next == nil && (len(t.waiting)+len(t.backlog)+len(t.slow) > 0 || t.vanished || t.rescanSoon) {
			next = time.After(pollTime)
		}
	}
}

// lookAtEvents handles an event and those right behind it, which would else pile up while files are read.
func (t *Tailer) lookAtEvents(event fsnotify.Event, more <-chan fsnotify.Event) {
	for began := time.Now(); ; {
		if name, err := filepath.Rel(t.dir, event.Name); err == nil {
			t.look(filepath.ToSlash(name), time.Now())
		}
		if time.Since(began) > sliceTime/2 {
			return
		}
		select {
		case event = <-more:
		case <-time.After(5 * time.Millisecond):
			return
		}
	}
}

// complain logs an error that lasts, once.
func (t *Tailer) complain(message, name string, err error) {
	if key := message + name; t.complaints[key] != err.Error() {
		t.complaints[key] = err.Error()
		t.log.Warn(message, "path", filepath.Join(t.dir, name), "err", err)
	}
}
