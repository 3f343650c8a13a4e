package web_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/query"
	"github.com/benchtail/benchtail/exporter/internal/web"
)

func handler(t *testing.T) http.Handler {
	l := ledgertest.Open(t, t.TempDir())
	ledgertest.AddRun(t, l, ledgertest.Labels("c"), time.UnixMilli(1_700_000_000_250), ledgertest.Time(`x\y`, 2.5e-9), ledgertest.Time("z", 1))
	s := web.Server{Ledger: l, Engine: query.New(l, config.Default().Limits, time.Now), Metrics: prometheus.NewRegistry(), Log: slog.New(slog.DiscardHandler)}
	return s.Handler()
}

func TestPrometheusAPIByGetAndPost(t *testing.T) {
	h := handler(t)
	for _, tc := range []struct {
		route, form string
		status      int
		want        string
	}{
		{"query", "query=1%2B1&time=4", 200, `{"status":"success","data":{"resultType":"scalar","result":[4,"2"]}}`},
		{"query", `query="a"&time=4.5`, 200, `{"resultType":"string","result":[4.5,"a"]}`},
		{"query", "query=nothing", 200, `"result":[]`},
		{"query", "query=bench_track_seconds[1m]&time=1700000001", 200, `"workload":"x\\y"},"values":[[1700000000.25,"2.5e-09"]]}`},
		{"query", "query=bench_track_seconds&time=1700000001&limit=1", 200, `]},"warnings":["results truncated due to limit"]}`},
		{"query", "query=bench_track_seconds&time=1700003000&lookback_delta=1h", 200, `"value":[1700003000,"1"]`},
		{"query", "query=sum(", 400, `"errorType":"bad_data"`},
		{"query", "query=1&time=noon", 400, `invalid parameter \"time\"`},
		{"query", "query=bench_latest_seconds*on()bench_latest_seconds", 422, `"errorType":"execution"`},
		{"query", "query=bench_latest_seconds&timeout=0.000000001", 503, `"errorType":"timeout"`},
		{"query_range", "query=1&start=0&end=1&step=1", 200, `"values":[[0,"1"],[1,"1"]]`},
		{"query_range", "query=1&start=0&end=1&step=0", 400, `invalid parameter \"step\"`},
		{"query_range", "query=1&start=0&end=1e300&step=1", 400, "use a larger step"},
		{"labels", "start=0&end=1", 200, `"data":["__name__","better"`},
		{"label/commit/values", "", 200, `"data":["c"]`},
		{"label/workload/values", "match[]=bench_track_seconds&end=1", 200, `"data":[]`},
		{"series", "match[]=bench_run_info", 200, `[{"__name__":"bench_run_info","branch":"main","commit":"c","run_id":"r1","suite":"s"}]`},
		{"series", "", 400, "no match[] parameter"},
		{"series", `match[]={a=""}`, 400, "bad_data"},
		{"metadata", "metric=bench_run_info", 200, `{"bench_run_info":[{"type":"gauge"`},
		{"status/buildinfo", "", 200, `"data":{"version":"3.`},
		{"rules", "", 200, `"data":{"groups":[]}`},
		{"query_exemplars", "query=test", 200, `"data":[]`},
	} {
		post := httptest.NewRequest(http.MethodPost, "/api/v1/"+tc.route, strings.NewReader(tc.form))
		post.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		for _, req := range []*http.Request{httptest.NewRequest(http.MethodGet, "/api/v1/"+tc.route+"?"+tc.form, nil), post} {
			reply := httptest.NewRecorder()
			h.ServeHTTP(reply, req)
			if reply.Code != tc.status || !strings.Contains(reply.Body.String(), tc.want) {
				t.Errorf("%s %s?%s: got %d %s, want %d %s", req.Method, tc.route, tc.form, reply.Code, reply.Body, tc.status, tc.want)
			}
		}
	}
}

// The requests are handed to the handler; none goes over a network.
func TestOnlyLoopbackMayAskForChanges(t *testing.T) {
	h := handler(t)
	for _, tc := range []struct {
		method, peer string
		want         int
	}{
		{http.MethodGet, "192.0.2.1:5", http.StatusOK},
		{http.MethodPost, "192.0.2.1:5", http.StatusForbidden},
		{http.MethodDelete, "[2001:db8::1]:5", http.StatusForbidden},
		{http.MethodPost, "127.0.0.1:5", http.StatusMethodNotAllowed},
		{http.MethodPost, "[::1]:5", http.StatusMethodNotAllowed},
	} {
		req, reply := httptest.NewRequest(tc.method, "/api/benchtail/v1/runs", nil), httptest.NewRecorder()
		req.RemoteAddr = tc.peer
		if h.ServeHTTP(reply, req); reply.Code != tc.want {
			t.Errorf("%s from %s: got %d, want %d", tc.method, tc.peer, reply.Code, tc.want)
		}
	}
}
