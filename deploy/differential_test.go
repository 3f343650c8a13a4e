package deploy_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/series"
)

const (
	seededCommits = 30
	allState      = `{__name__=~"bench_(latest|baseline|noise|sensitivity|group|step|incident|alert|measure|last_run)_.+|benchtail_(drops|sink)_.+"}`
	allHistory    = `{__name__=~"bench_(result|track|run)_.+"}[1y]`
)

// seededHistory returns a history with a regression, an improvement, a change with
// no known better direction, and a new toolchain. The late runs are older than
// some of the others, so they arrive out of order.
func seededHistory() (onTime, late []run) {
	random := rand.New(rand.NewPCG(2, 42))
	noisy := func(level float64) float64 { return level * (0.99 + 0.02*random.Float64()) }
	shift := func(n, at int, before, after float64) float64 {
		if n < at {
			return noisy(before)
		}
		return noisy(after)
	}
	compiler := func(n int) (ms []measurement) {
		for range 3 {
			ms = append(ms,
				measurement{"front|end", "take[(512, 7, 4)]", "total", "time_ms", shift(n, 20, 100, 120)},
				measurement{"front|end", "take[(512, 7, 4)]", "parse", "time_ms", noisy(30)},
				measurement{"front|end", "take[(512, 7, 4)]", "emit", "time_ms", shift(n, 20, 40, 60)},
				measurement{"front|end", "take[(512, 7, 4)]", "emit/link", "time_ms", noisy(10)},
				measurement{"back", "a|b", "", "time_ms", shift(n, 12, 50, 35)},
				measurement{"back", "a|b", "", "rss_kib", noisy(2048)},
				measurement{"back", "a", "", "time_ms", noisy(5)},
			)
		}
		return ms
	}
	runtime := func(n int) []measurement {
		return []measurement{
			{"", `x\y`, "total", "time_ns", noisy(12)},
			{"", `x\y`, "wait", "time_ns", noisy(3)},
			{"", `x\y`, "", "allocations", 0},
			{"", "f('q')", "", "score", shift(n, 16, 700, 900)},
			{"", "f('q')", "", "hit_percent", noisy(80)},
			{"", "µ", "", "time_us", noisy(4)},
			{"", "µ", "", "read_mb_per_second", noisy(900)},
			{"", "µ", "", "requests_per_second", noisy(15000)},
		}
	}
	for n := range seededCommits {
		runs := []run{
			{suite: "compiler", toolchain: "gcc-14", machine: "bench-01", commit: n, measurements: compiler(n)},
			{suite: "compiler", toolchain: "clang-19+O2 (lto)", machine: "bench-02", commit: n, measurements: compiler(n)},
			{suite: "runtime", machine: "pi 5", commit: n, measurements: runtime(n)},
			{suite: "growing", commit: n, measurements: append(took("first", noisy(1)), took("later", noisy(2))[:min(1, n/9)]...)},
			{suite: "zero", commit: n, measurements: append(took("rises", float64(min(1, n/16))),
				measurement{"namesake", "rises", "", "time_s", 2})},
			{suite: "upgraded", toolchain: fmt.Sprint("gcc-", 14+n/15), commit: n, measurements: []measurement{
				{workload: "link", field: "time_ms", value: shift(n, 15, 20, 30)},
			}},
		}
		if n%10 == 5 {
			runs = append(runs, run{suite: "compiler", toolchain: "gcc-14", machine: "bench-01", commit: n, attempt: 1, warns: true, measurements: compiler(n)})
		}
		if n%10 == 8 {
			runs = append(runs, run{suite: "compiler", branch: "releases", tag: fmt.Sprint("v1.", n/10), commit: n, measurements: compiler(n)})
		}
		for _, r := range runs {
			if random.IntN(8) == 0 && n < seededCommits-1 {
				late = append(late, r)
			} else {
				onTime = append(onTime, r)
			}
		}
	}
	return onTime, late
}

// A serverSet is benchtail's embedded query API, a Prometheus and a
// VictoriaMetrics that hold the same data. VictoriaMetrics has its own dialect of
// PromQL, so it is compared only on the queries that benchtail ships.
type serverSet struct {
	embedded, prometheus, victoria endpoint
	daemon                         *daemon
	// now is a time by which both servers had scraped the final state.
	now time.Time
	// asked caches the answers on which all three servers have been compared.
	asked map[string]answer
}

func startServerSet(t *testing.T) *serverSet {
	t.Helper()
	d := newDaemon(t)
	p := newPrometheus(t, d.addr, "")
	// Under the race detector, a scrape each second would be most of the daemon's work.
	p.config.set("5s", "global", "scrape_interval")
	p.config.set("1m", "global", "evaluation_interval")
	p.start(t)
	vm := startVictoriaMetrics(t, p.config)
	d.start(t, append(sendingTo(t, p, shortQuietPeriod), "--remote-write", vm.url+"/api/v1/write")...)
	onTime, late := seededHistory()
	// Once the last run has been judged, so have all before it.
	last := run{suite: "last", measurements: []measurement{{workload: "one", field: "time_s", value: 1}}}
	sent := 0
	for _, runs := range [][]run{onTime, late, {last}} {
		d.drop(t, runs...)
		sent += len(runs)
		d.awaitSent(t, sent)
	}
	d.await(t, d.url+"/api/v1/query?"+url.Values{"query": {`bench_baseline_seconds{suite="last"}`}}.Encode(), `"metric"`)
	d.expectMetric(t, series.SinkRefusedSamples, 0)

	both := &serverSet{embedded: d.endpoint, prometheus: p.endpoint, victoria: vm, daemon: d, asked: map[string]answer{}}
	eventually(t, "a scrape of the final state", func() error {
		vm.request(t, http.MethodGet, "/internal/force_flush", nil)
		both.now = time.Now().Add(-victoriaLatency).Truncate(time.Second)
		for _, q := range []apiRequest{instant(allState, both.now), instant(allHistory, both.now)} {
			want := d.ask(t, http.MethodGet, q)
			for _, server := range []endpoint{p.endpoint, vm} {
				if diff := cmp.Diff(want, server.ask(t, http.MethodGet, q), sameSamples); diff != "" {
					return fmt.Errorf("(-benchtail +%s):\n%s", server.name, diff)
				}
			}
		}
		return nil
	})
	return both
}

// agree checks that the embedded API answers by GET and by POST as Prometheus
// does, and returns that answer.
func (p *serverSet) agree(t *testing.T, q apiRequest) answer {
	t.Helper()
	// Prometheus takes label values by GET alone.
	want := p.prometheus.ask(t, http.MethodGet, q)
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if diff := cmp.Diff(want, p.embedded.ask(t, method, q), sameSamples); diff != "" {
			t.Errorf("%s %v (-Prometheus +benchtail):\n%s", method, q, diff)
		}
	}
	return want
}

func TestEmbeddedAPIAnswersAsPrometheusDoes(t *testing.T) {
	t.Parallel()
	p := startServerSet(t)

	for topic, apiRequests := range requestsWithData(p.now) {
		t.Run(topic, func(t *testing.T) {
			for _, q := range apiRequests {
				if a := p.agree(t, q); a.empty() {
					t.Errorf("%v has no data: %+v", q, a)
				}
			}
		})
	}
	t.Run("nothing", func(t *testing.T) {
		for _, q := range requestsWithoutData(p.now) {
			if a := p.agree(t, q); a.Status != http.StatusOK || !a.empty() {
				t.Errorf("%v: want success and no data, got %+v", q, a)
			}
		}
	})
	t.Run("errors", func(t *testing.T) {
		for errorType, apiRequests := range invalidRequests(p.now) {
			for _, q := range apiRequests {
				if a := p.agree(t, q); a.ErrorType != errorType {
					t.Errorf("%v: want the error %s, got %+v", q, errorType, a)
				}
			}
		}
	})
	t.Run("dashboards", p.testDashboards)
	t.Run("rules when healthy", p.testRulesWhenHealthy)
	t.Run("documented queries", p.testDocumentedQueries)

	// Prometheus 2 would include the sample of the day before, and 3 would not.
	t.Run("a range has its right edge and not its left", func(t *testing.T) {
		got := p.embedded.query(t, `bench_track_seconds{workload="µ"}[1d]`, commitTime(2))
		if len(got) != 1 || got[0].Time != commitTime(2).UnixMilli() {
			t.Errorf("got %v, want only the sample at %d", got, commitTime(2).UnixMilli())
		}
	})
	// This comes last, because it changes the state that the other subtests query.
	t.Run("rules when all should fire", p.testRulesWhenAllShouldFire)
}
