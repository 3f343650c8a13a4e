package web

import (
	"context"
	"net/http"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/serve/web/page"
)

func (s *Server) routePages(mux *http.ServeMux) {
	limited := s.queryLimiter() // Pages have their own slots, so that busy dashboards cannot block triage.
	site := page.Site{
		Ledger: s.Ledger, Retractions: s.Retractions.Active, Unsent: s.Outbox.Messages, History: s.History, Alerter: s.Alerter, Config: s.Config, Triage: s.Triage,
		Explainer: s.explainer(), Health: s.Health, Functions: s.Functions,
		Guard: newFormGuard(s.Access).refuse, StatusOf: statusOf, FollowMutes: s.followMutes,
		GrafanaURL: s.GrafanaURL, Ready: s.Ready, Log: s.Log,
		Sinks: func(ctx context.Context) ([]api.Sink, error) { return statusOfSinks(ctx, s.Sinks) },
		Compare: func(ctx context.Context, suite, base string, heads []string) (*compare.Report, int, error) {
			report, err := s.compareSides(ctx, suite, base, heads...)
			if err != nil {
				return nil, compareStatus(err), err
			}
			return report, http.StatusOK, nil
		},
		Limit: func(next http.Handler) http.Handler {
			return limited(func(w http.ResponseWriter, r *http.Request) error {
				next.ServeHTTP(w, r)
				return nil
			})
		},
	}
	site.Route(mux)
}
