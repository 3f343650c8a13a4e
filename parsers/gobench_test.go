package parsers_test

import (
	"strings"
	"testing"

	"github.com/benchtail/benchtail/parsers/result"
)

func TestGobench(t *testing.T) {
	const line, sample = "BenchmarkA \t1\t2 ns/op\n", "BenchmarkA time 2e-09 seconds lower"
	runCases(t, []parseCase{
		{name: "header only", in: "goos: linux\npkg: a\n", cause: result.ErrIncomplete},
		{name: "earlier packages only", in: "commit: abc\nPASS\nok  \ta\t0.1s\n?   \tb\t[no test files]\n", cause: result.ErrIncomplete},
		{name: "failed", in: "goos: linux\n--- FAIL: BenchmarkA\nFAIL\n", want: "error: in: the file holds no results: go test failed"},
		{name: "one failed", in: line + "BenchmarkB \t--- FAIL: BenchmarkB\nFAIL\n",
			want: "gobench\n" + sample + "\nwarning: line 2: BenchmarkB has no result that can be read"},
		{name: "zero", in: "BenchmarkA 1 0 ns/op 0 MB/s\nBenchmarkA 1 2 ns/op 4 MB/s\n", want: `
			gobench
			BenchmarkA time 1e-09 seconds lower n=2 ±1.41
			BenchmarkA bytes_per_second 2000000 bytes_per_second higher n=2 ±1.41`},
		{name: "custom units", in: "BenchmarkA 1 2 ns/op 3 ms/op 4 p99-us 5 ns/row 6 heap-B/op 7 req/s 8 hit-% 9 nodes/op\nUnit p99-us better=higher\n", want: `
			gobench
			BenchmarkA time 2e-09 seconds lower
			BenchmarkA ms/op 0.003 seconds lower
			BenchmarkA p99 4e-06 seconds higher
			BenchmarkA time/row 5e-09 seconds lower
			BenchmarkA heap_bytes 6 bytes lower
			BenchmarkA req_per_second 7 items_per_second higher
			BenchmarkA hit_ratio 0.08 ratio
			BenchmarkA nodes/op 9 value`},
		{name: "bits", in: "BenchmarkA 1 8 Mb/s 8 net-Gb/s\n", want: `
			gobench
			BenchmarkA bytes_per_second 1000000 bytes_per_second higher
			BenchmarkA net_bytes_per_second 1000000000 bytes_per_second higher`},
		{name: "two scales of a measure", in: "BenchmarkA 1 5 MB/s 7 B/s\nBenchmarkB 1 9 B/s\n", want: `
			gobench
			BenchmarkA bytes_per_second 5000000 bytes_per_second higher
			BenchmarkA B/s 7 bytes_per_second higher
			BenchmarkB bytes_per_second 9 bytes_per_second higher`},
		{name: "a direction for both scales", in: "Unit B/s better=lower\nBenchmarkA 1 5 MB/s 7 B/s\n", want: `
			gobench
			BenchmarkA bytes_per_second 5000000 bytes_per_second lower
			BenchmarkA B/s 7 bytes_per_second lower`},
		{name: "keys in any case", in: "Git-SHA: abc \ncpu: c\nMACHINE: m\n" + line, want: "gobench commit=abc machine=m\n" + sample},
		{name: "interleaved runs", in: "commit: a\n" + line + "commit: b\n" + line + "commit: a\n" + line,
			want: "gobench commit=a\n" + sample + " n=2 ±0\ngobench commit=b\n" + sample},
		{name: "two platforms", in: "goos: linux\ngoarch: amd64\n" + line + "goarch: 386\n" + line,
			want: "gobench\n" + sample + " n=2 ±0\nwarning: line 5: results for linux/amd64 and linux/386 are pooled: tell them apart with a machine: line"},
		{name: "bad commit time", in: "commit-time: today\n" + line,
			want: `error: in:2: commit_time: "today" is not a time such as 2026-01-31T15:04:05Z`},
		{name: "key in a benchmark's log", in: "BenchmarkA \tstarted\nurl: http://localhost:8080\n 1\t2 ns/op\n", want: "gobench\n" + sample},
		{name: "appended after a kill", in: "commit: a\n" + line + "BenchmarkB \tcommit: b\n" + line,
			want: "gobench commit=a\n" + sample + "\ngobench commit=b\n" + sample + "\nwarning: line 3: BenchmarkB has no result that can be read"},
		{name: "log prefix", in: "b-1 | goos: linux\nb-1 | goarch: amd64\nb-1 | pkg: p\nb-1 | " + line + "b-1 | PASS\n", want: "gobench\np: " + sample},
		{name: "killed", in: "pkg: p\n" + line,
			want: "gobench\np: " + sample + "\nwarning: go test has not finished its last package: it is still running, or was killed\ncut short"},
		{name: "long log line", in: strings.Repeat("x", 1<<17) + "\n" + line, want: "gobench\n" + sample},
		{name: "long name", in: "Benchmark" + strings.Repeat("X", 1<<17) + " 1 2 ns/op\n" + line,
			want: "gobench\n" + sample + "\nwarning: line 1: left out a line of 64 KiB or more"},
		{name: "name longer than a read", in: line + "Benchmark" + strings.Repeat("X", 1e4) + " 1 3 ns/op\n" + line,
			want: "gobench\n" + sample + " n=2 ±0\nBenchmark" + strings.Repeat("X", 1e4) + " time 3e-09 seconds lower"},
		{name: "line numbers after a split result", in: "BenchmarkA \tlog\nurl: u\n 1\t2 ns/op\nlog\nBenchmarkB 1 2\n",
			want: "gobench\n" + sample + "\nwarning: line 5: left out BenchmarkB: missing units"},
		{name: "decimal comma", in: line + "BenchmarkB 1 2,5 ns/op\n",
			want: "gobench\n" + sample + "\nwarning: line 2: left out BenchmarkB: parsing measurement: invalid syntax"},
		{name: "result in b.Log", in: line + "    a_test.go:3: " + line,
			want: "gobench\n" + sample + "\nwarning: line 2: left out what looks like a result: " + `"    a_test.go:3: BenchmarkA \t1\t2 ns/op"`},
		{name: "no last line break", in: strings.TrimSpace(line), want: "gobench\n" + sample + "\nunterminated"},
		{name: "cut in a line", in: line + "BenchmarkB \t1\t2",
			want: "gobench\n" + sample + "\nwarning: line 2: left out BenchmarkB: missing units\nunterminated"},
	})
}

func TestGoTestJSON(t *testing.T) {
	event := func(pkg, output string) string {
		return `{"Time":"2026-03-02T11:00:00+01:00","Action":"output","Package":"` + pkg + `","Output":"` + output + "\"}\n"
	}
	const run, sample = "gobench run_time=2026-03-02T10:00:00Z\n", "BenchmarkA time 2e-09 seconds lower"
	whole := event("a", `BenchmarkA \t1\t2 ns/op\n`)
	runCases(t, []parseCase{
		{name: "packages alternate", in: event("a", `BenchmarkA \t`) + event("b", `BenchmarkA \t1\t2 ns/op\n`) + event("a", `1\t2 ns/op\n`),
			want: run + "b: " + sample + "\na: " + sample},
		{name: "keys among events", in: "commit: abc\n" + whole, want: "gobench commit=abc run_time=2026-03-02T10:00:00Z\na: " + sample},
		{name: "failure", in: whole + event("a", `--- FAIL: BenchmarkB\n`),
			want: run + "a: " + sample + "\nwarning: line 2: go test reports \"--- FAIL: BenchmarkB\""},
		{name: "cut in an event", in: whole + `{"Time`,
			want: run + "a: " + sample + "\nwarning: line 2 has no line break and was left out: \"{\\\"Time\" is not a whole event\nunterminated"},
		{name: "no result yet", in: event("a", `BenchmarkA \t`), cause: result.ErrIncomplete},
	})
}
