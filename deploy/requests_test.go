package deploy_test

import (
	"net/url"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/series"
)

// Selectors of the seeded history.
const (
	take    = `bench_track_seconds{workload="take[(512, 7, 4)]", phase="total", branch="main"}`
	micro   = `bench_track_seconds{workload="µ"}`
	totals  = `bench_track_seconds{phase="total", branch="main"}`
	commits = `bench_result_seconds{workload="a|b", machine="bench-01"}`
)

// soonAfter returns a time within the five-minute lookback of a commit's results.
// It is not on a step of any subquery, because Prometheus 2 and 3 differ at a
// range's left edge. Steps count from 1970, so this holds on every date only for
// steps that divide a day.
func soonAfter(commit int) time.Time {
	return commitTime(commit).Truncate(time.Minute).Add(3 * time.Minute)
}

func instants(at time.Time, exprs ...string) (apiRequests []apiRequest) {
	for _, expr := range exprs {
		apiRequests = append(apiRequests, instant(expr, at))
	}
	return apiRequests
}

func requestsWithData(now time.Time) map[string][]apiRequest {
	first, rerun, last := soonAfter(0), soonAfter(25), soonAfter(seededCommits-1)
	return map[string][]apiRequest{
		"selectors": instants(rerun,
			`bench_track_seconds`,
			`bench_result_seconds`,
			`bench_spread_ratio`,
			`bench_run_info`,
			`{suite="runtime", __name__!~"`+stateNames()+`"}`,
			take,
			`bench_result_seconds{workload="a|b"}`,
			`bench_result_seconds{workload=~"a|b"}`,
			`bench_result_seconds{workload=~"a\\|b"}`,
			`bench_result_seconds{workload="x\\y"}`,
			"bench_result_items{workload=`x\\y`}",
			`bench_result_value{workload='f(\'q\')'}`,
			`bench_track_seconds{workload=~"."}`,
			`bench_track_seconds{workload=~"(?i)TAKE.*", phase!~"emit.*"}`,
			`bench_track_seconds{toolchain=""}`,
			`bench_track_seconds{toolchain!="", parent_phase="emit"}`,
			`bench_track_seconds{toolchain=~"gcc-14|", group!="back"}`,
			`bench_track_bytes{commit="", unheard_of=""}`,
			`bench_result_bytes{commit="`+commitHash(25)+`"}`,
		),
		"range selectors": instants(now,
			`{__name__=~"bench_result_.+"}[1y]`,
			`{__name__=~"bench_track_.+"}[1y]`,
			`bench_spread_ratio[1y]`,
			`bench_run_info[1y]`,
			`bench_run_info{tag=~"v1.+", machine=""}[1y]`,
			`bench_result_bytes{commit=~"`+commitHash(5)[:9]+`.*|`+commitHash(22)+`"}[1y]`,
			`bench_result_ratio{commit!="`+commitHash(3)+`"}[1y]`,
		),
		"offsets and @": instants(last,
			take+`[10d]`,
			take+` offset 4d`,
			commits+`[7d] offset 20d`,
			take+` @ `+unix(first),
			commits+`[3d] @ `+unix(rerun),
			take+` @ `+unix(first)+` offset -2d`,
			take+` / `+take+` offset 2w`,
		),
		"subqueries": instants(last,
			`last_over_time(`+take+`[1d])[10d:12h]`,
			`max_over_time(sum by (machine) (last_over_time(`+totals+`[2d]))[3w:1d])`,
			`count_over_time(`+micro+`[1d:4m])`,
			`avg_over_time(min_over_time(`+micro+`[3d])[1w:6h] offset 1w)`,
		),
		"aggregations": instants(rerun,
			`sum(`+totals+`)`,
			`sum by (machine, toolchain) (bench_track_seconds{parent_phase="total"})`,
			`avg without (machine, toolchain) (bench_result_seconds)`,
			`min by (suite) (`+totals+`)`,
			`count by (__name__) ({__name__=~"bench_track_.+"})`,
			`stddev by (workload) (`+totals+`)`,
			`quantile(0.9, `+totals+`)`,
			`topk(3, `+totals+`)`,
			`bottomk by (suite) (1, `+totals+`)`,
			`count_values("n", bench_track_items)`,
			`group by (commit) (last_over_time(bench_run_info[1y]))`,
		),
		"operators": instants(last,
			`1+1`,
			`"a string"`,
			micro+` * 1e30`,
			`-`+micro+` ^ 2`,
			totals+` > 0.03`,
			totals+` > bool 0.03`,
			`bench_track_items / 0`,
			micro+` / 0`,
			`bench_track_seconds{parent_phase="total"} / ignoring (phase, parent_phase) group_left `+totals,
			`bench_result_bytes * on (suite, commit, machine) group_left (run_id) bench_run_info`,
			totals+` and on (workload) bench_track_bytes`,
			totals+` unless on (workload) bench_track_bytes`,
			`bench_track_ratio or bench_track_value`,
		),
		"functions": instants(last,
			`last_over_time(bench_result_bytes[1y])`,
			`count_over_time(`+commits+`[1y])`,
			`avg_over_time(`+totals+`[1w])`,
			`quantile_over_time(0.5, `+totals+`[2w])`,
			`stddev_over_time(`+totals+`[30d])`,
			`changes(`+totals+`[1y])`,
			`delta(`+take+`[20d])`,
			`idelta(`+take+`[20d])`,
			`deriv(`+take+`[20d])`,
			`predict_linear(`+take+`[20d], 86400)`,
			`timestamp(bench_run_info)`,
			`exp(avg(ln(`+totals+`)))`,
			`clamp_max(round(`+totals+`, 0.01), 0.1)`,
			`label_replace(`+take+`, "size", "$1", "workload", ".*\\((\\d+),.*")`,
			`label_join(`+take+`, "runner", "/", "machine", "toolchain")`,
			`absent(bench_track_seconds{workload="missing"})`,
			`absent_over_time(`+micro+`[1m])`,
			`scalar(`+micro+`)`,
			`time()`,
		),
		"range queries": {
			ranged(take, first, last, "1d"),
			ranged(commits, first, last, "86400"),
			ranged(micro, first.Add(-time.Hour), first.Add(time.Hour), "30s"),
			ranged(micro, first.Add(250*time.Millisecond), first.Add(5*time.Second), "0.5"),
			ranged(`last_over_time(`+totals+`[2d])`, epoch.Add(-day), last.Add(5*day), "7h"),
			ranged(`sum by (suite) (count_over_time(bench_run_info[1w]))`, first, last, "2d"),
			ranged(take+` / `+take+` @ start()`, first, last, "3d"),
			ranged(`max_over_time(last_over_time(`+micro+`[1d])[3d:1d] @ end())`, first, last, "1w"),
			ranged(`42`, first, last, "1w"),
			{"query_range", url.Values{"query": {take}, "start": {first.Format(time.RFC3339)}, "end": {last.Format(time.RFC3339)}, "step": {"1d"}}},
		},
		"look-ups": {
			lookup("labels", now, `{__name__=~"bench_.+"}`),
			lookup("labels", now, `bench_result_seconds{suite="runtime"}`),
			lookup("labels", now, `bench_run_info{branch="releases"}`, `bench_measure_info`),
			// Prometheus also remembers a step that was suspected for a moment.
			lookup("label/__name__/values", now, `{suite="runtime", __name__!~"bench_step_.+"}`),
			lookup("label/workload/values", now),
			lookup("label/commit/values", now),
			lookup("label/tag/values", now),
			lookup("label/commit/values", now, `bench_result_bytes{branch="releases"}`),
			lookup("label/machine/values", now, `bench_result_seconds{commit="`+commitHash(8)+`"}`),
			lookup("label/workload/values", now, `bench_spread_ratio`),
			lookup("label/phase/values", now, `{workload="x\\y"}`, take),
			lookup("series", now, `bench_track_seconds`),
			lookup("series", now, commits),
			lookup("series", now, `bench_run_info`),
			lookup("series", now, totals, take, `bench_measure_info`),
			{"series", url.Values{"match[]": {micro}}},
		},
		"state": instants(now,
			allState,
			`bench_latest_seconds{workload="µ"}`,
			`bench_latest_seconds / bench_baseline_seconds`,
			`bench_step_after_seconds - bench_step_before_seconds`,
			`bench_step_ratio * on (step_id) group_left (commit, verdict) bench_step_info`,
			`count by (verdict, state) (bench_step_info)`,
			`bench_incident_open_steps * on (suite, incident_id) group_left (base_commit, commit) bench_incident_info`,
			`bench_measure_info{better="higher"}`,
			`max by (suite) (bench_last_run_timestamp_seconds)`,
			`last_over_time(bench_latest_bytes[1h])`,
		),
	}
}

func requestsWithoutData(now time.Time) []apiRequest {
	return []apiRequest{
		instant(`bench_track_seconds`, now),
		instant(`bench_track_seconds`, commitTime(3).Add(-time.Millisecond)),
		instant(`bench_track_seconds[1y]`, epoch),
		instant(`bench_track_seconds{workload=~"take[(512, 7, 4)]"}[1y]`, now),
		instant(`bench_track_seconds{workload=~"take"}[1y]`, now),
		instant(`bench_track_seconds{commit!=""}[1y]`, now),
		instant(`no_such_metric`, now),
		ranged(take, epoch, now, "1d"),
		lookup("labels", now, `no_such_metric`),
		lookup("label/no_such_label/values", now),
		lookup("label/toolchain/values", now, `{suite="runtime"}`),
		lookup("series", now, `{suite="missing"}`),
	}
}

// invalidRequests returns requests that must fail, keyed by the expected
// errorType.
func invalidRequests(now time.Time) map[string][]apiRequest {
	return map[string][]apiRequest{
		"bad_data": append(instants(now,
			``,
			`sum(`,
			`{workload=~".*"}`,
			`bench_track_seconds{workload=~"("}`,
			`no_such_function(up)`,
			`rate(bench_track_seconds)`,
			`bench_track_seconds[1h] * 2`,
		),
			apiRequest{"query", url.Values{"query": {"1"}, "time": {"yesterday"}}},
			apiRequest{"query", url.Values{"query": {"1"}, "timeout": {"soon"}}},
			apiRequest{"query_range", url.Values{"query": {"1"}, "step": {"1m"}}},
			ranged(take+`[1d]`, epoch, now, "1d"),
			ranged(take, now, epoch, "1d"),
			ranged(take, epoch, now, "0"),
			ranged(take, epoch, now, "1s"),
			lookup("series", now),
			lookup("series", now, `{workload=""}`),
			lookup("labels", now, `sum(up)`),
			lookup("label/suite/values", now, `{`),
		),
		"execution": instants(soonAfter(1),
			`bench_track_seconds + on (suite) bench_track_seconds`,
			`label_replace(`+totals+`, "workload", "", "workload", ".*")`,
			`label_replace(`+take+`, "a", "b", "workload", "(")`,
		),
	}
}

// stateNames returns a pattern of the metrics that are scraped, which Prometheus
// has only from its first scrape on.
func stateNames() string {
	var names []string
	for _, f := range series.Families() {
		if f.Route == series.Scraped {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, "|")
}
