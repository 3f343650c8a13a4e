package tail

import (
	"cmp"
	"context"
	"path"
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
	// sliceTime is how long files are read before events are looked at again.
	sliceTime = 500 * time.Millisecond
	// readAhead is how many files are parsed at once.
	readAhead = 3
	pollTime  = 25 * time.Millisecond
)

// readDue reads the files that have waited long enough, oldest first. It returns after about
// sliceTime, so that the files that come meanwhile are seen, and leaves the rest in the backlog.
func (t *Tailer) readDue(ctx context.Context, now time.Time) {
	if t.vanished {
		t.recheckRejections(ctx, now)
	}
	described := map[string]bool{} // folders whose sidecars have changed
	defer t.queueBelow(described, now)
	for lane, j := range t.slow {
		if j.ended() {
			delete(t.slow, lane)
			t.finish(j, described, now)
		}
	}
	t.enqueue(t.due(now))

	var ahead []*job
	var held []entry // behind a slow file
	for began := time.Now(); ctx.Err() == nil; ahead = ahead[1:] {
		for len(ahead) < readAhead && len(t.backlog) > 0 && time.Since(began) < sliceTime {
			e := t.backlog[0]
			switch t.backlog = t.backlog[1:]; {
			case t.waiting[e.name] != e.file || e.file.due.After(now): // It has gone or changed.
				t.dequeue(e)
			case t.slow[e.lane] != nil:
				held = append(held, e)
			default:
				ahead = append(ahead, t.start(ctx, e, now))
			}
		}
		if len(ahead) == 0 {
			break
		}
		if j := ahead[0]; j.run(ctx, t.patience()) {
			t.finish(j, described, now)
			continue
		}
		t.slow[ahead[0].lane] = ahead[0]
		for _, j := range ahead[1:] {
			j.cancel()
			held = append(held, j.entry)
		}
		break
	}
	if len(held) > 0 {
		t.backlog = append(held, t.backlog...)
	}
}

// patience is how long a file may keep those of other lanes waiting. Several slow ones must not add up.
func (t *Tailer) patience() time.Duration { return time.Second >> min(2*len(t.slow), 4) }

func (t *Tailer) due(now time.Time) []string {
	var names []string
	for name, f := range t.waiting {
		if !f.queued && !f.due.After(now) {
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

// finish takes in what became of a job.
func (t *Tailer) finish(j *job, described map[string]bool, now time.Time) {
	t.dequeue(j.entry)
	if j.outcome == ingest.Companion {
		described[path.Dir(j.name)] = true
	}
	switch {
	case t.waiting[j.name] != j.file:
	case j.file.requests != j.requests: // It or a sidecar has changed meanwhile.
		j.file.since = time.Time{}
		t.queue(j.name, now)
	case !j.until.IsZero():
		t.postpone(j.name, j.until)
	default:
		delete(t.waiting, j.name)
	}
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
