package deploy_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// The kinds of sink, which are also their default names.
const (
	kindPrometheus = "prometheus"
	kindVictoria   = "victoriametrics"
	kindInflux     = "influxdb"
)

const influxDatabase = "bench"

// A tsdb is a server that keeps its address and data over a restart. It has its
// default settings, except for flags and config, which may be edited before each
// start.
type tsdb struct {
	*process
	endpoint
	kind, addr, data string
	flags            []string
	// config is prometheus.yml.
	config string
	// clock is the time of the newest sample in a Prometheus that scrapes nothing.
	clock time.Time
}

func defaultTSDB(t *testing.T, kind string) *tsdb {
	t.Helper()
	addr := freeAddr(t)
	return &tsdb{endpoint: endpoint{kind, "http://" + addr}, kind: kind, addr: addr, data: t.TempDir()}
}

// readyTSDB returns a server, not yet started, with the settings needed to store
// old samples.
func readyTSDB(t *testing.T, kind string) *tsdb {
	t.Helper()
	db := defaultTSDB(t, kind)
	switch kind {
	case kindPrometheus:
		db.flags = []string{"--web.enable-remote-write-receiver", "--web.enable-admin-api", "--storage.tsdb.retention.time=10y"}
		db.config = "storage: {tsdb: {out_of_order_time_window: 10y}}\n"
	case kindVictoria:
		db.flags = []string{"-retentionPeriod=10y", "-dedup.minScrapeInterval=1ms", "-search.latencyOffset=" + victoriaLatency.String()}
	}
	return db
}

// startAllKinds starts a Prometheus, a VictoriaMetrics and an InfluxDB.
func startAllKinds(t *testing.T) (all []*tsdb) {
	t.Helper()
	for _, kind := range []string{kindPrometheus, kindVictoria, kindInflux} {
		db := readyTSDB(t, kind)
		db.start(t)
		all = append(all, db)
	}
	// A Prometheus in use holds newer samples, which puts all history out of order.
	all[0].advance(t, time.Now().Add(-20*day))
	return all
}

// influxConfig keeps both listeners on loopback, and all files in one folder.
const influxConfig = `
reporting-disabled = true
reporting-enabled = false
bind-address = "127.0.0.1:0"
[meta]
dir = "%[1]s/meta"
[data]
dir = "%[1]s/data"
wal-dir = "%[1]s/wal"
query-log-enabled = false
[monitor]
store-enabled = false
[http]
bind-address = %[2]q
log-enabled = false
[logging]
level = "warn"
`

func (db *tsdb) start(t *testing.T) {
	t.Helper()
	config := filepath.Join(t.TempDir(), "config")
	switch db.kind {
	case kindPrometheus:
		writeFile(t, config, []byte(db.config))
		db.process = startProcess(t, tool(t, "prometheus"), append([]string{
			"--config.file=" + config, "--storage.tsdb.path=" + db.data, "--web.listen-address=" + db.addr, "--log.level=warn",
		}, db.flags...)...)
		db.await(t, db.url+"/-/ready", "")
	case kindVictoria:
		db.process = startProcess(t, tool(t, "victoria-metrics"), append([]string{
			"-storageDataPath=" + db.data, "-httpListenAddr=" + db.addr, "-loggerLevel=WARN",
		}, db.flags...)...)
		db.await(t, db.url+"/health", "")
	case kindInflux:
		writeFile(t, config, fmt.Appendf(nil, influxConfig, db.data, db.addr))
		db.process = startProcess(t, tool(t, "influxd"), "run", "-config", config)
		db.await(t, db.url+"/query?q=SHOW+DATABASES", "results")
		db.post(t, "/query?"+url.Values{"q": {"CREATE DATABASE " + influxDatabase}}.Encode(), nil)
	}
}

// wipe starts the server again with no data.
func (db *tsdb) wipe(t *testing.T) {
	t.Helper()
	db.kill()
	if err := os.RemoveAll(db.data); err != nil {
		t.Fatal(err)
	}
	db.start(t)
}

// post sends a body that the server must accept.
func (db *tsdb) post(t *testing.T, path string, body []byte) {
	t.Helper()
	resp, err := (&http.Client{Timeout: waitTimeout}).Post(db.url+path, "", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if reply, _ := io.ReadAll(resp.Body); resp.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s: %s: %s: %s", db.name, path, resp.Status, reply)
	}
}

func (db *tsdb) advance(t *testing.T, to time.Time) {
	t.Helper()
	db.clock = to
	db.write(t, newSample(model.Metric{model.MetricNameLabel: "clock"}, model.Time(to.UnixMilli()), 1))
}

// compact makes Prometheus move its out-of-order samples into blocks. It does that
// once its head block spans three hours, so compact writes a later sample.
func (db *tsdb) compact(t *testing.T) {
	t.Helper()
	db.advance(t, db.clock.Add(4*time.Hour))
	eventually(t, "a compaction", func() error {
		var status struct {
			Data struct{ HeadStats struct{ MinTime int64 } }
		}
		db.get(t, "/api/v1/status/tsdb", &status)
		if span := db.clock.Sub(time.UnixMilli(status.Data.HeadStats.MinTime)); span > 3*time.Hour {
			return fmt.Errorf("the head spans %v", span)
		}
		return nil
	})
	// A snapshot needs the lock that a compaction holds, so this waits for the
	// compaction to finish. It changes no data.
	db.post(t, "/api/v1/admin/tsdb/snapshot?skip_head=true", nil)
}
