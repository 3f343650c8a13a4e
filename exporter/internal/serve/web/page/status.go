package page

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
)

const rejectionsPerPage = 50

// isUnhealthy reports whether a sink needs someone to act, and not just time to catch up.
func isUnhealthy(s api.Sink) bool {
	return s.State == api.SinkDiffers || s.State == api.SinkFailing || s.State == api.SinkPaused
}

// sinkState writes a sink's state in plain words, where its name in the API is not.
func sinkState(state string) string {
	return cmp.Or(map[string]string{api.SinkEqual: "up to date", api.SinkUnverified: "not checked yet"}[state], state)
}

func (s *Site) status(r *http.Request) (view, error) {
	type sinkRow struct {
		api.Sink
		Unhealthy bool
	}
	var body struct {
		Warnings  []history.Warning
		Sinks     []sinkRow
		Rejected  []ledger.Rejection
		Pager     pager
		Stray     []ledger.Rejection
		MoreStray int
		Mutes     []muteRow
		Checks    []health.Result
	}
	body.Checks = s.Health.Run(time.Now())
	body.Warnings, body.Mutes = s.History.View().Warnings(), s.listMutes()
	rejections, err := s.Ledger.Rejections(r.Context())
	strays, straysErr := s.Ledger.StrayFiles(r.Context())
	body.Stray = strays[:min(len(strays), rejectionsPerPage)]
	body.MoreStray = len(strays) - len(body.Stray)
	sinks, sinksErr := s.Sinks(r.Context())
	for _, sink := range sinks {
		body.Sinks = append(body.Sinks, sinkRow{sink, isUnhealthy(sink)})
	}
	slices.SortStableFunc(rejections, func(a, b ledger.Rejection) int { return b.At.Compare(a.At) })
	body.Rejected, body.Pager = paginate(r, rejections, rejectionsPerPage)
	return view{template: "status", Title: "Status", Section: "status", Grafana: s.dashboard(series.PipelineDashboard), Body: body}, cmp.Or(err, straysErr, sinksErr)
}
