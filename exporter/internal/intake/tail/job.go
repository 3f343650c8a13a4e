package tail

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

// A job reads one file in a goroutine of its own, and stores it when its turn comes.
type job struct {
	entry
	// These are as they were when the job started, since the file may change meanwhile.
	requests     int
	changed, now time.Time

	turn   chan time.Time
	cancel context.CancelFunc
	done   chan struct{}

	outcome ingest.Outcome
	until   time.Time // when to read the file again, if at all
}

func (t *Tailer) start(ctx context.Context, e entry, now time.Time) *job {
	ctx, cancel := context.WithCancel(ctx)
	j := &job{entry: e, requests: e.file.requests, changed: e.file.changed, now: now, turn: make(chan time.Time, 1), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		defer cancel()
		if err := t.read(ctx, j); err != nil {
			if j.until = time.Now().Add(retryTime); ctx.Err() == nil {
				t.log.Error("Cannot store a file; it will be tried again", "file", j.name, "err", err)
			}
		}
	}()
	return j
}

// run gives the job its turn, and reports whether it has ended in the time allowed.
func (j *job) run(ctx context.Context, allowed time.Duration) bool {
	j.turn <- time.Now()
	select {
	case <-j.done:
		return true
	case <-time.After(allowed):
	case <-ctx.Done(): // A large file may take long to parse, and is read again at the next start.
	}
	return false
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// read stores a file. If its writer may not have finished, it stores only the complete lines.
func (t *Tailer) read(ctx context.Context, j *job) error {
	// A Root keeps links from leading out of the folder.
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	v, err := t.ingester.PrepareAhead(ctx, root.FS(), j.name, time.Now())
	defer func() { v.Close() }()
	// A slow file arrives when its turn comes, so that its undated runs go before those that overtake it.
	var arrival time.Time
	select {
	case arrival = <-j.turn:
	case <-ctx.Done():
		return ctx.Err()
	}
	if errors.Is(err, ingest.ErrMustWait) {
		v, err = t.ingester.Prepare(ctx, root.FS(), j.name, time.Now())
	}
	if v == nil {
		return err
	}
	// The file that had this name is known under its new one only as long as this one is not stored.
	if t.overtakes(j.entry, v.FormerInode()) {
		j.until = j.now.Add(time.Second)
		return nil
	}
	var patience time.Duration
	switch {
	case v.Incomplete():
		patience = t.config.IncompleteTimeout.Duration
	case v.Unterminated():
		patience = min(lastLinePatience, t.config.IncompleteTimeout.Duration)
	}
	if until := j.changed.Add(patience); until.After(j.now) {
		if j.until = until; !t.ingester.CompleteLines(v, time.Now()) {
			return nil
		}
	}
	j.outcome, err = t.ingester.Commit(ctx, v, arrival)
	return err
}
