package parsers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/parsers/result"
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

func TestGbenchCutShort(t *testing.T) {
	const start = `{"context":{"num_cpus":2,"load_avg":[1.5]},"benchmarks":[{"name":"A","real_time":2}`
	const kept = "gbench\nA time 2e-09 seconds lower\n"
	const cut = "warning: the file ends too early, so only its complete rows were read\ncut short"
	runCases(t, []parseCase{
		{name: "after a row", in: start, want: kept + cut},
		{name: "in a row", in: start + `,{"name":"B","real_time":3`, want: kept + cut},
		{name: "in the first row", in: strings.TrimSuffix(start, "}"), cause: result.ErrIncomplete},
		{name: "before a median", in: start + `,{"name":"B_mean","aggregate_name":"mean","real_time":3}`,
			want: kept + "warning: left out the mean of B, whose median has not been written\n" + cut},
		{name: "before the context", in: `{"benchmarks":[{"name":"A","real_time":2}],"context":{"a":"b",`, cause: result.ErrIncomplete},
	})
}

func TestGbenchText(t *testing.T) {
	const header, runOn = "Benchmark  Time  CPU  Iterations", "Run on (2 X 2400 MHz CPU s)\n"
	const row, times = "A 2 ns 1 ns 5000", "A time 2e-09 seconds lower\nA cpu_time 1e-09 seconds lower\n"
	const csv = "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_message"
	runCases(t, []parseCase{
		{name: "prefixes", in: header + " UserCounters...\n" + row + " L1 misses=2Ki bytes_per_second=1k/s inverse=3us rate=4M/s a label n=3\n",
			want: "gbench\n" + times + "A L1 misses 2048 value\nA bytes_per_second 1024 bytes_per_second higher\nA inverse 3e-06 value\nA rate 4000000 value"},
		{name: "old rates", in: header + "\n" + row + "  1MB/s  2k items/s\n",
			want: "gbench\n" + times + "A bytes_per_second 1048576 bytes_per_second higher\nA items_per_second 2048 items_per_second higher"},
		{name: "columns with spaces", in: header + " L1 misses\n" + row + " 3\n",
			want: "gbench\n" + times + "warning: line 2: left out the counters of A, which do not line up with the header"},
		{name: "named like aggregates", in: header + "\nf<a, b>_mean 2 s 0.000 s 5000\nf<a, b>_median 3 s 0.000 s 5000\n", want: `
			gbench
			f<a, b>_mean time 2 seconds lower
			f<a, b>_median time 3 seconds lower
			warning: line 2: left out the cpu_time of f<a, b>_mean, which is printed as 0: use a smaller unit, or JSON
			warning: line 3: left out the cpu_time of f<a, b>_median, which is printed as 0: use a smaller unit, or JSON`},
		{name: "statistic of the user's", in: header + "\nA_mean 9 ns 9 ns 3\nA_median 2 ns 1 ns 3\nA_my_max 9 ns 9 ns 3\n", want: "gbench\n" + times},
		{name: "two executables under CTest", in: "commit: abc\nRunning tests\n1: Running ./a\n1: " + runOn + "1: " + header + "\n1: " + row +
			"\n12: Running C:\\b.exe\n12: " + runOn + "12: ***WARNING*** CPU scaling is enabled\n12: " + header + "\n12: " + row + "\n", want: `
			gbench commit=abc
			a: A time 2e-09 seconds lower
			a: A cpu_time 1e-09 seconds lower
			b: A time 2e-09 seconds lower
			b: A cpu_time 1e-09 seconds lower
			warning: CPU scaling is enabled, so times may be noisy`},
		{name: "only a failure", in: header + "\nA ERROR OCCURRED: 'no'\n",
			want: `error: in: the file ends too early: it holds no benchmark result so far; A failed: "no"`},
		{name: "CSV from a spreadsheet", in: "Running ./a;;\n" + strings.ReplaceAll(runOn, "\n", ";;\n") + strings.ToUpper(strings.ReplaceAll(csv, ",", ";")) + "\nA;5;2,5;1,5;us;;;;;\nB;;;;;;;;TRUE;no\n",
			want: "gbench\na: A time 2.5e-06 seconds lower\na: A cpu_time 1.5e-06 seconds lower\nwarning: line 5: B failed: \"no\""},
		{name: "CSV edited", in: strings.ReplaceAll(csv, "_", " ") + ",Remarks\nA,,2,1,ns,,,,,,checked\n",
			want: "gbench\n" + times + `warning: line 2: left out what is not a number in the column "Remarks"`},
		{name: "console below CSV", in: csv + "\nA,5,2,1,ns,,,,,\n" + header + "\nB 2 ns 1 ns 5000\n",
			want: "gbench\n" + times + strings.ReplaceAll(times, "A", "B")},
		{name: "CSV below console", in: header + "\n" + row + "\n" + csv + "\nB,5,2,1,ns,,,,,\n",
			want: "gbench\n" + times + strings.ReplaceAll(times, "A", "B")},
		{name: "both reporters at once", in: runOn + csv + "\nA,5,2,1,ns,,,,,\n" + header + "\n" + row + "\n",
			want: "gbench\n" + times + "warning: left out the console's rows, which are mixed with those of CSV"},
		{name: "CSV with another header below one preamble", in: runOn + csv + ",x\nA,5,2,1,ns,,,,,,3\n" + csv + ",y\nB,5,2,1,ns,,,,,,4\n",
			want: "gbench\n" + times + "A x 3 value\n" + strings.ReplaceAll(times, "A", "B") + "B y 4 value"},
		{name: "CSV with another header", in: csv + ",x\nA,5,2,1,ns,,,,,,3\nloading, please wait\n" + csv + ",y\nB,5,2,1,ns,,,,,,4\n",
			want: "gbench\n" + times + "A x 3 value\n" + strings.ReplaceAll(times, "A", "B") + "B y 4 value"},
	})
}

func TestGbenchLabelsHoldForTheReportsBelowThem(t *testing.T) {
	const preamble = "Running ./a\nRun on (2 X 2400 MHz CPU s)\n"
	for _, form := range []struct{ name, top, row string }{
		{"console", "Benchmark  Time  CPU  Iterations\n", "A %d s 1 s 5000\n"},
		{"CSV", "name,iterations,real_time,cpu_time,time_unit\n", "A,5000,%d,1,s\n"},
	} {
		for name, top := range map[string]string{form.name: preamble + form.top, form.name + " with no preamble": form.top} {
			report := func(seconds int) string { return top + fmt.Sprintf(form.row, seconds) }
			file, err := parseBytes(t, []byte("machine: m\ncommit: a\n"+report(1)+
				"git_sha: b\nBuilding\n"+report(2)+
				"commit: crashed\n"+top+
				"commit: c\n"+report(3)+
				"commit: not yet run\n"))
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			var got []string
			for _, run := range file.Runs {
				got = append(got, fmt.Sprint(run.Machine, " ", run.Commit, " ", run.Samples[0].Value))
			}
			if want := []string{"m a 1", "m b 2", "m c 3"}; !slices.Equal(got, want) {
				t.Errorf("%s: got the runs %q, want %q", name, got, want)
			}
		}
	}
}
