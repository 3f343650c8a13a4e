package parsers_test

import (
	"strings"
	"testing"
)

func TestGbench(t *testing.T) {
	report := func(context string, rows ...string) string {
		return `{"context":{` + context + `},"benchmarks":[` + "\n{" + strings.Join(rows, "},\n{") + "}]}\n"
	}
	const row, sample = `"name":"A","real_time":2`, "A time 2e-09 seconds lower"
	runCases(t, []parseCase{
		{name: "Windows", in: report(`"executable":"C:\\b\\forge.EXE","date":"2019-11-29 21:26:59","host_name":"LAB-3"`, row),
			want: "gbench machine=LAB-3 run_time=2019-11-29T21:26:59Z\nforge: " + sample},
		{name: "throwaway host", in: report(`"host_name":"fv-az412-77"`, row), want: "gbench\n" + sample},
		{name: "free keys", in: report(`"host_name":"h","Machine":"m","git_sha":"abc","compiler":"gcc","toolchain":"gcc-O2","run":7`, row),
			want: "gbench commit=abc toolchain=gcc-O2 machine=m run=7\n" + sample},
		{name: "warnings", in: report(`"cpu_scaling_enabled":true,"date":"03/02/16"`, row, `"name":"B","skipped":true,"skip_message":"no GPU","real_time":0`), want: `
			gbench
			A time 2e-09 seconds lower
			warning: left out the date: "03/02/16" is not a time such as 2026-01-31T15:04:05Z
			warning: B was skipped: "no GPU"
			warning: CPU scaling is enabled, so times may be noisy`},
		{name: "old aggregates", in: report("", row, `"name":"A","real_time":4`, `"name":"A_mean","real_time":9`, `"name":"A_stddev","real_time":1`,
			`"name":"B_mean","real_time":8`, `"name":"B_stddev","real_time":2`, `"name":"C_mean","real_time":5`,
			`"name":"A_BigO","big_o":"N","real_coefficient":1`, `"name":"A_RMS","rms":0.1`), want: `
			gbench
			A time 3e-09 seconds lower n=2 ±0.471
			C_mean time 5e-09 seconds lower
			B time 8e-09 seconds lower ±0.25`},
		{name: "aggregate without run_name", in: report("", `"name":"A_median","aggregate_name":"median","real_time":2`), want: "gbench\n" + sample},
		{name: "counters", in: report("", row+`,"threads":1,"threads":8,"allocs_per_iter":3,"time":4,"label":"x","x":-nan`), want: `
			gbench
			A time 2e-09 seconds lower
			A allocations 3 items lower
			A time_counter 4 value
			warning: x of A: left out a value that is not finite`},
		{name: "NaN in a name", in: report("", `"name":"a \"NaN\"","real_time":2,"cpu_time":NaN`), want: `
			gbench
			a 'NaN' time 2e-09 seconds lower
			warning: cpu_time of a 'NaN': left out a value that is not finite`},
		{name: "sorted keys", in: `{"benchmarks":[{"cv":Infinity,` + row + `}],"context":{}}`,
			want: "gbench\n" + sample + "\nwarning: cv of A: left out a value that is not finite"},
		{name: "among log lines", in: "[1/2] Linking\n{\"level\":\"info\"}\n" + report("", row) + "done {ok}\n", want: "gbench\n" + sample},
		{name: "appended", in: report(`"executable":"a"`, row) + report(`"executable":"b"`, row), want: "gbench\na: " + sample + "\nb: " + sample},
		{name: "appended on one line", in: strings.TrimSpace(report(`"executable":"a"`, row)) + report(`"executable":"b"`, row),
			want: "gbench\na: " + sample + "\nb: " + sample},
		{name: "log line inside", in: report("", row+"\nloading\n"),
			want: "error: in:3:1: invalid JSON: invalid character 'l' after object value (expecting ',' or '}')"},
		{name: "bad unit", in: report("", row+`,"time_unit":"MB"`),
			want: `error: in:2:39: /benchmarks/0: "MB" is not a unit of time`},
		{name: "bad time", in: report("", `"name":"A","real_time":"1,5"`),
			want: `error: in:2:25: /benchmarks/0: "1,5" is not a number`},
	})
}
