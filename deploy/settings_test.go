package deploy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/series"
)

// expectFinding runs the doctor, and checks its verdict on one subject.
func (d *daemon) expectFinding(t *testing.T, check, verdict, text string) {
	t.Helper()
	_, body := d.request(t, http.MethodPost, "/api/benchtail/v1/doctor", nil)
	var reply struct {
		Findings []struct{ Check, Verdict, Detail, Advice string }
	}
	decode(t, body, &reply)
	for _, f := range reply.Findings {
		if f.Check == check && f.Verdict == verdict && strings.Contains(f.Detail+" "+f.Advice, text) {
			return
		}
	}
	t.Errorf("no %s of %s says %q: %s", verdict, check, text, body)
}

func TestABackfillDoesNotSetTheClockOfANewPrometheus(t *testing.T) {
	t.Parallel()
	db := readyTSDB(t, kindPrometheus)
	db.start(t)
	d, want := feedAYear(t, db, shortVerifyAfter)
	d.awaitState(t, "equal", want, db)

	var status struct {
		Data struct {
			HeadStats struct{ MinTime, MaxTime int64 }
		}
	}
	db.get(t, "/api/v1/status/tsdb", &status)
	if newest := time.UnixMilli(status.Data.HeadStats.MaxTime); time.Since(newest) > time.Hour {
		t.Errorf("Prometheus takes %v for the present", newest)
	}
	if n := (&daemon{endpoint: db.endpoint}).metric(t, "prometheus_tsdb_compactions_total"); n > 0 {
		t.Errorf("Prometheus has compacted %d times", n)
	}
	if got := db.history(t, `{__name__=~"benchtail_.+"}`); len(got) > 0 {
		t.Errorf("a query returns %v", got)
	}
}

func TestDoctorReadsARetentionThatIsAPercentage(t *testing.T) {
	needCurrent(t)
	t.Parallel()
	db := readyTSDB(t, kindPrometheus)
	db.config = "storage: {tsdb: {out_of_order_time_window: 10y, retention: {time: 20d, percentage: 80}}}\n"
	db.start(t)
	d, _ := feedAYear(t, db, shortVerifyAfter)
	d.expectFinding(t, "retention", "note", "80%: past that size")
	// The file overrides the flag, which is 10y.
	d.expectFinding(t, "retention", "fault", "storage.tsdb.retention.time: 10y in prometheus.yml")
}

// TestDoctorNoticesTheCacheOfACluster puts a single server behind a cluster's paths.
// It reports its flags as vmselect does.
func TestDoctorNoticesTheCacheOfACluster(t *testing.T) {
	t.Parallel()
	db := readyTSDB(t, kindVictoria)
	db.start(t)
	tenant := regexp.MustCompile(`^/(insert|select)/0/prometheus`)
	cluster := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL = &url.URL{Scheme: "http", Host: db.addr, Path: tenant.ReplaceAllString(r.In.URL.Path, ""), RawQuery: r.In.URL.RawQuery}
	}})
	t.Cleanup(cluster.Close)
	d := plainBuild.newDaemon(t)
	d.start(t, withSinks(t, shortVerifyAfter, sinkSettings{Kind: kindVictoria, URL: cluster.URL + "/insert/0", QueryURL: cluster.URL + "/select/0"})...)
	d.expectFinding(t, "query cache", "fault", "-search.disableCache")

	db.kill()
	db.flags = append(db.flags, "-search.disableCache")
	db.start(t)
	d.expectFinding(t, "query cache", "ok", "it is off")
}

func TestAlertsOutliveAScrapeThatIsTooLarge(t *testing.T) {
	t.Parallel()
	d, runs := plainBuild.newDaemon(t), regressionHistory(30)
	for n := range 1000 {
		runs[29].measurements = append(runs[29].measurements, took(fmt.Sprint("filler", n), 1)...)
	}
	d.drop(t, runs...)
	d.start(t, withSinks(t, shortVerifyAfter)...)
	awaitRegression(t, d)

	scrape := newPrometheus(t, d.addr, "").config
	scrape.add("metrics_path", "/metrics/alerts", "scrape_configs")
	jobs := scrape.find("scrape_configs")
	whole := newPrometheus(t, d.addr, "").config
	whole.set("whole", "scrape_configs", "job_name")
	jobs.Content = append(jobs.Content, whole.find("scrape_configs").Content...)
	db := readyTSDB(t, kindVictoria)
	db.flags = append(db.flags, "-promscrape.config="+scrape.write(), "-promscrape.config.strictParse=false",
		"-promscrape.maxScrapeSize=64KiB", "-promscrape.disableCompression") // Old versions limit the compressed size.
	db.start(t)
	db.awaitRegressionsIn(t, "engine")
	eventuallyEqual(t, "the scrapes", map[string]float64{"benchtail": 1, "whole": 0}, func() map[string]float64 {
		db.flush(t)
		return keyed(db.query(t, `label_replace(up, "name", "$1", "job", "(.+)")`, time.Now().Add(-victoriaLatency)), "name")
	})

	// The templates of the rules read metrics too.
	rules, served := string(readFile(t, "prometheus/rules.yml")), 0
	_, page := d.request(t, http.MethodGet, "/metrics/alerts", nil)
	for _, f := range series.Families() {
		if f.Route != series.Scraped || !regexp.MustCompile(`\b`+f.Name+`\b`).MatchString(rules) {
			continue
		}
		if slices.Contains(f.Labels, series.Group) {
			t.Errorf("the rules read %s, which /metrics/alerts leaves out", f.Name)
		}
		served += strings.Count(string(page), "# TYPE "+f.Name+" ")
	}
	if served < 2 {
		t.Errorf("the alert or its text is missing from:\n%s", page)
	}
}

func TestAlertsLinkToThePageWithoutAGrafana(t *testing.T) {
	t.Parallel()
	d := plainBuild.newDaemon(t)
	d.drop(t, regressionHistory(30)...)
	d.start(t, withSinks(t, shortVerifyAfter)...)
	d.awaitData(t, series.AlertInfo)
	link := string(d.query(t, series.AlertInfo+`{alert="`+series.AlertRegression+`"}`, time.Now())[0].metric[series.DashboardURL])
	path, own := strings.CutPrefix(link, d.url)
	if !own {
		t.Fatalf("the alert links to %s", link)
	}
	if status, page := d.request(t, http.MethodGet, path, nil); status != http.StatusOK || !regexp.MustCompile(`<title>[^<]*render`).Match(page) {
		t.Errorf("%s answers %d, and is not the page of the workload:\n%.1000s", link, status, page)
	}
}
