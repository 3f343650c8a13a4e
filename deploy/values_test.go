package deploy_test

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/series"
)

// The panels that these tests read.
const (
	topMovers     = "Top movers in $suite: $measure/"
	largestChange = "Largest change from run to run in $suite/change"
	suiteIndex    = "Index of $measure: all suites/index"
	suiteRatios   = "Changes of $measure in this time range${on_runner:raw}/ratio"
)

func (e endpoint) show(t *testing.T, uid string, from, to time.Time, picks selection) screen {
	t.Helper()
	return viewer{from: from, to: to, ask: func(_ string, q apiRequest) answer {
		a := e.ask(t, http.MethodGet, q)
		if a.Status != http.StatusOK {
			t.Fatalf("%v: %+v", q, a)
		}
		return a
	}}.show(t, readBoard(t, uid), picks)
}

// keyed returns the samples' values, keyed by the values of the given labels
// joined with spaces.
func keyed(samples []sample, labels ...model.LabelName) map[string]float64 {
	values := map[string]float64{}
	for _, s := range samples {
		var key []string
		for _, label := range labels {
			key = append(key, string(s.metric[label]))
		}
		values[strings.Join(key, " ")] = s.Value
	}
	return values
}

func expectValues(t *testing.T, what string, got, want map[string]float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, nearly); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestDashboardsGiveTheRightValues(t *testing.T) {
	t.Parallel()
	d := plainBuild.newDaemon(t)
	times := []map[string]float64{
		{"steady": 1, "doubles": 1, "goes": 50},
		{"steady": 1, "doubles": 1, "goes": 50},
		{"steady": 1, "doubles": 1},
		{"steady": 1, "doubles": 1, "comes": 900},
		{"steady": 1, "doubles": 2, "comes": 450},
		{"steady": 1, "doubles": 8, "comes": 450},
	}
	for n, seconds := range times {
		r := run{suite: "s", commit: n, measurements: []measurement{{workload: "steady", field: "requests_per_second", value: 100 - 10*float64(n)}}}
		if n == len(times)-1 {
			r.branch, r.warns = "pr/1", true
		}
		for workload, value := range seconds {
			r.measurements = append(r.measurements, measurement{workload: workload, field: "time_s", value: value})
		}
		d.drop(t, r)
	}
	d.drop(t, run{suite: "t", measurements: []measurement{{workload: "one", field: "time_s", value: 1}}},
		run{suite: "t", commit: 1, measurements: []measurement{{workload: "one", field: "time_s", value: 2}, {workload: "two", field: "time_s", value: 5}}},
		run{suite: "t", commit: 2, measurements: []measurement{{workload: "two", field: "time_s", value: 15}}})
	d.start(t)
	from, to := epoch, commitTime(len(times))

	t.Run("overview", func(t *testing.T) {
		s := d.show(t, series.OverviewDashboard, from, to, nil)
		expectValues(t, "movers", keyed(s[topMovers+"change"], "workload"), map[string]float64{"steady": 0, "doubles": 1, "goes": 0, "comes": -0.5})
		expectValues(t, "largest change", keyed(s[largestChange], "base_commit", "commit"),
			map[string]float64{commitHash(3) + " " + commitHash(4): 453.0/902 - 1})
		expectValues(t, "the end of the index", keyed(s[suiteIndex], "suite"), map[string]float64{"s": 0, "t": 2*3 - 1})
		for _, point := range s[suiteIndex] {
			if point.metric["suite"] == "s" && math.Abs(point.Value) > 1e-9 {
				t.Errorf("the index moved to %v, though its changes cancel out", point)
			}
		}

		s = d.show(t, series.OverviewDashboard, commitTime(1).Add(-time.Minute), commitTime(2).Add(time.Minute), selection{"suite": {"t"}})
		expectValues(t, "movers of a day", keyed(s[topMovers+"change"], "workload"), map[string]float64{"one": 0, "two": 2})
		s = d.show(t, series.OverviewDashboard, from, commitTime(1).Add(time.Minute), selection{"suite": {"t"}})
		expectValues(t, "largest change of a past range", keyed(s[largestChange], "commit"), map[string]float64{commitHash(1): 1})
	})

	t.Run("compare", func(t *testing.T) {
		for name, c := range map[string]struct {
			picks selection
			want  map[string]float64
		}{
			"the newest two at first": {nil, map[string]float64{"steady unchanged": 1, "doubles worse": 1, "comes better": 1}},
			"any commit":              {selection{"base": {commitHash(0)}}, map[string]float64{"steady unchanged": 1, "doubles worse": 1, "comes new": 1, "goes missing": 1}},
			"less of a rate is worse": {selection{"measure": {"requests_per_second"}}, map[string]float64{"steady worse": 1}},
			"a pull request":          {selection{"branch": {"pr/1"}}, map[string]float64{"steady unchanged": 1, "doubles worse": 1, "comes unchanged": 1}},
		} {
			s := d.show(t, series.CompareDashboard, from, to, c.picks)
			expectValues(t, name, keyed(s["Workloads/verdict"], "workload", "verdict"), c.want)
		}
		s := d.show(t, series.CompareDashboard, from, to, selection{"branch": {"pr/1"}})
		expectValues(t, "warnings", keyed(s["Runs and their warnings/runs"], "side", "warning"), map[string]float64{
			"base none": float64(commitTime(4).UnixMilli()),
			`head line 1: left out the field "remark", which is neither a number nor a label`: float64(commitTime(5).UnixMilli()),
		})
	})
}

func TestAWorkloadThatHasEndedIsNoMover(t *testing.T) {
	t.Parallel()
	d := plainBuild.newDaemon(t)
	const commits = 14
	for n := range commits {
		r := run{suite: "s", commit: n, measurements: []measurement{{workload: "steady", field: "time_s", value: 1}}}
		if n < 2 {
			r.measurements = append(r.measurements, measurement{workload: "deleted", field: "time_s", value: float64(1 + n)})
		}
		d.drop(t, r)
	}
	d.start(t)
	for to, want := range map[int]map[string]float64{5: {"steady": 0, "deleted": 1}, commits: {"steady": 0}} {
		s := d.show(t, series.OverviewDashboard, epoch, commitTime(to), nil)
		expectValues(t, fmt.Sprint("movers up to commit ", to), keyed(s[topMovers+"change"], "workload"), want)
	}
}

func TestDashboardsGiveWhatSlangPublished(t *testing.T) {
	t.Parallel()
	needCorpus(t)
	d := plainBuild.newDaemon(t)
	if err := os.CopyFS(filepath.Join(d.drops, "results"), os.DirFS(filepath.Join(slangDir, "results"))); err != nil {
		t.Fatal(err)
	}
	d.start(t)
	from, to := time.Date(2026, time.July, 23, 0, 0, 0, 0, time.UTC), time.Date(2026, time.August, 23, 0, 0, 0, 0, time.UTC)

	got := map[string]string{}
	for _, group := range []string{"compiler", "api"} {
		add := func(column, workload, value string) {
			name, _, _ := strings.Cut(workload, "/")
			got[group+" "+column+" "+name] = value
		}
		s := d.show(t, series.OverviewDashboard, from, to, selection{"group": {group}})
		start, end := keyed(s[topMovers+"start"], "workload"), keyed(s[topMovers+"end"], "workload")
		for workload, change := range keyed(s[topMovers+"change"], "workload") {
			add("top_mover_pct", workload, fmt.Sprintf("%.1f %.1f %+.1f", 1000*start[workload], 1000*end[workload], 100*change))
		}
		for _, c := range s[largestChange] {
			add("largest_daily_change_pct", fmt.Sprintf("%.9s..%.9s", c.metric["base_commit"], c.metric["commit"]), fmt.Sprintf("%+.1f", 100*c.Value))
		}
		s = d.show(t, series.SuiteDashboard, from, to, selection{"group": {group}})
		for workload, ratio := range keyed(s[suiteRatios], "workload") {
			add("ratio", workload, fmt.Sprintf("%.2f", ratio))
		}
	}

	want := map[string]string{}
	for row := range strings.Lines(string(readCorpus(t, "published.tsv"))) {
		if cells := strings.Split(row, "\t"); len(cells) > 1 && cells[0] != "family" {
			subject := cells[3][strings.LastIndex(cells[3], " ")+1:]
			want[cells[0]+" "+cells[2]+" "+subject] = strings.TrimSpace(strings.Join(cells[4:], " "))
		}
	}
	// Slang's published page divides the heights of two stacks of phases, and this
	// workload's phases overlap. The dashboard divides the totals, and so gets another
	// ratio.
	want["compiler ratio generic_nesting_eval"] = "1.02"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-published +dashboards):\n%s", diff)
	}
}
