// Package triage runs the detector over tracks as their results change, and
// keeps what it finds as steps and incidents whose ids last.
package triage

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	cursorName = "steps"
	// An import is judged once it pauses for lull, since part of a history may
	// show steps that the whole does not. Nothing waits past longestWait.
	lull        = 150 * time.Millisecond
	longestWait = 30 * time.Second
	retryTime   = 5 * time.Second
)

// Run keeps the ledger's steps up to date until ctx ends.
func Run(ctx context.Context, l *ledger.Ledger, log *slog.Logger) {
	for ctx.Err() == nil {
		_, grown := l.Head()
		var retry <-chan time.Time
		if err := Sync(ctx, l, time.Now()); err != nil && ctx.Err() == nil {
			log.Error("Cannot look for steps; trying again", "err", err)
			retry = time.After(retryTime)
		}
		select {
		case <-ctx.Done():
		case <-retry:
		case <-grown:
			awaitLull(ctx, l)
		}
	}
}

func awaitLull(ctx context.Context, l *ledger.Ledger) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for {
		_, grown := l.Head()
		select {
		case <-grown:
		case <-time.After(lull):
			return
		case <-ctx.Done():
			return
		}
	}
}

// Sync judges the tracks that have changed since it last did.
func Sync(ctx context.Context, l *ledger.Ledger, now time.Time) error {
	head, _ := l.Head()
	cursor, err := l.Cursor(ctx, cursorName)
	if err != nil || cursor >= head {
		return err
	}
	tracks, err := l.TouchedTracks(ctx, cursor, head)
	if err != nil {
		return err
	}
	// The pushes of a pull request are drafts of one change, not a history.
	tracks = slices.DeleteFunc(tracks, func(t *ledger.Track) bool { return strings.HasPrefix(t.Branch, result.PullRequestPrefix) })

	known := map[ledger.TrackID][]*ledger.Step{}
	for _, s := range l.Steps() {
		known[s.Track] = append(known[s.Track], s)
	}
	judgements := make(map[ledger.TrackID]judgement, len(tracks))
	if err := l.History(ctx, tracks, ledger.Always(), func(t *ledger.Track, points []ledger.Point) error {
		judgements[t.ID] = judge(l, t, points, known[t.ID])
		return nil
	}); err != nil {
		return err
	}

	var steps []ledger.Step
	for _, t := range tracks {
		steps = append(steps, settle(judgements[t.ID].steps, known[t.ID], now)...)
	}
	assignIncidents(l, steps)
	return l.Update(ctx, now, func(tx *ledger.Tx) error {
		for _, s := range steps {
			if err := tx.PutStep(s); err != nil {
				return err
			}
		}
		for _, t := range tracks {
			if err := tx.PutBaseline(t.ID, judgements[t.ID].baseline); err != nil {
				return err
			}
		}
		return tx.MoveCursor(cursorName, head)
	})
}
