// Package daemon joins the stages into the running service.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/notify"
	"github.com/benchtail/benchtail/exporter/internal/query"
	"github.com/benchtail/benchtail/exporter/internal/sink"
	"github.com/benchtail/benchtail/exporter/internal/tail"
	"github.com/benchtail/benchtail/exporter/internal/triage"
	"github.com/benchtail/benchtail/exporter/internal/web"
)

const (
	readHeaderTimeout = 10 * time.Second
	defaultGrafanaURL = "http://localhost:3000"
	shutdownTimeout   = 3 * time.Second
)

// Options are a daemon's settings.
type Options struct {
	DropsDir, DataDir, Listen string
	// The sinks and the webhook are optional.
	Prometheus, RemoteWrite, Webhook *url.URL
	// The links in alerts lead to these. The first is Listen's if it is nil.
	ExternalURL, GrafanaURL *url.URL

	// Token, if set, must come with every change over HTTP.
	Token   string
	Config  config.Config
	Version string
	Log     *slog.Logger
	// OnReady is called once the files that were there at the start have been read.
	OnReady func(net.Addr)
}

// Run runs a daemon until ctx ends, or until it can serve no longer.
func Run(ctx context.Context, o Options) (err error) {
	reader, err := ingest.NewReader(o.Config, "")
	if err != nil {
		return err
	}
	targets, err := o.targets()
	if err != nil {
		return err
	}
	l, err := ledger.Open(ctx, o.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()

	engine := query.New(l, o.Config.Limits)
	metrics := newRegistry(l, o.Version)
	engine.AnswerHealth(metrics)
	state := prometheus.NewRegistry()
	state.MustRegister(engine)
	ingester := ingest.New(reader, l, o.Log, metrics)
	if err := ingester.RenameHistory(ctx, time.Now()); err != nil {
		return err
	}
	tailer, err := tail.New(o.DropsDir, o.DataDir, o.Config.Tail, ingester, o.Log)
	if err != nil {
		return err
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
	judge := triage.New(l, triage.Options{
		Config: o.Config, Post: o.Webhook != nil,
		OwnURL: link(o.ExternalURL, "http://"+listener.Addr().String()), GrafanaURL: link(o.GrafanaURL, defaultGrafanaURL),
	}, o.Log)
	stages.Go(func() {
		// Alerts about a history that is still being read would be premature.
		select {
		case <-tailer.CaughtUp():
			judge.Run(ctx)
		case <-ctx.Done():
		}
	})
	stages.Go(func() { expire(ctx, l, o.Config.Retention, o.Log) })
	if o.Webhook != nil {
		stages.Go(func() { (&notify.Webhook{URL: o.Webhook, Ledger: l, Log: o.Log}).Run(ctx) })
	}
	for _, target := range targets {
		s := sink.New(target, l, o.Config.Sending.QuietPeriod, o.Log)
		metrics.MustRegister(s)
		stages.Go(func() { s.Run(ctx) })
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

	routes := web.Server{Ledger: l, Engine: engine, Triage: judge, Ingester: ingester, Token: o.Token, Metrics: prometheus.Gatherers{metrics, state}, Log: o.Log, Ready: tailer.CaughtUp()}
	return serve(ctx, listener, routes.Handler(), o.Log)
}

func link(u *url.URL, fallback string) string {
	if u == nil {
		return fallback
	}
	return u.Redacted()
}

func (o *Options) targets() ([]sink.Target, error) {
	var targets []sink.Target
	for _, kind := range []struct {
		url *url.URL
		new func(*url.URL) (sink.Target, error)
	}{{o.Prometheus, sink.Prometheus}, {o.RemoteWrite, sink.RemoteWrite}} {
		if kind.url != nil {
			target, err := kind.new(kind.url)
			if err != nil {
				return nil, err
			}
			targets = append(targets, target)
		}
	}
	return targets, nil
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: readHeaderTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
