package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/tail"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/notify"
	"github.com/benchtail/benchtail/exporter/internal/serve/sink"
	"github.com/benchtail/benchtail/parsers"
)

// LoadConfig reads a configuration file, and checks all of it that a start would.
func LoadConfig(path string) (config.Config, error) {
	c, err := config.Load(path)
	if err != nil {
		return c, err
	}
	if _, err = ingest.NewReader(c, ""); err == nil {
		_, err = sink.New(c.Sinks, c.Sending, ledger.Deliveries{}, slog.New(slog.DiscardHandler))
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// A reloader applies the formats, the rules, the detection settings and the destinations of a changed configuration file.
type reloader struct {
	*Options
	ingester *ingest.Ingester
	tailer   *tail.Tailer
	judge    *triage.Triage
	notifier *notify.Notifier
	checks   *health.List
	// started is the file as it was at the start, without what flags have added.
	started config.Config
	failure atomic.Pointer[error]
}

// run reloads on each request, until ctx ends.
func (r *reloader) run(ctx context.Context) {
	r.started, _ = config.Load(r.ConfigFile) // It only decides on a warning.
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.Reload:
		}
		err := r.reload(ctx)
		if r.failure.Store(&err); err != nil {
			r.Log.Error("Cannot reload the configuration; the old one stays in force", "err", err)
		}
	}
}

func (r *reloader) reload(ctx context.Context) error {
	next, err := LoadConfig(r.ConfigFile)
	if err != nil {
		return err
	}
	reloaded := r.Config
	reloaded.Formats, reloaded.Rules = next.Formats, next.Rules
	reader, err := ingest.NewReader(reloaded, "")
	if err != nil {
		return err
	}
	r.ingester.SetReader(reader)
	r.tailer.Retry()
	r.Config.SetDetection(next.Detection)
	r.notifier.SetDestinations(next.Destinations(r.Webhooks))
	r.checks.Replace(notify.CheckName, r.notifier.Checks())
	// Neither undoes the reload if it fails: both are done again at the next start.
	if err := errors.Join(r.ingester.RenameHistory(ctx, time.Now()), r.judge.JudgeAll(ctx, time.Now())); err != nil && ctx.Err() == nil {
		r.Log.Error("Cannot apply the new configuration to stored results", "err", err)
	}
	r.Log.Info("Reloaded formats, rules, detection and notify", "file", r.ConfigFile)
	next.Formats, r.started.Formats = parsers.Descriptions{}, parsers.Descriptions{} // They hold functions, which are never equal.
	if next.Rules, next.Detection, next.Notify = r.started.Rules, r.started.Detection, r.started.Notify; !reflect.DeepEqual(next, r.started) {
		r.Log.Warn("Other settings have changed too, and take a restart", "file", r.ConfigFile)
	}
	return nil
}

// problem returns why the last reload failed, or nil.
func (r *reloader) problem() error {
	if err := r.failure.Load(); err != nil {
		return *err
	}
	return nil
}
