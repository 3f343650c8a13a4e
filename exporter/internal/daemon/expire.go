package daemon

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// expire deletes the runs that are past their retention, until ctx ends.
func expire(ctx context.Context, l *ledger.Ledger, retention config.Retention, log *slog.Logger) {
	keep := retention.PullRequests.Duration
	for keep > 0 && ctx.Err() == nil {
		n, err := l.ExpirePullRequests(ctx, time.Now(), keep)
		if n > 0 {
			log.Info("Pull-request runs have expired", "runs", n, "retention.pull_requests", keep)
			debug.FreeOSMemory() // An idle daemon would otherwise be slow to release the memory of their tracks.
		}
		if err != nil && ctx.Err() == nil {
			log.Error("Cannot expire runs; trying again later", "err", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(keep, time.Second), time.Hour)):
		}
	}
}

// expireProfiles deletes the profiles that are past their retention, until ctx ends.
func expireProfiles(ctx context.Context, l *ledger.Ledger, keep time.Duration, log *slog.Logger) {
	for keep > 0 && ctx.Err() == nil {
		n, err := l.ExpireProfiles(ctx, time.Now(), keep)
		if n > 0 {
			log.Info("Profiles have expired", "profiles", n, "retention.profiles", keep)
		}
		if err != nil && ctx.Err() == nil {
			log.Error("Cannot expire profiles; trying again later", "err", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(keep, time.Second), time.Hour)):
		}
	}
}
