// Package triage runs the detector over tracks as their results change, keeps
// what it finds as steps and incidents whose ids last.
package triage

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const (
	// An import is judged once it pauses for lull, since part of a history may
	// show steps that the whole does not. Nothing waits past longestWait.
	lull        = 100 * time.Millisecond
	longestWait = 30 * time.Second
	// tick is how often repositories and the clock are looked at.
	tick      = 10 * time.Second
	fetchTime = time.Minute
)

// A Triage keeps the steps of a ledger. It is safe for concurrent use.
type Triage struct {
	config  *config.Config
	history *history.History
	// judged is called after each look for steps, before the next can begin.
	judged func(context.Context, *history.View, time.Time) error
	ledger ledger.StepWriter
	log    *slog.Logger

	mu sync.Mutex // held while judging
	// head is the last journal entry that has been judged.
	head int64
	// screenings counts those of each track, which tells when it is its turn to be judged.
	screenings map[ledger.TrackID]int64
	// order is nil until all tracks have been judged once.
	order atomic.Pointer[history.View]
}

// New returns a Triage for l.
func New(l ledger.StepWriter, h *history.History, c *config.Config, judged func(context.Context, *history.View, time.Time) error, log *slog.Logger) *Triage {
	return &Triage{config: c, history: h, judged: judged, ledger: l, log: log, screenings: map[ledger.TrackID]int64{}}
}

// Run keeps steps and alerts up to date until ctx ends.
func (t *Triage) Run(ctx context.Context) {
	var fetching sync.WaitGroup
	defer fetching.Wait()
	for _, r := range t.config.Repositories {
		if r.Fetch {
			fetching.Go(func() { t.keepFetching(ctx, gitlog.Clone(r.Path)) })
		}
	}
	for ctx.Err() == nil {
		_, grown := t.ledger.Head()
		if err := t.Sync(ctx, time.Now()); err != nil && ctx.Err() == nil {
			t.log.Error("Cannot look for steps; trying again", "err", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(tick):
		case <-grown:
			t.awaitLull(ctx)
		}
	}
}

func (t *Triage) keepFetching(ctx context.Context, clone gitlog.Clone) {
	for ctx.Err() == nil {
		if err := clone.Fetch(ctx); err != nil && ctx.Err() == nil {
			t.log.Warn("Cannot fetch a repository", "err", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(fetchTime):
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
	return t.sync(ctx, now, nil)
}

// sync also applies decisions, by step.
func (t *Triage) sync(ctx context.Context, now time.Time, decisions map[ledger.StepID]ledger.Decision) error {
	head, _ := t.ledger.Head()
	order := t.history.Refresh(ctx)
	tracks, rest, err := t.tracksToJudge(ctx, head, order, decisions)
	if err != nil {
		return err
	}
	if len(tracks)+len(rest) > 0 {
		r := t.newRound(order, now, decisions)
		if err := r.judgeAll(ctx, tracks); err != nil {
			return err
		}
		if err := t.ledger.Update(ctx, now, func(tx *ledger.StepTx) error { return r.store(tx, tracks, rest) }); err != nil {
			return err
		}
	}
	t.head = head
	t.order.Store(order)
	return t.judged(ctx, order, now)
}

// tracksToJudge also returns the new standings of changed tracks that need no judging.
func (t *Triage) tracksToJudge(ctx context.Context, head int64, order *history.View, decisions map[ledger.StepID]ledger.Decision) ([]*ledger.Track, map[ledger.TrackID]ledger.TrackState, error) {
	// The pushes of a pull request are drafts of one change, not a history.
	all := func(wanted func(*ledger.Track) bool) []*ledger.Track {
		return slices.DeleteFunc(slices.Clone(t.ledger.Tracks()), func(track *ledger.Track) bool { return ledger.IsPullRequest(track.Branch) || !wanted(track) })
	}
	old := t.order.Load()
	if old == nil {
		return all(func(*ledger.Track) bool { return true }), nil, nil
	}
	touched, err := t.ledger.TouchedTracks(ctx, t.head, head)
	if err != nil {
		return nil, nil, err
	}
	for id := range decisions {
		touched = append(touched, t.ledger.Track(t.ledger.Steps()[id-1].Track))
	}
	// A track's kin in other environments are needed to see one take over.
	wanted, reordered := make(map[kin]bool, len(touched)), order.ChangedSince(old)
	for _, track := range touched {
		wanted[kinOf(track)] = true
	}
	if len(wanted)+len(reordered) == 0 {
		return nil, nil, nil
	}
	tracks := all(func(track *ledger.Track) bool {
		return wanted[kinOf(track)] || reordered[history.Line{Suite: track.Suite, Branch: track.Branch}]
	})
	if len(decisions)+len(reordered) > 0 {
		return tracks, nil, nil
	}
	runs, err := t.ledger.TouchedRuns(ctx, t.head, head)
	if err != nil {
		return nil, nil, err
	}
	return t.screen(ctx, order, tracks, runs)
}

// JudgingOf returns the settings by which a track is judged.
func (t *Triage) JudgingOf(track *ledger.Track) config.Judging {
	return t.config.JudgingOf(&track.Track, t.ledger.MeasureOf(track).Better)
}
