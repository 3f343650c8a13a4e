// Package web serves the daemon's HTTP routes: benchtail's own API, the part of
// the Prometheus API that Grafana calls, /metrics, the health checks and the
// pages.
//
// Every request that changes something is checked against [Access]; reading needs
// no token. Queries, comparisons and pages run under the configured limits on time
// and concurrency. docs/api.md describes the routes.
package web

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/judge/functions"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/query"
	"github.com/benchtail/benchtail/exporter/internal/serve/sink"
)

// A Server holds what the routes depend on.
type Server struct {
	Ledger      ledger.Findings
	Retractions ledger.Retractions
	Outbox      ledger.Outbox
	Backup      func(ctx context.Context, w io.Writer, begin func(size int64)) error
	Engine      *query.Engine
	History     *history.History
	Alerter     *alerting.Alerter
	Triage      *triage.Triage
	Functions   *functions.Finder
	Ingester    *ingest.Ingester
	Metrics     prometheus.Gatherer
	// AlertMetrics is the part of Metrics that the rules need.
	AlertMetrics prometheus.Gatherer
	Sinks        []*sink.Sink
	Doctor       func(context.Context) []api.Finding
	Health       *health.List
	SendTest     func(ctx context.Context, labels map[string]string) []api.Finding
	// Broken returns why nothing can be stored until someone acts, or nil.
	Broken func() error
	Access Access
	Config *config.Config
	Log    *slog.Logger
	// GrafanaURL is empty unless one has been given.
	GrafanaURL string
	// Ready is closed once the files that were there at the start have been read.
	Ready <-chan struct{}
}

// Handler returns the handler of all routes.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(api.Prefix, s.Access.guardChanges(s.ownAPI()))
	s.routePrometheusAPI(mux)
	mux.Handle("GET /metrics", s.scrapes(s.Metrics))
	mux.Handle("GET /metrics/alerts", s.scrapes(s.AlertMetrics))
	mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "benchtail is healthy.") })
	mux.HandleFunc("GET /-/ready", s.ready)
	s.routePages(mux)
	return mux
}

func (s *Server) scrapes(g prometheus.Gatherer) http.Handler {
	return promhttp.HandlerFor(g, promhttp.HandlerOpts{
		// A scrape runs to its end even if its client has given up, so limit how many can pile up.
		MaxRequestsInFlight: 4,
		// If the ledger cannot be read, the health checks must still be heard.
		ErrorHandling: promhttp.ContinueOnError,
		ErrorLog:      slog.NewLogLogger(s.Log.Handler(), slog.LevelError),
	})
}

// ownAPI returns the routes below [api.Prefix].
func (s *Server) ownAPI() http.Handler {
	own, limited := http.NewServeMux(), s.queryLimiter()
	own.Handle("POST "+api.DropsPath, s.uploads())
	own.HandleFunc("GET "+api.FormatsPath, s.formats)
	own.HandleFunc("GET "+api.RunsPath, s.runs)
	own.HandleFunc("GET "+api.StepsPath, s.steps)
	own.HandleFunc("POST "+api.DecisionsPath, s.decide)
	own.HandleFunc("POST "+api.BisectionsPath, s.narrow)
	own.Handle("GET "+api.WhyPath, limited(s.why))
	own.Handle("GET "+api.SensitivityPath, limited(s.sensitivity))
	own.HandleFunc("GET "+api.MutesPath, s.mutes)
	own.HandleFunc("POST "+api.MutesPath, s.mute)
	own.HandleFunc("POST "+api.UnmutePath, s.unmute)
	own.Handle("GET "+api.ComparePath, limited(s.compare))
	own.Handle("GET "+api.SidePath, limited(s.side))
	own.Handle("GET "+api.ProfilesPath+"{id}", limited(s.profile))

	own.HandleFunc("GET "+api.RetractionsPath, s.retractions)
	own.HandleFunc("POST "+api.RetractionsPath, s.retract)
	own.HandleFunc("POST "+api.RestorationsPath, s.restore)
	own.HandleFunc("POST "+api.ReparsePath, s.reparse)
	own.HandleFunc("POST "+api.BackupPath, s.backup)

	own.HandleFunc("GET "+api.SinksPath, s.sinks)
	own.HandleFunc("POST "+api.ResyncPath, s.resync)
	own.HandleFunc("POST "+api.CheckPath, s.check)
	own.HandleFunc("POST "+api.DoctorPath, s.doctor)
	own.HandleFunc("POST "+api.TestNotifyPath, s.testNotify)
	return own
}

func (s *Server) ready(w http.ResponseWriter, _ *http.Request) {
	if err := s.Broken(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	select {
	case <-s.Ready:
		fmt.Fprintln(w, "benchtail is ready.")
	default:
		http.Error(w, "benchtail is still reading the drop folder.", http.StatusServiceUnavailable)
	}
}
