// Package page serves the pages on which people look at results and triage steps.
//
// Pages and their charts are rendered on the server, work without JavaScript, and
// load nothing from other sites. Every URL in a page is relative to its <base>
// element, which points at the root, so the pages work under any path prefix
// without being configured for it.
package page

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/judge/explain"
	"github.com/benchtail/benchtail/exporter/internal/judge/functions"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

//go:embed templates assets
var files embed.FS

const contentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'self'; frame-ancestors 'none'"

// A Site holds what the pages depend on.
type Site struct {
	Ledger      ledger.Findings
	History     *history.History
	Alerter     *alerting.Alerter
	Config      *config.Config
	Triage      *triage.Triage
	Explainer   explain.Explainer
	Functions   *functions.Finder
	Health      *health.List
	Retractions func(context.Context) ([]ledger.Retraction, error)
	Unsent      func(context.Context) ([]ledger.Message, error)
	Sinks       func(context.Context) ([]api.Sink, error)
	// Compare compares sides. If it fails, it also returns the HTTP status for the error.
	Compare func(ctx context.Context, suite, base string, heads []string) (*compare.Report, int, error)
	// FollowMutes brings the alerts up to date after a mute has begun or ended.
	FollowMutes func(context.Context) error
	// StatusOf returns the HTTP status for an error from changing the ledger.
	StatusOf func(error) int
	// Limit bounds the time that a page may take, and how many are made at once.
	Limit func(http.Handler) http.Handler
	// Guard returns why a form's request is refused, or "" if it is allowed. It sets
	// wantsToken if the right token in the form's "token" field would get it allowed.
	// For a GET, it says the same about the forms on that page.
	Guard func(http.ResponseWriter, *http.Request) (reason string, wantsToken bool)
	// GrafanaURL is empty if there is nowhere to link to.
	GrafanaURL string
	// Ready is closed once the files that were there at the start have been read.
	Ready <-chan struct{}
	Log   *slog.Logger

	templates *template.Template
	assets    map[string]string
}

// A view is a page ready to be written.
type view struct {
	template string
	// Section is the menu entry that the page belongs to.
	Title, Section string
	Grafana        string
	Body           any
}

// An httpError is an error caused by the request, with the status to reply with.
type httpError struct {
	status int
	text   string
}

func (p httpError) Error() string { return p.text }

func notFound(what, name string) error {
	return httpError{http.StatusNotFound, fmt.Sprintf("There is no %s %q.", what, name)}
}

// Route adds the pages to mux.
func (s *Site) Route(mux *http.ServeMux) {
	s.assets = routeAssets(mux)
	s.templates = template.Must(template.New("").Funcs(templateFunctions()).ParseFS(files, "templates/*.html"))
	for pattern, build := range map[string]func(*http.Request) (view, error){
		"/{$}": s.overview, "/incidents": s.incidents, "/suites": s.suites, "/suite": s.suite, "/sensitivity": s.sensitivity,
		"/runs": s.runs, "/runs/{id}": s.run, "/status": s.status,
	} {
		mux.Handle("GET "+pattern, s.Limit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			v, err := build(r)
			s.write(w, r, http.StatusOK, v, err)
		})))
	}
	mux.Handle("GET /incidents/{id}", s.Limit(http.HandlerFunc(s.showIncident)))
	mux.Handle("GET /tracks/{id}", s.Limit(http.HandlerFunc(s.showWorkload)))
	mux.HandleFunc("POST /decide", s.decide)
	mux.HandleFunc("POST /mute", s.mute)
	mux.Handle("GET /compare", s.Limit(http.HandlerFunc(s.showComparison)))
}

// write renders v or, if err is not nil, an error page.
func (s *Site) write(w http.ResponseWriter, r *http.Request, status int, v view, err error) {
	if err != nil {
		status = http.StatusInternalServerError
		if p, ok := errors.AsType[httpError](err); ok {
			status = p.status
		}
		v = view{template: "error", Title: http.StatusText(status), Body: err.Error()}
	}
	frame := struct {
		view
		Root, Here string
		Assets     map[string]string
		Loading    bool
	}{v, "./" + strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1), here(r), s.assets, !s.ready()}
	var page bytes.Buffer
	if err := errors.Join(
		s.templates.ExecuteTemplate(&page, "top", frame),
		s.templates.ExecuteTemplate(&page, v.template+".html", v.Body),
		s.templates.ExecuteTemplate(&page, "bottom", frame),
	); err != nil {
		s.Log.Error("Cannot make a page", "path", r.URL.Path, "err", err)
		http.Error(w, "The page could not be made: see the daemon's log.", http.StatusInternalServerError)
		return
	}
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", contentSecurityPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "private, no-cache")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // It fails only if the client has gone.
}

func (s *Site) ready() bool {
	select {
	case <-s.Ready:
		return true
	default:
		return false
	}
}
