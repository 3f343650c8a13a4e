package deploy_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"
)

// fourRunners returns a history of two toolchains on each of two machines. Clang
// takes 1.5 times as long as GCC, and bench-02 twice as long as bench-01. At commit
// 20, link takes a quarter longer.
func fourRunners() (runs []run) {
	random := rand.New(rand.NewPCG(3, 4))
	for n := range 30 {
		for m, machine := range []string{"bench-01", "bench-02"} {
			for c, toolchain := range []string{"gcc-14", "clang-19"} {
				scale, link := float64(1+m)*(1+float64(c)/2), 8.0
				if n >= 20 {
					link = 10
				}
				// Only commits that no query picks out have noise, and each runner its own.
				noise := 1.0
				if n < 15 || n > 20 && n < 29 {
					noise += random.Float64() / 100
				}
				runs = append(runs, run{suite: "compiler", machine: machine, toolchain: toolchain, commit: n, attempt: c, warns: n == 29, measurements: []measurement{
					{"", "link", "total", "time_s", scale * link},
					{"", "link", "write", "time_s", scale * link / 5},
					{"", "parse", "total", "time_s", scale * noise},
				}})
			}
		}
	}
	return runs
}

// onEachRunner returns the same value for each runner of fourRunners, keyed as
// "MACHINE TOOLCHAIN " and rest.
func onEachRunner(values map[string]float64) map[string]float64 {
	all := map[string]float64{}
	for _, runner := range []string{"bench-01 gcc-14", "bench-01 clang-19", "bench-02 gcc-14", "bench-02 clang-19"} {
		for rest, value := range values {
			all[runner+" "+rest] = value
		}
	}
	return all
}

func TestDocumentedQueriesOnFourRunnersAndOnAScrapeAlone(t *testing.T) {
	t.Parallel()
	d := plainBuild.newDaemon(t)
	d.drop(t, fourRunners()...)
	d.start(t, withSinks(t, shortVerifyAfter)...)
	eventuallyEqual(t, "the steps", 12, func() int { return len(d.query(t, `bench_step_info{state="open"}`, time.Now())) })
	scraper := startPrometheus(t, d.addr, "")
	eventually(t, "a scrape of the final state", func() error {
		now := time.Now()
		return mismatch(d.query(t, allState, now), scraper.query(t, allState, now))
	})

	// Each key begins the text before a query.
	stepTime := float64(commitTime(20).Unix())
	want := map[string]map[string]float64{
		"The three workloads": {"bench-02 clang-19 link total": 30, "bench-02 gcc-14 link total": 20, "bench-01 clang-19 link total": 15},
		"Each top-level":      onEachRunner(map[string]float64{"link write": 0.2, "link (self)": 0.8}),
		"Each runner's ratio": {"bench-01 gcc-14  ": 1, "bench-01 clang-19  ": 1.5, "bench-02 gcc-14  ": 2, "bench-02 clang-19  ": 3},
		"Each open":           onEachRunner(map[string]float64{"link total": 1.25, "link write": 1.25, "link (self)": 1.25}),
		"To mark":             onEachRunner(map[string]float64{"link ": 1000 * stepTime}),
		"The ratio of one":    onEachRunner(map[string]float64{"link total": 1.25, "parse total": 1}),
		"How far each":        onEachRunner(map[string]float64{"link total": 0.25, "parse total": 0}),
		"The change over":     onEachRunner(map[string]float64{"link total": 0.25, "parse total": 0}),
	}
	commits := strings.NewReplacer("0864e60e6", commitHash(19), "ff45b15ed", commitHash(20))
	page := string(readFile(t, "../docs/promql.md"))
	now, history := time.Now(), strings.Index(page, "\n## History\n")
	for _, at := range regexp.MustCompile("(?s)\n\n((?:[^\n]+\n)+)\n```promql\n(.*?)```").FindAllStringSubmatchIndex(page, -1) {
		text, query := page[at[2]:at[3]], commits.Replace(page[at[4]:at[5]])
		own, scraped := d.query(t, query, now), scraper.query(t, query, now)
		switch {
		case at[0] > history:
			if len(own) == 0 || len(scraped) > 0 {
				t.Errorf("%s: got %v, and %v from a scrape, which has no history", query, own, scraped)
			}
		case len(own) == 0 && !strings.HasPrefix(text, "What is over"): // The baselines have followed the steps.
			t.Errorf("no data for %s", query)
		default:
			if diff := cmp.Diff(own, scraped, sameSamples); diff != "" {
				t.Errorf("%s (-benchtail +Prometheus):\n%s", query, diff)
			}
		}
		for start, values := range want {
			if strings.HasPrefix(text, start) {
				expectValues(t, query, keyed(own, "machine", "toolchain", "workload", "phase"), values)
				delete(want, start)
			}
		}
		if strings.HasPrefix(text, "To mark") {
			expectMarks(t, query, stepTime, d.endpoint, scraper.endpoint)
		}
	}
	for start := range want {
		t.Errorf("no query is introduced by %q", start)
	}

	for _, limit := range []string{"0", "1", "3"} {
		for _, server := range []endpoint{d.endpoint, scraper.endpoint} {
			var reply struct{ Data map[string][]struct{} }
			_, body := server.request(t, http.MethodGet, "/api/v1/metadata", url.Values{"limit": {limit}})
			if decode(t, body, &reply); fmt.Sprint(len(reply.Data)) != limit {
				t.Errorf("%s: a limit of %s gives the metadata of %d metrics", server.name, limit, len(reply.Data))
			}
		}
	}
}

// expectMarks asks an annotation's query as Grafana's editor has it asked: as a
// range query, whose values are the marks' times and whose labels fill the text.
func expectMarks(t *testing.T, query string, seconds float64, servers ...endpoint) {
	t.Helper()
	for _, server := range servers {
		now := time.Now()
		marks := server.ask(t, http.MethodPost, ranged(query, now.Add(-30*day), now, "1h")).Samples
		if n := len(keyed(marks, "step_id")); n != 4 {
			t.Errorf("%s: got marks for %d steps, want 4", server.name, n)
		}
		for _, s := range marks {
			if math.Abs(s.Value/1000-seconds) > 1 || s.metric["verdict"] != "regression" || s.metric["commit"] != model.LabelValue(commitHash(20)) {
				t.Fatalf("%s: a mark is %+v", server.name, s)
			}
		}
	}
}
