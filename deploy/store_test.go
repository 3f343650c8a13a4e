package deploy_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/series"
)

// firing returns the alerts that the shipped rules raise on a server, as "ALERT SUITE".
func (db *tsdb) firing(t *testing.T) (alerts []string) {
	t.Helper()
	db.flush(t)
	for _, r := range shippedRules(t) {
		for _, s := range db.query(t, r.Expr, time.Now().Add(-victoriaLatency)) {
			alerts = append(alerts, r.Alert+" "+string(s.metric["suite"]))
		}
	}
	slices.Sort(alerts)
	return alerts
}

// flush makes new series visible at once on VictoriaMetrics, which otherwise takes
// some seconds.
func (db *tsdb) flush(t *testing.T) {
	t.Helper()
	if db.kind == kindVictoria {
		db.request(t, http.MethodGet, "/internal/force_flush", nil)
	}
}

func (db *tsdb) awaitRegressionsIn(t *testing.T, suites ...string) {
	t.Helper()
	var want []string
	for _, suite := range suites {
		want = append(want, series.AlertRegression+" "+suite)
	}
	eventuallyEqual(t, "the alerts on "+db.name, want, func() []string { return db.firing(t) })
}

// In TestTwoDaemonsShareAStore, Prometheus scrapes both daemons, and both push
// their state to a VictoriaMetrics that scrapes nothing.
func TestTwoDaemonsShareAStore(t *testing.T) {
	t.Parallel()
	suites := []string{"engine", "tools"}
	daemons := []*daemon{plainBuild.newDaemon(t), plainBuild.newDaemon(t)}
	prom, victoria := readyTSDB(t, kindPrometheus), readyTSDB(t, kindVictoria)
	prom.config += fmt.Sprintf("scrape_configs: [{job_name: benchtail, scrape_interval: 1s, static_configs: [{targets: [%q, %q]}]}]\n", daemons[0].addr, daemons[1].addr)
	stores := []*tsdb{prom, victoria}
	for _, db := range stores {
		db.start(t)
	}
	pushing := victoria.reachedAt(victoria.url)
	pushing.PushState = true

	// The suites share commits, times and workloads, and differ in their values.
	var both []sample
	for i, d := range daemons {
		runs := regressionHistory(30)
		for n := range runs {
			runs[n].suite = suites[i]
			for m := range runs[n].measurements {
				runs[n].measurements[m].value *= float64(1 + i)
			}
		}
		d.drop(t, runs...)
		d.start(t, withSinks(t, shortVerifyAfter, prom.reachedAt(prom.url), pushing)...)
		d.awaitMetric(t, series.Runs, len(runs))
		both = append(both, d.storedSamples(t)...)
	}
	for _, db := range stores {
		eventually(t, "both histories on "+db.name, func() error { return mismatch(both, db.storedSamples(t)) })
	}
	for _, d := range daemons {
		d.awaitState(t, "equal", both, stores...)
	}

	for _, db := range stores {
		db.awaitRegressionsIn(t, suites...)
		eventuallyEqual(t, "the runs that each daemon reports to "+db.name, []float64{30, 30}, func() (counts []float64) {
			for _, s := range db.query(t, series.Runs, time.Now().Add(-victoriaLatency)) {
				counts = append(counts, s.Value)
			}
			return counts
		})
		for i, d := range daemons {
			db.awaitDashboardsOf(t, d, suites[i])
		}
		now := time.Now().Add(-victoriaLatency)
		overview := db.show(t, series.OverviewDashboard, epoch, now, nil)
		if shown := keyed(overview[suiteIndex], "suite"); len(shown) != len(suites) {
			t.Errorf("the overview on %s has an index for %v, want one for each of %v", db.name, shown, suites)
		}
		if db.show(t, series.PipelineDashboard, epoch, now, nil).blank() {
			t.Errorf("the pipeline dashboard on %s is blank", db.name)
		}
	}

	// An alert ends with its own incident, and with no other.
	for i, d := range daemons {
		d.ack(t, awaitRegression(t, d)[0].IncidentID)
		for _, db := range stores {
			db.awaitRegressionsIn(t, suites[i+1:]...)
		}
	}
}

// awaitDashboardsOf waits until a store shows a suite as its own daemon does.
func (db *tsdb) awaitDashboardsOf(t *testing.T, d *daemon, suite string) {
	t.Helper()
	for _, uid := range []string{series.SuiteDashboard, series.WorkloadDashboard, series.CompareDashboard, series.VariantsDashboard} {
		eventually(t, fmt.Sprintf("%s of %s on %s", uid, suite, db.name), func() error {
			now, picks := time.Now().Add(-victoriaLatency).Truncate(time.Second), selection{"suite": {suite}}
			want := d.show(t, uid, epoch, now, picks)
			if want.blank() {
				t.Fatalf("%s is blank", uid)
			}
			if diff := cmp.Diff(want, db.show(t, uid, epoch, now, picks), alike); diff != "" {
				return fmt.Errorf("(-benchtail +%s):\n%s", db.name, diff)
			}
			return nil
		})
	}
}
