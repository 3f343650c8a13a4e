// Package triage runs the detector over each series as its results change, and
// keeps what it finds as steps, grouped into incidents, with people's decisions.
//
// A step keeps its id as results arrive, as its range moves and across restarts.
// An incident that has alerted keeps its steps. Package alerting decides what fires.
//
// A round of judging passes through these files:
//
//	work.go                  finds the tracks that have changed
//	baseline.go, screen.go   spare most tracks of a large suite or a long history
//	timeline.go              takes out what pools (pool.go) and new environments (boundary.go) add
//	detect.go                runs the detector, and the rank test (shift.go)
//	judge.go                 makes steps of that, and knows the stored ones again (identity.go)
//	incident.go, proof.go    group them, and decide which have enough evidence to alert
//	round.go                 stores the outcome in one transaction
package triage

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const (
	// An import is judged once it pauses for lull, since part of a history may
	// show steps that the whole does not. Nothing waits past longestWait.
	lull        = 100 * time.Millisecond
	longestWait = 30 * time.Second
	// tick is how often repositories and the clock are looked at.
	tick = 10 * time.Second
)

// A Triage keeps the steps of a ledger. It is safe for concurrent use.
type Triage struct {
	// Flush returns once the files in the drop folder have been read.
	Flush func(context.Context) error

	config  *config.Config
	history *history.History
	// judged is called after each look for steps, before the next can begin.
	judged func(context.Context, *history.View, time.Time) error
	ledger ledger.StepWriter
	log    *slog.Logger

	mu sync.Mutex // held while judging
	// view and head are the history and the last journal entry that have been
	// judged. The view is nil until all tracks have been judged once.
	view *history.View
	head int64
	// arrivals and screenings count how often [round.offBaseline] and [round.screen] have
	// looked at each track, which tells when it is its turn to be judged in full.
	arrivals, screenings map[ledger.TrackID]int64
	// onSeries is called for each series that is judged. Only tests set it, to make one fail.
	onSeries func(*history.Series)
	// failed has the suites that could not be judged. The map is replaced, never changed.
	failed atomic.Pointer[map[string]failure]
}

// New returns a Triage for l.
func New(l ledger.StepWriter, h *history.History, c *config.Config, judged func(context.Context, *history.View, time.Time) error, log *slog.Logger) *Triage {
	return &Triage{
		Flush:  func(context.Context) error { return nil },
		config: c, history: h, judged: judged, ledger: l, log: log, arrivals: map[ledger.TrackID]int64{}, screenings: map[ledger.TrackID]int64{},
	}
}

// Run keeps steps and alerts up to date until ctx ends.
func (t *Triage) Run(ctx context.Context) {
	for ctx.Err() == nil {
		before, grown := t.ledger.Head()
		if err := t.Sync(ctx, time.Now()); err != nil && ctx.Err() == nil {
			t.log.Error("Cannot look for steps; trying again", "err", err)
		}
		idleSince := time.Now()
		select {
		case <-ctx.Done():
		case <-time.After(tick):
		case <-grown:
			// One run that comes after a pause is the usual case, and need not wait for more.
			if head, _ := t.ledger.Head(); head > before+1 || time.Since(idleSince) < lull {
				t.awaitLull(ctx)
			}
		}
	}
}

func (t *Triage) awaitLull(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for {
		_, grown := t.ledger.Head()
		select {
		case <-grown:
		case <-time.After(lull):
			return
		case <-ctx.Done():
			return
		}
	}
}

// Sync judges the tracks whose results or order of commits have changed, and
// brings the alerts up to date. The first call judges all, since the settings
// may have changed.
func (t *Triage) Sync(ctx context.Context, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sync(ctx, now, decisions{})
}

// JudgeAll is [Triage.Sync] for all tracks, after the settings have changed. If none has been
// judged yet, that is left to the first Sync.
func (t *Triage) JudgeAll(ctx context.Context, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.view == nil {
		return nil
	}
	t.view = nil
	return t.sync(ctx, now, decisions{})
}

// sync is [Triage.Sync] for a caller that holds mu. It also applies decisions.
func (t *Triage) sync(ctx context.Context, now time.Time, decisions decisions) error {
	head, _ := t.ledger.Head()
	view := t.history.Refresh(ctx)
	// The view may have more than head, which is judged now and again next time.
	newest, _ := t.ledger.Head()
	work, err := t.workSince(ctx, newest, view, now, decisions)
	if err == nil && len(work) > 0 {
		err = t.judgeEach(ctx, view, now, decisions, work)
	}
	if err != nil {
		return err
	}
	t.view, t.head = view, head
	return t.judged(ctx, view, now)
}

func (t *Triage) judgingOf(track *ledger.Track) config.Judging {
	return t.config.JudgingOf(&track.Track, t.ledger.MeasureOf(track).Better)
}
