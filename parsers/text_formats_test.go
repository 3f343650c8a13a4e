package parsers_test

import (
	"errors"
	"maps"
	"os"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestTheFormsOfAHarnessAgree(t *testing.T) {
	values := func(name string) map[result.Key]float64 {
		values := map[result.Key]float64{}
		for _, run := range corpusFile(t, os.DirFS(samplesDir), name).Runs {
			for _, s := range run.Samples {
				values[s.Key] = s.Value
			}
		}
		return values
	}
	for name, other := range map[string]string{
		"jmh/console.txt": "jmh/profiled.csv",
		"benchmarkdotnet/tables/Forge.Lex-report-github.md": "benchmarkdotnet/Forge.Lex-report-full.json",
	} {
		if diff := cmp.Diff(values(other), values(name)); diff != "" {
			t.Errorf("%s (-%s):\n%s", name, other, diff)
		}
	}
}

func TestGungraunsFormsAgree(t *testing.T) {
	const want = "gungraun\na: a::b::c short:8 instructions 5 items lower"
	runCases(t, []parseCase{
		{name: "console", in: "a::b::c short:8\n  Instructions:  5|N/A  (*********)\n", want: want},
		{name: "JSON", want: want, in: `{"module_path":"a::b::c","function_name":"c","benchmark_exe":"a","id":"short","details":"8",
			"profiles":[{"tool":"Callgrind","summaries":{"total":{"summary":{"Callgrind":{"Ir":{"metrics":{"Left":{"Int":5}}}}}}}}]}`},
	})
}

func TestJMHConsole(t *testing.T) {
	const head, want = "Benchmark  Mode  Cnt  Score  Error  Units\n", "jmh\nA: b/mode=avgt time 0.0015 seconds lower"
	cases := []parseCase{
		{name: "sbt", in: "[info] " + head + "[info] A.b  avgt  5  1.500 ± 0.1  ms/op\n[success] Total time: 9 s\n", want: want},
		{name: "spaces in parameters", in: "Benchmark  (a)  (b)  Mode  Cnt  Score  Error  Units\nA.b  x avgt y  N/A  avgt  5  1.000  s/op\n",
			want: "jmh\nA: b/a=x avgt y/mode=avgt time 1 seconds lower"},
		{name: "a parameter too few", in: "Benchmark  (a)  (b)  Mode  Cnt  Score  Error  Units\nA.b  x  avgt  5  1.000  s/op\n",
			want: "error: in:2: the row of A.b does not fit the table's columns: use -rf json"},
		{name: "approximate", in: head + "A.b  avgt  5  1.500  ms/op\nA.b:·gc.alloc.rate.norm  avgt  5  ≈ 10⁻⁴  B/op\nA.b:·gc.count  avgt  5  ≈ 0  counts\n",
			want: want + "\nA: b/mode=avgt gc.count 0 items\nwarning: line 3: left out A.b:·gc.alloc.rate.norm, which is too small for the table to show: use -rf json, or a finer unit (-tu)"},
		{name: "shortened packages", in: "# Benchmark: org.x.A.b\n# Benchmark: org.y.A.b\n" + head + "o.x.A.b  ss  1.000  s/op\no.y.A.b  ss  2.000  s/op\n",
			want: "jmh\norg.x.A: b/mode=ss time 1 seconds lower\norg.y.A: b/mode=ss time 2 seconds lower"},
		{name: "a failure", in: "# Benchmark: A.c\n<failure>\n" + head + "A.b  avgt  1.500  ms/op\n", want: want + "\nwarning: line 2: A.c failed"},
		{name: "still running", in: "# JMH version: 1.37\n# Benchmark: A.b\nIteration   1: 3.500 ops/ms\n", cause: result.ErrIncomplete},
	}
	for _, cells := range []string{"5  1,500 ± 0,100", "5  1.500 ? 0.100", "5  1.500 Â± 0.100", "5  1.500 \xb1 0.100", "5  1.500 ±    NaN", "1.500"} {
		cases = append(cases, parseCase{name: cells, in: head + "A.b  avgt  " + cells + "  ms/op\n", want: want})
	}
	runCases(t, cases)
}

func TestJMHTableThatAToolSavedAgain(t *testing.T) {
	const want = "jmh\nA: b/n=4/mode=avgt time 1 seconds lower\nA: c/mode=avgt time 2 seconds lower"
	runCases(t, []parseCase{
		{name: "R", in: ",Benchmark,Mode,Score,Score.Error..99.9..,Unit,Param..n\n1,A.b,avgt,1,0,s/op,4\n2,A.c,avgt,2,0,s/op,NA\n", want: want},
		{name: "the console's headings", in: "Benchmark,(n),Mode,Cnt,Score,Error,Units\nA.b,4,avgt,5,1,0,s/op\nA.c,N/A,avgt,5,2,0,s/op\n", want: want},
		{name: "a script's own", in: "benchmark,mode,mean,unit\na,fast,1,s\n", want: "csv\na/mode=fast time 1 seconds lower"},
	})
}

func TestBenchmarkJS(t *testing.T) {
	const tail, rate = " ops/sec ±1.00% (9 runs sampled)\n", " items_per_second 1234 items_per_second higher"
	runCases(t, []parseCase{
		{name: "padded, with a bullet", in: "Results:\n  ✓ a b   x 1,234" + tail, want: "benchmarkjs\na b" + rate},
		{name: "garbled", in: "a x 1,234 ops/sec ┬▒1.00% (1 run sampled)\n", want: "benchmarkjs\na" + rate},
		{name: "slow", in: "a x 0.25" + tail + "b x 0.00" + tail,
			want: "benchmarkjs\na items_per_second 0.25 items_per_second higher\nwarning: line 2: left out b, whose rate is 0"},
		{name: "two suites", in: "a x 1,234" + tail + "a x 1,234" + tail,
			want: "benchmarkjs\na" + rate + "\na#2" + rate + "\n" + `warning: line 2: several benchmarks are named "a", and were numbered in their order`},
		{name: "another locale", in: "a x 1.234" + tail, want: `error: in:1: "1.234" is not a number such as 1,234 or 12.34`},
	})
}

func TestBenchmarkDotNetTables(t *testing.T) {
	const csv, markdown = "Method,Job,AnalyzeLaunchVariance,", "| Method | N | Mean | Allocated |\n|--- |--- |---:|---:|\n"
	const want = "benchmarkdotnet\nA/N=1 time 0.0015 seconds lower\nA/N=1 allocated_bytes 2048 bytes lower"
	runCases(t, []parseCase{
		{name: "a decimal comma", in: "Method;Job;AnalyzeLaunchVariance;N;Mean;Allocated\nA;DefaultJob;False;1;1.500,0 μs;2 KB\n", want: want},
		{name: "units in the header", in: csv + "N,Mean [ms],Allocated [KB]\nA,DefaultJob,False,1,1.5,2\n", want: want},
		{name: "a garbled unit", in: markdown + "| A | 1 | 1,500.0 Î¼s | 2 KB |\n", want: want},
		{name: "a failure", in: markdown + "| A | 1 | 1.5 ms | 2 KB |\n| B | ? | NA | NA |\n", want: want + "\nwarning: line 4: B failed: it has no statistics"},
		{name: "columns in another order", in: "Mean,Error,Method,AnalyzeLaunchVariance\n1 s,1 s,A,False\n",
			want: "error: in:1: the columns Method and Mean are not as BenchmarkDotNet writes them: use its report as it is"},
		{name: "no unit", in: markdown + "| A | 1 | 1.5 | - |\n", want: `error: in:3: column "Mean": "1.5" has no unit of seconds`},
		{name: "a job for all rows", in: "Job=ShortRun  Server=True  WarmupCount=3  \n" + markdown + "| A | a\\|b | 1 s | - |\n",
			want: "benchmarkdotnet\nA/N=a|b/Server=True/job=ShortRun time 1 seconds lower\nA/N=a|b/Server=True/job=ShortRun allocated_bytes 0 bytes lower"},
		{name: "jobs without names", in: csv + "Platform,Runtime,Server,Mean\nA,Job-ABCDEF,False,X64,.NET 8.0,False,1 s\nA,Job-GHIJKL,False,X64,.NET 9.0,True,2 s\n", want: `
			benchmarkdotnet toolchain=.NET 8.0
			A/Runtime=.NET 8.0 time 1 seconds lower
			benchmarkdotnet toolchain=.NET 9.0
			A/Runtime=.NET 9.0/Server=True time 2 seconds lower`},
	})
}

func TestBenchmarkDotNetsDefaultReportsCountOnce(t *testing.T) {
	fsys := fstest.MapFS{
		"A-report-github.md": {Data: []byte("BenchmarkDotNet v0.14.0, Ubuntu\n| Method | Mean |\n|--- |---:|\n| M | 1 s |\n")},
		"A-report.csv":       {Data: []byte("Method,Job,AnalyzeLaunchVariance,Mean\nM,DefaultJob,False,1 s\n")},
		"A-report.html":      {Data: []byte("<!DOCTYPE html>\nBenchmarkDotNet v0.14.0, Ubuntu\n")},
	}
	for name := range fsys {
		file, err := parse(t, fsys, name, "")
		if name != "A-report-github.md" && !errors.Is(err, parsers.ErrCompanion) {
			t.Errorf("%s: the error is %v", name, err)
		} else if name == "A-report-github.md" && (err != nil || !cmp.Equal(file.RepeatedBy, []string{"A-report-default.md", "A-report.csv"})) {
			t.Errorf("%s: got %+v, %v", name, file, err)
		}
	}
}

func TestLocust(t *testing.T) {
	runCases(t, []parseCase{
		{name: "before version 1", in: "Method,Name,# requests,# failures,Median response time,Requests/s\nGET,/,4,1,20,2\nGET,/idle,0,0,0,0\n", want: `
			locust
			GET / time 0.02 seconds lower
			GET / items_per_second 2 items_per_second higher
			GET / failure_ratio 0.25 ratio lower
			warning: line 2: 1 of 4 requests of GET / failed, and count in its times and its rate
			warning: line 3: left out GET /idle, which had no requests`},
	})
}

func TestK6PointsGiveWhatTheSummaryDoes(t *testing.T) {
	fsys := os.DirFS(samplesDir + "/k6/points")
	want := valuesByKey(corpusFile(t, fsys, "summary.json"))
	// The test is too short for rates, and body_size is the script's own metric.
	maps.DeleteFunc(want, func(k result.Key, _ float64) bool {
		return k.Measure == "items_per_second" || k.Workload == "body_size"
	})
	if diff := cmp.Diff(want, valuesByKey(corpusFile(t, fsys, "points.csv")), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Errorf("(-summary +points):\n%s", diff)
	}
}

func TestK6Points(t *testing.T) {
	const head, rate = "metric_name,timestamp,metric_value,extra_tags\n", "k6\nhttp_reqs items_per_second 0.05 items_per_second higher\nunterminated"
	runCases(t, []parseCase{
		{name: "seconds", in: head + "http_reqs,1772446500,1,\nhttp_reqs,1772446540,1,\n", want: rate},
		{name: "milliseconds", in: head + "http_reqs,1772446500500,1,\nhttp_reqs,1772446540500,1,\n", want: rate},
		{name: "dates", in: head + "http_reqs,2026-03-02T10:15:00Z,1,\nhttp_reqs,2026-03-02T10:15:40Z,1,\n", want: rate},
		{name: "all failed", in: head + "http_req_duration,1772446500,1,\nhttp_req_failed,1772446500,1,\n",
			want: "k6\nhttp_req_failed failure_ratio 1 ratio lower\nwarning: every request failed, so the times and the rates are left out\nunterminated"},
	})
}

func TestALogThatRanNoBenchmark(t *testing.T) {
	var cases []parseCase
	for _, in := range []string{
		"PASS\nok  \ta\t0.1s\n", "?   \ta\t[no test files]\n", "goos: linux\nPASS\n",
		"running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured\n\n",
		`{"Action":"output","Package":"a","Output":"PASS\n"}` + "\n" + `{"Action":"pass","Package":"a"}` + "\n",
	} {
		cases = append(cases, parseCase{name: in, in: in, cause: result.ErrIncomplete,
			want: "error: in: the log is complete, but no benchmark ran: check the command and its filter, such as go test's -bench"})
	}
	runCases(t, cases)
}

func TestCSVThatIsEasilyMisread(t *testing.T) {
	const sample = "csv\na time 1 seconds lower"
	cases := []parseCase{
		{name: "min after a unit", in: "name,rss (KiB) [min]\na,1\n", want: "csv\na rss_min_bytes 1024 bytes lower"},
		{name: "min beside max", in: "name,wait (min),wait (max),unit\na,1,2,s\n", want: "csv\na wait_min 1 seconds lower\na wait_max 2 seconds lower"},
		{name: "min of a score", in: "name,score (min)\na,1\n", want: "csv\na score_min 1 value"},
		{name: "minutes", in: "name,time (min)\na,2\n", want: "csv\na time 120 seconds lower"},
		{name: "hours of a stopwatch", in: "name,elapsed\na,10:00:00\n", want: "csv\na time 36000 seconds lower"},
		{name: "under an hour", in: "name,time\na,00:00:01\n", want: sample},
		{name: "minutes or hours", in: "name,time\na,2:30\n",
			want: "csv\na time 150 seconds lower\n" + `warning: line 2: the column "time" was read as durations, not as times of day: call it elapsed to say so`},
		{name: "whole numbers after the time", in: "name,time_s,shards\na,1,2\na,1,2\na,1,8\n",
			want: sample + " n=3 ±0\na shards 2 value n=3 ±1.73\n" + `warning: line 4: rows that differ in "shards" were read as repetitions: if it is a parameter, name it param_shards`},
		{name: "a rate leaves better to it", in: "name,time_s,read_iops,better\na,1,5,higher\n", want: sample + "\na read_iops 5 items_per_second higher"},
		{name: "a throughput with a unit", in: "name,throughput,unit\na,5,fps\n", want: "csv\na throughput_fps 5 value"},
		{name: "a second time with no unit", in: "name,time_s,gc_time\na,1,5\n",
			want: sample + "\na gc_time 5 value\n" + `warning: line 2: "gc_time" has no unit, so it is not judged as a time: name it as in gc_time_ms`},
		{name: "two directions", in: "name,count,better\na,1,neither\nb,1,lower\n", format: "csv",
			want: `error: in:3: measure "count" is better both neither and lower: give one another name`},
	}
	for _, date := range []string{"2026-02-17_08-45-09", "2026_02_17_08_45_09", "2026-02-17T08-45-09Z", "2026-02-17-084509", "20260217_084509", "2026-02-17 08.45.09"} {
		cases = append(cases, parseCase{name: date, in: "date,name,s\n" + date + ",a,1\n", want: "csv run_time=2026-02-17T08:45:09Z\na time 1 seconds lower"})
	}
	runCases(t, cases)
}
