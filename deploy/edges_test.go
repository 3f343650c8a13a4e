package deploy_test

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/series"
)

func took(workload string, seconds float64) []measurement {
	return []measurement{{workload: workload, field: "time_s", value: seconds}}
}

func serving(t *testing.T, runs ...run) *daemon {
	t.Helper()
	d := plainBuild.newDaemon(t)
	d.drop(t, runs...)
	d.start(t)
	return d
}

func TestDashboardsStartOnTheTrunk(t *testing.T) {
	t.Parallel()
	d := serving(t,
		run{suite: "named", branch: "fix", commit: 0, measurements: took("a", 5)},
		run{suite: "named", branch: "fix", commit: 1, measurements: took("a", 5)},
		run{suite: "named", branch: "fix", commit: 2, measurements: took("a", 5)},
		run{suite: "named", branch: "master", commit: 3, measurements: took("a", 1)},
		run{suite: "named", branch: "master", commit: 4, measurements: took("a", 2)},
		run{suite: "busiest", branch: "fix", commit: 0, measurements: took("a", 5)},
		run{suite: "busiest", branch: "next", commit: 1, measurements: took("a", 1)},
		run{suite: "busiest", branch: "next", commit: 2, measurements: took("a", 2)})
	for _, suite := range []string{"named", "busiest"} {
		s := d.show(t, series.CompareDashboard, epoch, commitTime(5), selection{"suite": {suite}})
		expectValues(t, suite, keyed(s["Workloads/change"], "workload"), map[string]float64{"a": 1})
	}
}

func TestDashboardsPinTheNewestRunner(t *testing.T) {
	t.Parallel()
	d := serving(t,
		run{suite: "moved", machine: "old", commit: 0, measurements: append(took("a", 7), took("b", 9)...)},
		run{suite: "moved", machine: "new", commit: 1, measurements: took("a", 1)},
		run{suite: "moved", machine: "new", commit: 2, measurements: took("a", 2)},
		run{suite: "unnamed", toolchain: "go1", commit: 0, measurements: took("a", 7)},
		run{suite: "unnamed", commit: 1, measurements: took("a", 1)},
		run{suite: "unnamed", commit: 2, measurements: took("a", 2)})
	for _, suite := range []string{"moved", "unnamed"} {
		s := d.show(t, series.SuiteDashboard, epoch, commitTime(3), selection{"suite": {suite}})
		expectValues(t, suite, keyed(s[suiteRatios], "workload"), map[string]float64{"a": 2})
	}
	s := d.show(t, series.SuiteDashboard, epoch, commitTime(3), selection{"suite": {"moved"}, "machine": {"old"}})
	expectValues(t, "a chosen machine", keyed(s[suiteRatios], "workload"), map[string]float64{"a": 1, "b": 1})
}

func TestDashboardsStackTheNewestRunnerOfTheWorkload(t *testing.T) {
	t.Parallel()
	phased := func(seconds float64) []measurement {
		return append(took("a", seconds), measurement{workload: "a", phase: "parse", field: "time_s", value: seconds})
	}
	d := serving(t,
		run{suite: "s", machine: "old", commit: 0, measurements: phased(7)},
		run{suite: "s", machine: "new", commit: 1, measurements: phased(2)},
		run{suite: "s", machine: "other", commit: 2, measurements: took("b", 1)})
	s := d.show(t, series.WorkloadDashboard, epoch, commitTime(3), nil)
	got := keyed(s["Phases of $phase – $workload ${one_group:raw}${on_runner:raw}/lines"], "machine", "phase")
	if got["new parse"] != 2 {
		t.Errorf("stacked %v, want the phases on the machine named new", got)
	}
}

func TestDashboardsOfferToCompareOnlyDifferentCommits(t *testing.T) {
	t.Parallel()
	d := serving(t,
		run{suite: "commits", commit: 0, measurements: took("a", 1)},
		run{suite: "commits", commit: 1, measurements: took("a", 3)},
		run{suite: "rerun", measurements: took("a", 1)},
		run{suite: "rerun", attempt: 1, measurements: took("a", 3)})
	for suite, cell := range map[string]string{"commits": "Compare", "rerun": ""} {
		s := d.show(t, series.OverviewDashboard, epoch, commitTime(2), selection{"suite": {suite}})
		expectValues(t, suite, keyed(s[largestChange], "compare"), map[string]float64{cell: 2})
	}
}

func TestDashboardsRankARiseFromZeroFirst(t *testing.T) {
	t.Parallel()
	var runs []run
	for n := range 12 {
		late := float64(n / 8)
		r := run{suite: "s", commit: n, measurements: append(took("zero", 50*late), took("none", 0)...)}
		for _, workload := range "abcdefghijk" {
			r.measurements = append(r.measurements, took(string(workload), 1+late)...)
		}
		runs = append(runs, r)
	}
	s := serving(t, runs...).show(t, series.OverviewDashboard, epoch, commitTime(12), nil)
	if got := keyed(s[topMovers+"change"], "workload"); !math.IsInf(got["zero"], 1) || len(got) != 10 {
		t.Errorf("movers are %v, want ten, with an infinite change of zero", got)
	}
	const incidents = "Open regressions in all suites/"
	if got := keyed(s[incidents+"change"], "compare"); !math.IsInf(got["Compare"], 1) {
		t.Errorf("the worst is %v, want an infinite change", got)
	}
	expectValues(t, "workloads", keyed(s[incidents+"workloads"], "workload"), map[string]float64{"zero": 12})
}

func TestSuiteDashboardSeparatesWorkloadsOfTheSameName(t *testing.T) {
	t.Parallel()
	d := serving(t, run{suite: "s", branch: "releases", tag: "v1", measurements: []measurement{
		{"json", "Encode", "total", "time_s", 3},
		{"json", "Encode", "walk", "time_s", 3},
		{`App\Xml`, "Encode", "total", "time_s", 5},
		{`App\Xml`, "Encode", "walk", "time_s", 5},
		{"", "Encode", "total", "time_s", 7},
	}})
	b := readBoard(t, series.SuiteDashboard)
	b.Panels = slices.DeleteFunc(b.Panels, func(p panel) bool { return p.Repeat == "" })
	s := viewer{from: epoch, to: commitTime(1), ask: func(_ string, q apiRequest) answer {
		a := d.ask(t, http.MethodGet, q)
		if groups := keyed(a.Samples, "group"); a.ResultType == "matrix" && len(groups) > 1 {
			t.Errorf("one chart has the groups %v, by %v", groups, q)
		}
		return a
	}}.show(t, b, nil)

	expectValues(t, "totals", keyed(s["$charts/lines"], "group"), map[string]float64{"json": 3, `App\Xml`: 5, "": 7})
	// If the total were stacked with its phases, the bar would be twice as tall.
	expectValues(t, "bars", keyed(s["$bars/bars"], "group", "phase"), map[string]float64{
		"json walk": 3, "json (self)": 0, `App\Xml walk`: 5, `App\Xml (self)`: 0, " total": 7,
	})
	expectValues(t, "the axis", keyed(s["$bars/names"], "tag"), map[string]float64{"v1": 1})
}

// Grafana merges a table's series by the labels that all of them have.
func TestTablesKeepRowsApartThatLackALabel(t *testing.T) {
	t.Parallel()
	sameName := append(took("a", 1), measurement{group: "g", workload: "a", field: "time_s", value: 2})
	d := serving(t, run{suite: "s", measurements: sameName}, run{suite: "s", commit: 1, measurements: sameName})
	for uid, query := range map[string]string{
		series.OverviewDashboard: topMovers + "end",
		series.CompareDashboard:  "Workloads/head",
		series.VariantsDashboard: "$workload: every measure of $phase/values",
	} {
		rows := keyed(d.show(t, uid, epoch, commitTime(2), nil)[query], "row")
		if _, keyless := rows[""]; keyless || len(rows) != 2 {
			t.Errorf("%s: the rows are %v, want two with keys of their own", uid, rows)
		}
	}
}

func TestDashboardsIndexRunsThatShareAStep(t *testing.T) {
	t.Parallel()
	d := serving(t, run{suite: "s", commit: 0, measurements: took("a", 1)}, run{suite: "s", commit: 1, measurements: took("a", 3)})
	to := commitTime(1).Add(time.Hour)
	// Steps of 50 days mostly hold both runs.
	for _, span := range []time.Duration{2 * day, 365 * day, 10000 * day} {
		s := d.show(t, series.OverviewDashboard, to.Add(-span), to, nil)
		expectValues(t, span.String(), keyed(s[suiteIndex], "suite"), map[string]float64{"s": 2})
	}
}

func TestTheIndexHasTheNewestRunInEveryTimeZone(t *testing.T) {
	t.Parallel()
	d := serving(t, run{suite: "s", commit: 0, measurements: took("a", 1)}, run{suite: "s", commit: 1, measurements: took("a", 2)},
		run{suite: "s", commit: 2, measurements: took("a", 6)})
	to := commitTime(2).Add(time.Second)
	for minutes := -12 * 60; minutes <= 14*60; minutes += 165 {
		// Each range has other boundaries between its steps, and some fall just before the newest run.
		for days := 3; days <= 30; days += 3 {
			s := d.show(t, series.OverviewDashboard, to.Add(-time.Duration(days)*day).In(time.FixedZone("", 60*minutes)), to, nil)
			expectValues(t, fmt.Sprint(days, " days at ", minutes), keyed(s[suiteIndex], "suite"), map[string]float64{"s": 5})
		}
	}
}

func TestSuiteDashboardTitlesAndSearch(t *testing.T) {
	t.Parallel()
	values := func(a, b, c, d float64) []measurement {
		return slices.Concat(took("Encode", a), took("encoder", b), took("reENCODE", c), took("Encoding", d), took("other", 1))
	}
	d := serving(t, run{suite: "s", measurements: values(1, 1, 0, 0)}, run{suite: "s", commit: 1, measurements: values(12.5, 0.05, 1, 0)})
	var titles map[string]float64
	viewer{from: epoch, to: commitTime(2), ask: func(query string, q apiRequest) answer {
		a := d.ask(t, http.MethodGet, q)
		if strings.Contains(query, "×") {
			titles = keyed(a.Samples, "text")
		}
		return a
	}}.show(t, readBoard(t, series.SuiteDashboard), selection{"search": {"encod"}})
	expectValues(t, "titles", titles, map[string]float64{"12.50× Encode": 1, "0.05× encoder": 1, "Over 1000× reENCODE": 1, "1.00× Encoding": 1})
}

func TestDashboardsSayWhenAllResultsAreOlder(t *testing.T) {
	t.Parallel()
	d := serving(t, run{suite: "s", branch: "master", measurements: took("a", 1)})
	for _, uid := range []string{series.OverviewDashboard, series.SuiteDashboard} {
		s := d.show(t, uid, time.Now().Add(-day), time.Now(), nil)
		expectValues(t, uid, keyed(s["Newest run of $suite/older"]), map[string]float64{"": float64(commitTime(0).UnixMilli())})
	}
}
