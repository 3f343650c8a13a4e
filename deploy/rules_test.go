package deploy_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	_ "modernc.org/sqlite" // The ledger's driver.

	"github.com/benchtail/benchtail/exporter/series"
)

// ruleQueries returns the queries of Prometheus's rules and of the Grafana-managed
// ones.
func ruleQueries(t *testing.T) (queries []ruleQuery) {
	t.Helper()
	var managed []struct {
		Title string
		Data  []struct{ Model struct{ Expr string } }
	}
	queries = shippedRules(t)
	err := readYAML(t, "grafana/provisioning/alerting/benchtail.yml").find("groups", "rules").Decode(&managed)
	if err != nil || len(managed) != len(queries) {
		t.Fatalf("found %d rules for Prometheus and %d for Grafana: %v", len(queries), len(managed), err)
	}
	for _, r := range managed {
		for _, d := range r.Data {
			queries = append(queries, ruleQuery{r.Title, d.Model.Expr})
		}
	}
	return queries
}

func (p *serverSet) testRulesWhenHealthy(t *testing.T) {
	for _, r := range ruleQueries(t) {
		want := r.Alert == series.AlertRegression || r.Alert == series.AlertEnvironment
		if fires := !p.onAll(t, instant(r.Expr, p.now)).empty(); fires != want {
			t.Errorf("%s: fires is %v, want %v", r.Alert, fires, want)
		}
	}
}

// testRulesWhenAllShouldFire stops the daemon, restarts it with a cause for every
// other alert, and checks that every rule fires on all three servers.
func (p *serverSet) testRulesWhenAllShouldFire(t *testing.T) {
	p.daemon.terminate(t)
	outage := p.awaitFailedScrapes(t)
	p.daemon.startUnhealthy(t)

	// A label that each expected alert must have.
	culprits := map[string]model.LabelSet{
		series.AlertRegression:  {series.Suite: "compiler"},
		series.AlertEnvironment: {series.Suite: "upgraded"},
		series.AlertDrift:       {series.Suite: "ailing"},
		series.AlertVanished:    {series.Suite: "ailing"},
		series.AlertBudget:      {series.Suite: "ailing"},
		series.AlertSilent:      {series.Machine: "pi 5"},
		series.AlertSinkBehind:  {series.Sink: "remote_write"},
	}
	queries := ruleQueries(t)
	eventually(t, "each rule to fire alike on all servers", func() error {
		p.victoria.request(t, http.MethodGet, "/internal/force_flush", nil)
		now := time.Now().Add(-victoriaLatency).Truncate(time.Second)
		for _, r := range queries {
			at := now
			switch r.Alert {
			case series.AlertSinkBehind:
				// The sink accepted results a moment ago, so it counts as making progress for 20
				// more minutes.
				at = now.Add(21 * time.Minute)
			case series.AlertDown:
				// benchtail cannot answer while it is down, so ask about the time of the outage.
				// It has no "up" metric either, so it can never name one daemon of several.
				at = outage
			}
			a, err := p.commonAnswer(t, instant(r.Expr, at))
			if err != nil {
				return err
			}
			if !a.has(culprits[r.Alert]) {
				return fmt.Errorf("%s gives %v, want an alert with %v", r.Alert, a.Samples, culprits[r.Alert])
			}
		}
		return nil
	})
}

// has reports whether a sample has the labels, among others.
func (a answer) has(labels model.LabelSet) bool {
	for _, s := range a.Samples {
		if own := model.LabelSet(s.metric); own.Merge(labels).Equal(own) {
			return true
		}
	}
	return false
}

// awaitFailedScrapes waits until both servers have failed to scrape the daemon,
// and returns a whole second after that.
func (p *serverSet) awaitFailedScrapes(t *testing.T) time.Time {
	t.Helper()
	for _, server := range []endpoint{p.prometheus, p.victoria} {
		eventuallyEqual(t, "a failed scrape by "+server.name, true, func() bool {
			_, targets := server.request(t, http.MethodGet, "/api/v1/targets", nil)
			return strings.Contains(string(targets), `"health":"down"`)
		})
	}
	at := time.Now().Truncate(time.Second).Add(time.Second)
	eventuallyEqual(t, "that second to pass", true, func() bool { return time.Now().After(at) })
	return at
}

// startUnhealthy starts a stopped daemon with a suite that drifts past its budget
// and loses a workload, a silent runner, a bad file and a sink that is down.
func (d *daemon) startUnhealthy(t *testing.T) {
	t.Helper()
	random := rand.New(rand.NewPCG(5, 6))
	for n := range seededCommits {
		r := run{suite: "ailing", commit: n, measurements: took("creeps", 100+float64(n)+random.Float64())}
		if n < seededCommits-4 {
			r.measurements = append(r.measurements, took("goes", 1)...)
		}
		d.drop(t, r)
	}
	writeFile(t, filepath.Join(d.drops, "ailing", "bad.lp"), []byte("a time_s=1 1\na time_s=oops 2\n"))
	d.backdateArrivals(t, "pi 5")

	away := startReceiver[any](t)
	away.down.Store(true)
	flags := configured(t, `
sending: {quiet_period: %v}
alerts: {max_age: 8760h}
detection: [{workload: creeps, measure: time, budget: 110}]
`, shortQuietPeriod)
	d.start(t, append(flags, "--remote-write", away.url)...)
}

// backdateArrivals sets the arrival times of a machine's runs to their commits'
// times. It edits the ledger directly, because a runner takes at least three hours
// to become overdue.
func (d *daemon) backdateArrivals(t *testing.T, machine string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(d.data, "ledger.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	// An edit breaks the checksums. A copy without them gets new ones when it is opened.
	edited := filepath.Join(d.data, "edited.db")
	if _, err := db.ExecContext(t.Context(), `UPDATE runs SET arrived_at = time WHERE machine = ?1; VACUUM INTO ?2`, machine, "file:"+edited+"?reserve=0"); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(db.Close(), os.Rename(edited, filepath.Join(d.data, "ledger.db"))); err != nil {
		t.Fatal(err)
	}
}
