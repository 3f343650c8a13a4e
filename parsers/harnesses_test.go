package parsers_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestHyperfine(t *testing.T) {
	const header = "command,mean,stddev,median,user,system,min,max\n"
	runCases(t, []parseCase{
		{name: "failures", in: `{"results":[
			{"command":"flaky","mean":1,"user":1,"system":0,"times":[2,0.1,2],"exit_codes":[0,1,0]},
			{"command":"missing","mean":1,"user":1,"system":0,"times":[0.1],"exit_codes":[127]}]}`, want: `
			hyperfine
			flaky time 2 seconds lower n=2 ±0
			warning: flaky failed in 1 of 3 runs, which were left out
			warning: missing failed in 1 of 1 runs, which were left out`},
		{name: "no single times", in: `{"results":[{"command":"a","mean":3,"median":2,"stddev":1}]}`,
			want: "hyperfine\na time 2 seconds lower ±0.5"},
		{name: "numbers saved again", in: `{"results":[{"command":"a","mean":2,"times":["2"],"exit_codes":[0.0]}]}`,
			want: "hyperfine\na time 2 seconds lower"},
		{name: "other results", in: `{"results":[{"command":"a","status":"ok"}]}`, cause: parsers.ErrUnknownFormat},
		{name: "no median", in: "command,mean,stddev,user,system,min,max\na,2,0,1,0.5,2,2\n",
			want: "hyperfine\na time 2 seconds lower\na cpu_time 1.5 seconds lower"},
		{name: "a command twice", in: header + "a,1,0,1,1,0,1,1\na,2,0,2,1,0,2,2\n",
			want: "error: in:3: time of a is given twice, and not as repetitions"},
		{name: "a spreadsheet's total", in: header + "a,1,0,1,1,0,1,1\nb,2,0,2,1,0,2,2\nTotal,3,0,3,2,0,3,3\n", want: `
			hyperfine
			a time 1 seconds lower
			a cpu_time 1 seconds lower
			b time 2 seconds lower
			b cpu_time 1 seconds lower
			warning: line 4: left out "Total", which sums up the rows above it`},
		{name: "a command called total", in: header + "a,1,0,1,1,0,1,1\ntotal,5,0,5,4,0,5,5\n",
			want: "hyperfine\na time 1 seconds lower\na cpu_time 1 seconds lower\ntotal time 5 seconds lower\ntotal cpu_time 4 seconds lower"},
		{name: "a rounded average", in: header + "a,0.0123,,0.0123,0.01,0,0.011,0.013\nb,0.0251,0.0003,0.025,0.02,0,0.024,0.026\nAverage,0.019,0.000,0.019,0.015,0,0.018,0.020\n", want: `
			hyperfine
			a time 0.0123 seconds lower
			a cpu_time 0.01 seconds lower
			b time 0.025 seconds lower ±0.012
			b cpu_time 0.02 seconds lower
			warning: line 4: left out "Average", which sums up the rows above it`},
		{name: "sum, about as fast as cksum", in: header + "cksum,1.000,0,1.000,1.000,0,1.000,1.000\nsum,1.004,0,1.004,1.004,0,1.004,1.004\n",
			want: "hyperfine\ncksum time 1 seconds lower\ncksum cpu_time 1 seconds lower\nsum time 1.004 seconds lower\nsum cpu_time 1.004 seconds lower"},
		{name: "only parameters", in: `{"results":[{"command":"","mean":3,"median":2,"parameters":{"n":"1"}}]}`,
			want: "error: in: a benchmark has no name"},
		{name: "a pasted name", in: `{"results":[{"command":" \u001b[32msort\u00a0-n\u001b[0m ","mean":3,"median":2}]}`,
			want: "hyperfine\nsort -n time 2 seconds lower"},
		{name: "unquoted decimal commas", in: header + "a,1,5,0,1,5,1,0,1,1\n", want: "error: in:2: the row has 10 cells, and the header 8"},
	})
}

func TestPytestBenchmark(t *testing.T) {
	runCases(t, []parseCase{
		{name: "hosted runner with no repository", in: `{
			"machine_info":{"node":"fv-az12-345","cpu":{"brand_raw":"AMD EPYC 7763"}},
			"commit_info":{"id":"unversioned","time":null,"branch":"(unknown)"},
			"benchmarks":[{"fullname":"a/t.py::C::test[x::y]","stats":{"median":2,"stddev":1,"rounds":9,"data":[1,3]}}]}`,
			want: "pytest-benchmark machine=AMD EPYC 7763\na/t.py: C::test[x::y] time 2 seconds lower ±0.5"},
	})
}

func TestJMH(t *testing.T) {
	const header = `"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit"` + "\n"
	runCases(t, []parseCase{
		{name: "cut in the unit", in: header + `"A.b","thrpt",1,5,2.500000,NaN,"ops/m`, cause: result.ErrIncomplete},
		{name: "allocation rate", in: header + `"A.b:gc.alloc.rate","avgt",1.0,5,2.000000,NaN,"MB/sec"` + "\n",
			want: "jmh\nA: b/mode=avgt gc.alloc.rate_bytes_per_second 2097152 bytes_per_second"},
		{name: "an unknown mode", in: header + `"A.b","avgt.",1,5,2.000000,NaN,"s/op"` + "\n",
			want: `error: in:2: A.b: "avgt." is not one of the modes thrpt, avgt, sample, ss`},
		{name: "parameters saved again", in: strings.TrimSpace(header) + `,"Param: n","PARAM: P"` + "\n" + `"A.b","ss",1,5,2.0,NaN,"s/op","1,000",0.125` + "\n", want: `
			jmh
			A: b/P=0.125/n=1,000/mode=ss time 2 seconds lower
			warning: line 2: the parameter n=1,000 looks like a number that a spreadsheet wrote anew: if so, this starts a new track
			warning: line 2: the heading "PARAM: P" is not in the harness's letter case: if the parameter was not called "P", this starts new tracks`},
		{name: "parameters as they were typed", in: strings.TrimSpace(header) + `,"Param: a","Param: b","Param: c"` + "\n" + `"A.b","ss",1,5,2.0,NaN,"s/op",-1.125,1.0E-5,192.168.100.200` + "\n",
			want: "jmh\nA: b/a=-1.125/b=1.0E-5/c=192.168.100.200/mode=ss time 2 seconds lower"},
		{name: "a fraction among semicolons", in: strings.ReplaceAll(strings.TrimSpace(header), ",", ";") + `;"Param: a"` + "\n" + `"A.b";"ss";1;5;2,0;NaN;"s/op";0.125` + "\n",
			want: "jmh\nA: b/a=0.125/mode=ss time 2 seconds lower"},
		{name: "other columns further down", in: header + `"A.b","ss",1,5,2.0,NaN,"s/op"` + "\n" + strings.TrimSpace(header) + `,"Param: n"` + "\n",
			want: "error: in:3: the columns change here: start a new file for the new ones"},
		{name: "fewer columns further down", in: strings.TrimSpace(header) + `,"Param: n"` + "\n" + `"A.b","ss",1,5,2.0,NaN,"s/op",1` + "\n" + header,
			want: "error: in:3: the columns change here: start a new file for the new ones"},
		{name: "rounded to nothing", in: header + `"A.b","avgt",1,5,0.000000,NaN,"s/op"` + "\n",
			want: "error: in: the file holds no results; line 2: A.b: left out a score of 0 s/op, which may need a finer unit (-tu)"},
	})
}

func TestCatch2(t *testing.T) {
	const (
		header = "benchmark name                       samples       iterations    est run time\n"
		counts = "                                                 5            30     319.65 us "
		stats  = "\n   2 us    1 us    3 us\n   500 ns    1 ns    900 ns\n\n"
	)
	runCases(t, []parseCase{
		{name: "one name twice", in: header + "lex" + counts + stats + "lex" + counts + stats, want: `
			catch2
			lex time 2e-06 seconds lower ±0.25
			lex#2 time 2e-06 seconds lower ±0.25
			warning: line 8: several benchmarks are named "lex", and were numbered in their order`},
		{name: "a benchmark that prints", in: header + fmt.Sprintf("%-37s", "lex") + "loading\nloading\n\n" + counts + "loading\nloading" + stats,
			want: "catch2\nlex time 2e-06 seconds lower ±0.25"},
		{name: "cut in the unit", in: "benchmark name     samples    iterations    mean\nlex   5   30   19.2 m", cause: result.ErrIncomplete},
		{name: "JSON", in: `{"version":1,"metadata":{},"test-run":{}}`,
			want: "error: in: the JSON reporter of Catch2 leaves benchmarks out: run with --reporter xml"},
	})
}

// The console wraps names, and the XML does not.
func TestCatch2ReportersAgreeOnNames(t *testing.T) {
	fsys, _ := samples(t)
	keys := func(name string) (keys []result.Key) {
		file, err := parse(t, fsys, "catch2/"+name, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range file.Runs[0].Samples {
			keys = append(keys, s.Key)
		}
		return keys
	}
	for _, name := range []string{"v2.txt", "v2.xml", "v3.txt", "v3-no-analysis.txt"} {
		if diff := cmp.Diff(keys("v3.xml"), keys(name)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestBMFDoesNotMatchSettings(t *testing.T) {
	runCases(t, []parseCase{
		{name: "described", in: `{"config":{"rate":{"value":0.1,"help":"a rate"}}}`, cause: parsers.ErrUnknownFormat},
		{name: "text", in: `{"config":{"mode":{"value":"fast"}}}`, cause: parsers.ErrUnknownFormat},
	})
}

func TestReportsBesideResults(t *testing.T) {
	report := func(title string) string {
		return `{"Title":"` + title + `","HostEnvironmentInfo":{},"Benchmarks":[{"Method":"M","Statistics":{"Median":1}}]}`
	}
	const markdown = "```\n\nBenchmarkDotNet v0.14.0, Ubuntu\n```\n| Method | Mean |\n"
	fsys := fstest.MapFS{}
	for name, content := range map[string]string{
		"A-report-full.json":  report("A-1"),
		"A-report-brief.json": report("A-1"),
		"A-report-github.md":  markdown,
		"A-report.csv":        "Method,Job,AnalyzeLaunchVariance,EvaluateOverhead,Mean\nM,Default,False,Default,1.0 ns\n",
		"A-report.html":       "<!DOCTYPE html>\n<pre><code>\nBenchmarkDotNet v0.14.0, Ubuntu\n",
		"A-1.log":             "// Validating benchmarks:\n// ***** BenchmarkRunner: Start   *****\n",
		"B-report-full.json":  report("B-1"),
		"B-report-brief.json": report("B-2"),
		"C-report.html":       "<!DOCTYPE html>\n<pre><code>\nBenchmarkDotNet v0.14.0, Ubuntu\n",
		"index.html":          "<html><script>\n  const data = window.BENCHMARK_DATA;\n</script>\n",
	} {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	for name := range fsys {
		_, err := parse(t, fsys, name, "")
		var ok bool
		switch name {
		case "A-report-full.json", "B-report-full.json", "B-report-brief.json":
			ok = err == nil
		case "C-report.html":
			ok = err != nil && strings.Contains(err.Error(), "--exporters json")
		default:
			ok = errors.Is(err, parsers.ErrCompanion)
		}
		if !ok {
			t.Errorf("%s: error is %v", name, err)
		}
	}
}

func TestHistoryKeepsOldEntries(t *testing.T) {
	entry := func(date int, tool string) string {
		return fmt.Sprintf(`{"commit":{"id":"c%d"},"date":%[1]d,"tool":%q,"benches":[{"name":"a","value":1,"unit":"score"}]}`, date, tool)
	}
	history := func(first, second string) string {
		return `window.BENCHMARK_DATA = {"entries":{"first":[` + first + `],"second":[` + second + `]}};`
	}
	const old = `
		gab suite=second commit=c1 run=1 run_time=1970-01-01T00:00:00.001Z
		a score 1 value higher`
	runCases(t, []parseCase{
		{name: "before", in: history("", entry(1, "customBiggerIsBetter")), want: old},
		{name: "after a conflict", in: history(entry(2, "customSmallerIsBetter"), entry(1, "customBiggerIsBetter")), want: `
			gab suite=first commit=c2 run=2 run_time=1970-01-01T00:00:00.002Z
			a score_lower 1 value lower` + old + `
			warning: score has another unit or direction in older entries, so newer ones give score_lower`},
	})
}

func TestCustomUnits(t *testing.T) {
	var cases []parseCase
	for printed, want := range map[string]string{
		"ns/iter": "time 6e-09 seconds lower", "min": "time 360 seconds lower", "ns/row": "time/row 6e-09 seconds lower",
		"ops/ms": "items_per_second 6000 items_per_second higher", "rows/min": "rows_per_second 0.1 items_per_second higher",
		"MB/s": "bytes_per_second 6000000 bytes_per_second higher", "B": "bytes 6 bytes lower", "b/op": "allocated_bytes 6 bytes lower",
		"Mb / sec": "bytes_per_second 750000 bytes_per_second higher",
		"Mb/ms":    "bytes_per_second 750000000 bytes_per_second higher",
		"Mb/s":     "bytes_per_second 750000 bytes_per_second higher",
		"%":        "ratio 0.06 ratio", "time": "time_value 6 value", "nodes/op": "nodes/op 6 value", "": "value 6 value",
	} {
		cases = append(cases, parseCase{name: printed, in: `[{"name":"a","value":6,"unit":"` + printed + `"}]`, want: "gab\na " + want})
	}
	runCases(t, cases)
}
