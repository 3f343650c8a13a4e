// Package daemon connects the stages into the running service: it reads the drop
// folder into the ledger, judges the results, sends them to sinks and serves HTTP.
//
// Background judging and alerting start only once the files that were there at the
// start have been read. [Run] waits for every stage to stop before it closes the
// ledger.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	toolkit "github.com/prometheus/exporter-toolkit/web"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/tail"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/judge/functions"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/notify"
	"github.com/benchtail/benchtail/exporter/internal/serve/query"
	"github.com/benchtail/benchtail/exporter/internal/serve/sink"
	"github.com/benchtail/benchtail/exporter/internal/serve/web"
)

// Options are a daemon's settings.
type Options struct {
	DropsDir, DataDir, Listen string
	Webhooks                  []*url.URL
	// These are the base URLs of the links in alerts. If ExternalURL is nil, the
	// listening address is used. If GrafanaURL is nil, alerts link to the daemon's page.
	ExternalURL, GrafanaURL *url.URL

	// The tokens are as in [web.Access].
	Token, UploadToken string
	// WebConfig is the path of exporter-toolkit's file for TLS and basic authentication, if any.
	WebConfig string

	Config config.Config
	// ConfigFile is read again whenever Reload receives. Both are optional.
	ConfigFile string
	Reload     <-chan os.Signal
	Version    string
	Log        *slog.Logger
	// OnReady is called once the files that were there at the start have been read.
	OnReady func(net.Addr)
}

// Run runs a daemon until ctx ends, or until its HTTP server fails.
func Run(ctx context.Context, o Options) (err error) {
	reader, err := ingest.NewReader(o.Config, "")
	if err != nil {
		return err
	}
	if err := toolkit.Validate(o.WebConfig); err != nil {
		return fmt.Errorf("%s: %w", o.WebConfig, err)
	}
	l, err := ledger.Open(ctx, o.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()

	past := history.New(l.Findings, &o.Config, o.Log)
	engine := query.New(l.Findings, past, o.Config.Limits)
	metrics := newRegistry(l.Results, o.Version)
	engine.ExposeHealth(metrics)
	ingester := ingest.New(reader, l.Drops, o.Log, metrics)
	if err := errors.Join(ingester.UseDataFolder(o.DataDir), ingester.RenameHistory(ctx, time.Now())); err != nil {
		return err
	}
	tailer, err := tail.New(o.DropsDir, o.DataDir, o.Config.Tail, ingester, o.Log)
	if err != nil {
		return err
	}
	sinks, err := sink.New(o.Config.Sinks, o.Config.Sending, l.Deliveries, o.Log)
	if err != nil {
		return err
	}
	for _, s := range sinks {
		if err := s.Register(ctx, time.Now()); err != nil {
			return err
		}
		metrics.MustRegister(s)
	}
	listener, err := net.Listen("tcp", o.Listen)
	if err != nil {
		return fmt.Errorf("%w (--listen chooses another address)", err)
	}

	var stages sync.WaitGroup
	defer stages.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stages.Go(func() { tailer.Run(ctx) })
	checks := new(health.List)
	metrics.MustRegister(checks)
	notifier := notify.New(o.Config.Destinations(o.Webhooks), l.Outbox, l.Alerts, o.Log)
	finder := functions.New(l.Results, o.Config.Limits)
	alerter := alerting.New(l.AlertWriter, past, alerting.Options{
		Config: &o.Config, Destinations: notifier.Destinations, Health: checks, Functions: finder,
		OwnURL: link(o.ExternalURL, "http://"+listener.Addr().String()), GrafanaURL: link(o.GrafanaURL, ""),
	})
	judge := triage.New(l.StepWriter, past, &o.Config, alerter.Update, o.Log)
	judge.Flush = tailer.Flush
	reloads := &reloader{Options: &o, ingester: ingester, tailer: tailer, judge: judge, notifier: notifier, checks: checks}
	checks.Add(healthChecks(tailer, l, judge, reloads, append(notifier.Checks(), alerter.RoutingCheck()), sinks)...)
	stages.Go(func() { reloads.run(ctx) })
	stages.Go(func() { past.KeepFetching(ctx) })
	stages.Go(func() {
		past.Refresh(ctx)
		// Wait, since alerts based on part of a history could be wrong.
		select {
		case <-tailer.CaughtUp():
			judge.Run(ctx)
		case <-ctx.Done():
		}
	})
	stages.Go(func() { expire(ctx, l, o.Config.Retention, o.Log) })
	stages.Go(func() { expireProfiles(ctx, l, o.Config.Retention.Profiles.Duration, o.Log) })
	stages.Go(func() { notifier.Run(ctx) })
	stages.Go(func() { engine.RecordCounters(ctx) })
	// A restart must not clear damage. The ledger keeps what this finds, for its health check.
	stages.Go(func() { _ = l.Check(ctx) })
	gatherer, instance := joinGatherers(metrics, engine), listener.Addr().String()
	if o.ExternalURL != nil {
		instance = o.ExternalURL.Host + o.ExternalURL.Path
	}
	for _, s := range sinks {
		stages.Go(func() { s.Run(ctx) })
		stages.Go(func() { s.PushState(ctx, gatherer, instance) })
	}
	stages.Go(func() {
		select {
		case <-tailer.CaughtUp():
			if ctx.Err() == nil {
				o.OnReady(listener.Addr())
			}
		case <-ctx.Done():
		}
	})

	return o.serve(ctx, listener, &web.Server{
		Ledger: l.Findings, Retractions: l.Retractions, Outbox: l.Outbox, Backup: l.Backup, Engine: engine, History: past, Triage: judge, Alerter: alerter, Config: &o.Config,
		Ingester: ingester, Sinks: sinks, Metrics: gatherer, AlertMetrics: joinGatherers(metrics, prometheus.GathererFunc(engine.GatherAlerts)),
		SendTest: notifier.SendTest, Functions: finder, Health: checks, Broken: ledgerProblem(l, ledger.ErrGone, ledger.ErrDamaged),
		Doctor: func(ctx context.Context) []api.Finding { return o.diagnose(ctx, checks, l, past, alerter, sinks) },
		Access: web.Access{Token: o.Token, UploadToken: o.UploadToken, Loopback: onLoopback(listener)},
		Log:    o.Log, Ready: tailer.CaughtUp(), GrafanaURL: link(o.GrafanaURL, ""),
	})
}

func link(u *url.URL, fallback string) string {
	if u == nil {
		return fallback
	}
	return u.Redacted()
}
