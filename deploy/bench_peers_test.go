package deploy_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/series"
)

// time returns how long a request takes. It reads the reply without decoding it.
func (e endpoint) time(q apiRequest) (time.Duration, error) {
	form := maps.Clone(q.form)
	form.Set("nocache", "1") // VictoriaMetrics would answer a repeat from its cache.
	began := time.Now()
	resp, err := http.Get(e.url + "/api/v1/" + q.route + "?" + form.Encode())
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(io.Discard, resp.Body); err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s to %.200v", e.name, resp.Status, q)
	}
	return time.Since(began), err
}

// best returns the fastest of up to five tries. It stops early once they have
// taken half a second.
func (e endpoint) best(t *testing.T, q apiRequest) time.Duration {
	var times []time.Duration
	for total := time.Duration(0); len(times) < 5 && total < 500*time.Millisecond; {
		took, err := e.time(q)
		if err != nil {
			t.Error(err)
		}
		times, total = append(times, took), total+took
	}
	return slices.Min(times)
}

func (d *daemon) measureBesidePeers(t *testing.T, own cost, results, rest requests) {
	var (
		peers   []*tsdb
		fastest = time.Duration(math.MaxInt64)
		scrape  = fmt.Sprintf("scrape_configs: [{job_name: benchtail, scrape_interval: 1m, scrape_timeout: 1m, static_configs: [{targets: [%q]}]}]\n", d.addr)
	)
	for _, kind := range []string{kindPrometheus, kindVictoria} {
		db := readyTSDB(t, kind)
		if db.config += scrape; kind == kindVictoria {
			path := t.TempDir() + "/scrape.yml"
			writeFile(t, path, []byte(scrape))
			db.flags = append(db.flags, "-promscrape.config="+path)
		}
		db.startInUse(t)
		took := results.send(t, db, cores)
		report("ingest by "+kind, "%.1f s, peak %.0f MB", took.Seconds(), db.peakMB(t))
		rest.send(t, db, cores) // The dashboards need these too.
		peers, fastest = append(peers, db), min(fastest, took)
	}
	report("import", "%.2f times the faster peer's ingest", own.took.Seconds()/fastest.Seconds())

	d.start(t)
	for _, db := range peers {
		until(t, "a scrape", time.Second, func() bool { return len(db.query(t, series.MeasureInfo, time.Now().Add(-victoriaLatency))) > 0 })
	}
	p := &serverSet{embedded: d.endpoint, prometheus: peers[0].endpoint, victoria: peers[1].endpoint, asked: map[string]answer{}}
	for _, span := range []time.Duration{30 * day, 365 * day} {
		p.measureDashboards(t, span)
	}
	peak := max(own.peakMB, d.peakMB(t))
	report("peak memory", "%.0f MB: %.2f of VictoriaMetrics's %.0f MB, %.2f of Prometheus's %.0f MB",
		peak, peak/peers[1].peakMB(t), peers[1].peakMB(t), peak/peers[0].peakMB(t), peers[0].peakMB(t))
}

// A timing holds how long one dashboard query takes on each server.
type timing struct {
	board, query                   string
	embedded, prometheus, victoria time.Duration
}

// measureDashboards times each distinct query once, even if a panel repeats it. It
// skips the Pipeline dashboard, which queries no history.
func (p *serverSet) measureDashboards(t *testing.T, span time.Duration) {
	var timings []timing
	dashboards := []string{series.OverviewDashboard, series.SuiteDashboard, series.WorkloadDashboard, series.CompareDashboard, series.VariantsDashboard}
	for _, uid := range dashboards {
		now := time.Now().Add(-victoriaLatency)
		v := viewer{from: now.Add(-span), to: now, ask: func(query string, q apiRequest) answer {
			if slices.ContainsFunc(timings, func(x timing) bool { return x.board == uid && x.query == query }) {
				return p.embedded.ask(t, http.MethodGet, q)
			}
			timings = append(timings, timing{uid, query, p.embedded.best(t, q), p.prometheus.best(t, q), p.victoria.best(t, q)})
			return p.onAll(t, q)
		}}
		v.show(t, readBoard(t, uid), nil)
	}

	geomean := func(of func(timing) time.Duration) float64 {
		var logs float64
		for _, x := range timings {
			logs += math.Log(of(x).Seconds() / x.embedded.Seconds())
		}
		return math.Exp(logs / float64(len(timings)))
	}
	label := fmt.Sprintf("queries over %d days", span/day)
	report(label, "%.1f times as fast as Prometheus and %.1f times VictoriaMetrics (geometric means of %d)",
		geomean(func(x timing) time.Duration { return x.prometheus }), geomean(func(x timing) time.Duration { return x.victoria }), len(timings))
	for _, uid := range dashboards {
		var own, victoria time.Duration
		for _, x := range timings {
			if x.board == uid {
				own, victoria = own+x.embedded, victoria+x.victoria
			}
		}
		report(label, "%s: %.0f ms in all, %.2f of VictoriaMetrics's", uid, own.Seconds()*1e3, own.Seconds()/victoria.Seconds())
	}
	const negligible = 10 * time.Millisecond
	slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(b.ratio(), a.ratio()) })
	timings = slices.DeleteFunc(timings, func(x timing) bool { return x.embedded <= negligible })
	report(label, "%d take over %v; the slowest beside VictoriaMetrics:", len(timings), negligible)
	for _, x := range timings[:min(len(timings), 8)] {
		fmt.Printf("  %.2f: %7.1f ms against %7.1f ms, Prometheus %7.1f ms: %s %.150s\n", x.ratio(), x.embedded.Seconds()*1e3, x.victoria.Seconds()*1e3,
			x.prometheus.Seconds()*1e3, x.board, strings.Join(strings.Fields(x.query), " "))
	}
}

func (x timing) ratio() float64 { return x.embedded.Seconds() / x.victoria.Seconds() }
