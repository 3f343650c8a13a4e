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
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/judge/functions"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/serve/query"
	"github.com/benchtail/benchtail/exporter/internal/serve/web"
)

func handler(t *testing.T, access web.Access) http.Handler {
	c, log := config.Default(), slog.New(slog.DiscardHandler)
	c.Limits.FileMiB = 1
	reader, err := ingest.NewReader(c, "")
	if err != nil {
		t.Fatal(err)
	}
	l := ledgertest.Open(t, t.TempDir())
	ledgertest.AddRun(t, l, ledgertest.Labels("c"), time.UnixMilli(1_700_000_000_250), ledgertest.Time(`x\y`, 2.5e-9), ledgertest.Time("z", 1))
	s := web.Server{
		Functions: functions.New(l.Results, config.Default().Limits),
		Ledger:    l.Findings, Retractions: l.Retractions, Backup: l.Backup, Engine: query.New(l.Findings, history.New(l.Findings, &c, log), c.Limits), Ingester: ingest.New(reader, l.Drops, log, prometheus.NewRegistry()),
		Metrics: prometheus.NewRegistry(), Log: log, Access: access, Config: &c, Health: new(health.List), Broken: func() error { return nil },
	}
	return s.Handler()
}

func TestPrometheusAPIByGetAndPost(t *testing.T) {
	h := handler(t, web.Access{})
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
		{"metadata", "limit=some", 400, `invalid parameter \"limit\"`},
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

// The requests of these tests are handed to the handler; none goes over a network.
const own = "http://localhost:9877/api/benchtail/v1/"

func TestUploads(t *testing.T) {
	const good = "w time_ms=1\n"
	for _, tc := range []struct {
		params, body string
		status       int
		want         string
	}{
		{"commit=a", good, 200, `"outcome":"added","results":1`},
		{"comit=a", good, 400, `\"comit\" is none of`},
		{"time=2025-01-02T03:00:00+01:00", good, 200, "added"},
		{"merge_base_time=2025-01-02T03:00:00+01:00", good, 200, "added"},
		{"commit=a;b", good, 400, "semicolon"},
		{"name=../r.lp", good + "w time_ms=x\n", 422, `"error":"r.lp:2:`},
		{"", "", 422, "empty"},
		{"name=benchtail.json", "{}", 422, "no results"},
		{"", strings.Repeat("\n", 1<<20+1), 413, "limits.file_mib"},
	} {
		req := httptest.NewRequest(http.MethodPost, own+"drops?"+tc.params, strings.NewReader(tc.body))
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded") // As curl has it.
		reply := httptest.NewRecorder()
		handler(t, web.Access{Loopback: true}).ServeHTTP(reply, req)
		if reply.Code != tc.status || !strings.Contains(reply.Body.String(), tc.want) {
			t.Errorf("%q: got %d %s, want %d %s", tc.params, reply.Code, reply.Body, tc.status, tc.want)
		}
	}
}

func TestWhoMayChangeWhat(t *testing.T) {
	var (
		local   = web.Access{Loopback: true}
		open    = web.Access{}
		tokens  = web.Access{Token: "all", UploadToken: "up", Loopback: true}
		uploads = web.Access{UploadToken: "up"}
	)
	for _, tc := range []struct {
		access         web.Access
		header         string
		upload, resync int
	}{
		{local, "", 200, 200},
		{local, "Host: [::1]:9877", 200, 200},
		{local, "Host: rebound.example", 403, 403},
		{local, "X-Forwarded-For: 192.0.2.1", 403, 403},
		{local, "Sec-Fetch-Site: cross-site", 403, 403},
		{local, "Origin: http://other.example", 403, 403},
		{open, "", 403, 403},
		{open, "Authorization: Bearer ", 403, 403},
		{tokens, "", 401, 401},
		{tokens, "Authorization: Bearer wrong", 401, 401},
		{tokens, "Authorization: bearer all", 200, 200},
		{tokens, "Authorization: Bearer up", 200, 403},
		{uploads, "", 401, 403},
		{uploads, "Authorization: Bearer up", 200, 403},
	} {
		h := handler(t, tc.access)
		for _, call := range []struct {
			route, body string
			want        int
		}{{"drops", "w time_ms=1\n", tc.upload}, {"resync", "{}", tc.resync}} {
			req := httptest.NewRequest(http.MethodPost, own+call.route, strings.NewReader(call.body))
			if name, value, _ := strings.Cut(tc.header, ": "); name == "Host" {
				req.Host = value
			} else if name != "" {
				req.Header.Set(name, value)
			}
			reply := httptest.NewRecorder()
			if h.ServeHTTP(reply, req); reply.Code != call.want {
				t.Errorf("%+v, %s with %q: got %d %s, want %d", tc.access, call.route, tc.header, reply.Code, reply.Body, call.want)
			}
		}
	}
}

func TestALongNoteIsRefused(t *testing.T) {
	body := `{"target": "s1", "state": "dismissed", "note": "` + strings.Repeat("x", 16<<10) + `"}`
	reply := httptest.NewRecorder()
	handler(t, web.Access{Loopback: true}).ServeHTTP(reply, httptest.NewRequest(http.MethodPost, own+"decisions", strings.NewReader(body)))
	if reply.Code != http.StatusBadRequest || !strings.Contains(reply.Body.String(), "too large") {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}
