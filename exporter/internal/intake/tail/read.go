package tail

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

const (
	// settleTime is how long a file must stay as it is before it is read.
	settleTime = 200 * time.Millisecond
	// longestDelay is how long a file that keeps changing waits before it is read anyway.
	longestDelay = 2 * time.Second
	// lastLinePatience is how long a last line may lack its line break before it
	// counts as finished. If the line grows later, its result is corrected.
	lastLinePatience = 5 * time.Second
	// retryTime is the pause after the ledger or the folder has failed.
	retryTime = 5 * time.Second
	// lookAgainTime is the pause between looks for a drop folder that is gone.
	lookAgainTime = time.Second
	pollTime      = 25 * time.Millisecond
)

// readDue reads the files that have waited long enough, oldest first.
func (t *Tailer) readDue(ctx context.Context, now time.Time) {
	if t.vanished {
		t.recheckRejections(ctx, now)
	}
	names := t.due(now)
	if len(names) == 0 {
		return
	}
	// A Root keeps links from leading out of the folder.
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		t.complain("Cannot open the drop folder", ".", err)
		for _, name := range names {
			t.postpone(name, now.Add(retryTime))
		}
		return
	}
	defer root.Close()

	described := map[string]bool{} // folders whose sidecars have changed
	for ready := range t.prepare(ctx, root.FS(), names) {
		select {
		case p := <-ready:
			if t.commit(ctx, p, now) == ingest.Companion {
				described[path.Dir(names[0])] = true
			}
		case <-ctx.Done(): // A large file may take long to parse, and is read again at the next start.
		}
		names = names[1:]
	}
	t.queueBelow(described, now)
}

func (t *Tailer) due(now time.Time) []string {
	var names []string
	for name, f := range t.waiting {
		if !f.due.After(now) {
			names = append(names, name)
		}
	}
	// Without file system events, only a second look can show that a file has stopped changing.
	names = slices.DeleteFunc(names, func(name string) bool {
		t.look(name, now)
		return t.waiting[name] == nil || t.waiting[name].due.After(now)
	})
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(t.files[a].stamp.Modified, t.files[b].stamp.Modified), cmp.Compare(a, b))
	})
	return names
}

type prepared struct {
	name    string
	version *ingest.Version
	err     error
}

// prepare reads a few files ahead of its caller, and yields them in order.
func (t *Tailer) prepare(ctx context.Context, fsys fs.FS, names []string) <-chan chan prepared {
	ordered := make(chan chan prepared, min(runtime.GOMAXPROCS(0), 4))
	go func() {
		defer close(ordered)
		for _, name := range names {
			if ctx.Err() != nil {
				return
			}
			ready := make(chan prepared, 1)
			ordered <- ready
			go func() {
				version, err := t.ingester.Prepare(ctx, fsys, name, time.Now())
				ready <- prepared{name, version, err}
			}()
		}
	}()
	return ordered
}

// commit stores a file. If its writer may not have finished, it stores only the complete lines.
func (t *Tailer) commit(ctx context.Context, p prepared, now time.Time) ingest.Outcome {
	outcome, waits, err := ingest.Unchanged, false, p.err
	if err == nil && p.version != nil {
		var patience time.Duration
		switch {
		case p.version.Incomplete():
			patience = t.config.IncompleteTimeout.Duration
		case p.version.Unterminated():
			patience = min(lastLinePatience, t.config.IncompleteTimeout.Duration)
		}
		if until := t.files[p.name].changed.Add(patience); until.After(now) {
			t.postpone(p.name, until)
			if waits = true; !t.ingester.CompleteLines(p.version, time.Now()) {
				return outcome
			}
		}
		outcome, err = t.ingester.Commit(ctx, p.version, time.Now())
	}
	if err != nil {
		if ctx.Err() == nil {
			t.log.Error("Cannot store a file; it will be tried again", "file", p.name, "err", err)
		}
		t.postpone(p.name, now.Add(retryTime))
		return outcome
	}
	if !waits {
		delete(t.waiting, p.name)
	}
	return outcome
}

// postpone makes a file wait until the given time, or until it changes.
func (t *Tailer) postpone(name string, until time.Time) {
	f := t.files[name]
	f.since, f.due = time.Time{}, until
}

// queueBelow queues the files in and below dirs.
func (t *Tailer) queueBelow(dirs map[string]bool, now time.Time) {
	if len(dirs) == 0 {
		return
	}
	for name := range t.files {
		for dir := name; dir != "."; {
			if dir = path.Dir(dir); dirs[dir] {
				t.queue(name, now)
				break
			}
		}
	}
}

// recheckRejections runs after a deletion. The deleted file may have been rejected
// itself, or be a bad sidecar that got others rejected.
func (t *Tailer) recheckRejections(ctx context.Context, now time.Time) {
	t.vanished = false
	names, err := t.ingester.Recheck(ctx, func(name string) bool { return t.files[name] != nil }, now)
	if err != nil && ctx.Err() == nil {
		t.log.Error("Cannot bring the list of rejected files up to date", "err", err)
	}
	for _, name := range names {
		t.queue(name, now)
	}
}
