package deploy_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// selections are choices of variables that together give every panel and
// annotation some data, and include every name with special characters.
var selections = []selection{
	{},
	{"workload": {"take[(512, 7, 4)]"}},
	{"workload": {"take[(512, 7, 4)]"}, "group": {"front|end"}, "toolchain": {"clang-19+O2 (lto)"}, "phase": {"emit"}},
	{"workload": {"take[(512, 7, 4)]"}, "branch": {"releases"}},
	{"workload": {"a|b"}, "group": {"back", "front|end"}, "machine": {"bench-01", "bench-02"}},
	{"workload": {"a|b"}, "measure": {"rss_bytes"}},
	{"suite": {"runtime"}, "workload": {`x\y`}},
	{"suite": {"runtime"}, "workload": {"f('q')"}, "measure": {"score"}},
	{"suite": {"runtime"}, "workload": {"µ"}, "machine": {"pi 5"}},
	{"suite": {"zero"}},
	{"suite": {"growing"}},
	{"suite": {"upgraded"}},
	{"branch": {"releases"}, "head": {commitHash(28)}, "base": {commitHash(8)}, "search": {"take|b"}},
	{"head": {commitHash(25)}, "base": {commitHash(5)}, "reference": {"gcc-14 bench-01"}},
	{"workload": {"a|b"}, "threshold": {"0.5"}},
	{"suite": {"runtime"}, "measure": {"score"}, "base": {commitHash(0)}},
}

// onAll checks that all three servers give one answer, and returns it.
func (p *serverSet) onAll(t *testing.T, q apiRequest) answer {
	t.Helper()
	a, ok := p.asked[q.String()]
	if ok {
		return a
	}
	if query := q.form.Get("query"); strings.Contains(query, "rate(") {
		// A rate depends on when each server scraped, so the values cannot be equal. Check
		// only that each has one, once there has been time for a second scrape.
		for _, server := range []endpoint{p.embedded, p.prometheus, p.victoria} {
			eventually(t, server.name+" to answer "+query, func() error {
				if a = server.ask(t, http.MethodGet, instant(query, time.Now().Add(2*time.Minute))); a.empty() {
					return fmt.Errorf("got %+v", a)
				}
				return nil
			})
		}
	} else {
		var err error
		if a, err = p.commonAnswer(t, q); err != nil {
			t.Error(err)
		}
	}
	p.asked[q.String()] = a
	return a
}

// commonAnswer returns Prometheus's answer, and an error if another server's
// differs from it.
func (p *serverSet) commonAnswer(t *testing.T, q apiRequest) (answer, error) {
	t.Helper()
	want := p.prometheus.ask(t, http.MethodGet, q)
	if want.Status != http.StatusOK {
		return want, fmt.Errorf("%v: %+v", q, want)
	}
	var errs []error
	for _, server := range []endpoint{p.embedded, p.victoria} {
		if diff := cmp.Diff(want, server.ask(t, http.MethodGet, q), alike); diff != "" {
			errs = append(errs, fmt.Errorf("%v (-Prometheus +%s):\n%s", q, server.name, diff))
		}
	}
	return want, errors.Join(errs...)
}

// testDashboards runs the queries that Grafana would to show a year of each
// selection.
func (p *serverSet) testDashboards(t *testing.T) {
	for _, uid := range shippedDashboards(t) {
		t.Run(uid, func(t *testing.T) {
			hadData, older := map[string]bool{}, false
			v := viewer{from: p.now.Add(-365 * day), to: p.now, ask: func(query string, q apiRequest) answer {
				a := p.embedded.ask(t, http.MethodGet, q)
				// Prometheus applies the time range of a lookup only to whole blocks.
				if !older || !strings.HasPrefix(q.route, "label/") {
					a = p.onAll(t, q)
				}
				hadData[query] = hadData[query] || !a.empty()
				return a
			}}
			for _, picks := range selections {
				if v.show(t, readBoard(t, uid), picks).blank() {
					t.Errorf("%v: the dashboard is blank", picks)
				}
			}
			v.from, older = p.now.Add(-time.Hour), true
			v.show(t, readBoard(t, uid), nil)
			for query, had := range hadData {
				if !had {
					t.Errorf("no selection has data for %s", query)
				}
			}
		})
	}
}

func (s screen) blank() bool {
	for _, samples := range s {
		if len(samples) > 0 {
			return false
		}
	}
	return true
}

func (p *serverSet) testDocumentedQueries(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```promql\n(.*?)```").FindAllSubmatch(readFile(t, "../docs/promql.md"), -1)
	if len(blocks) < 12 {
		t.Errorf("found %d queries, want a dozen", len(blocks))
	}
	// The page uses short example hashes. Replace them with commits of the test's
	// history.
	commits := strings.NewReplacer("0864e60e6", commitHash(19), "ff45b15ed", commitHash(20))
	for _, block := range blocks {
		if query := commits.Replace(string(block[1])); p.onAll(t, instant(query, p.now)).empty() {
			t.Errorf("no data for %s", query)
		}
	}
}
