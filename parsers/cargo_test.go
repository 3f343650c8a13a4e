package parsers_test

import (
	"errors"
	"math"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	benchRow  = "test a ... bench: 2 ns/iter (+/- 1)\n"
	divanHead = "t     fastest │ slowest │ median │ mean │ samples │ iters\n"
)

func TestCargoLog(t *testing.T) {
	section := func(binary string) string { return "     Running benches/b.rs (target/release/deps/" + binary + ")\n" }
	runCases(t, []parseCase{
		{name: "three harnesses", in: section("x-0123456789abcdef") + benchRow +
			"     Running target\\release\\deps\\y-0123456789abcdef.exe\na   time:   [1 ms 3 ms 4 ms]\n" +
			section("t-0123456789abcdef") + divanHead + "╰─ a  1 s │ 9 s │ 4 s │ 5 s │ 3 │ 3\n", want: `
			libtest
			x: a time 2e-09 seconds lower
			y: a time 0.003 seconds lower
			t: a time 4 seconds lower`},
		{name: "run twice", in: strings.Repeat(section("x-0123456789abcdef")+benchRow, 2),
			want: "libtest\nx: a time 2e-09 seconds lower n=2 ±0"},
		{name: "targets named alike", in: section("x-0123456789abcdef") + benchRow + section("x-fedcba9876543210") + benchRow, want: `
			libtest
			x: a time 2e-09 seconds lower
			x#2: a time 2e-09 seconds lower
			warning: line 4: a is in two binaries named x, and the later has the group x#2: give the targets names of their own`},
		{name: "no Running lines", in: benchRow + benchRow, want: `
			libtest
			a time 2e-09 seconds lower n=2 ±0
			warning: line 2: a is there 2 times and was pooled: if these are different targets, keep cargo's Running lines with 2>&1`},
		{name: "still building", in: "   Compiling forge v0.1.0\n", cause: result.ErrIncomplete},
		{name: "did not build", in: "error: could not compile `forge`\n", format: "libtest",
			want: "error: in: the file holds no results: cargo reports \"error: could not compile `forge`\""},
	})
}

func TestLibtest(t *testing.T) {
	const sample = "libtest\na time 2e-09 seconds lower"
	runCases(t, []parseCase{
		{name: "output before the result", in: "test a ... loading\nmore\nbench: 2 ns/iter (+/- 1)\n", want: sample},
		{name: "log prefix", in: "job\tstep\t" + benchRow, want: sample},
		{name: "custom measurement", in: "test a ... bench: 7 cycles/iter (+/- 1)\n", want: "libtest\na cycles 7 items lower"},
		{name: "decimal comma", in: benchRow + "test b ... bench: 1.234,5 ns/iter (+/- 1)\n",
			want: sample + "\nwarning: line 2: left out b: 1.234,5 is not a number such as 1,234.5"},
		{name: "keys in another order", in: `{"median":2,"deviation":1,"name":"a","type":"bench"}` + "\n", want: sample},
		{name: "events", in: `{"type":"test","name":"b","event":"failed"}` + "\n{\n  \"type\": \"bench\",\n  \"name\": \"a\",\n  \"median\": 2,\n  \"deviation\": 1\n}\n",
			want: sample + "\nwarning: line 1: b failed"},
	})
}

func TestCriterionLog(t *testing.T) {
	const time, sample = "time:   [1 ns 2 ns 3 ns]\n", "criterion\na time 2e-09 seconds lower"
	runCases(t, []parseCase{
		{name: "other code page", in: "a time:   [1 ┬╡s 2 ┬╡s 3 ┬╡s]\nb time:   [1 \xb5s 2 \xb5s 3 \xb5s]\n",
			want: "criterion\na time 2e-06 seconds lower\nb time 2e-06 seconds lower"},
		{name: "log prefix", in: "#8 1.0 Benchmarking a: Analyzing\n#8 1.1 a\n#8 1.1     " + time, want: sample},
		{name: "bits and elements", in: "a " + time + "  thrpt:  [1 Kb/s 8 Kb/s 9 Kb/s]\n  thrpt:  [1  elem/s 5  elem/s 9  elem/s]\n",
			want: sample + "\na bytes_per_second 1000 bytes_per_second higher\na items_per_second 5 items_per_second higher"},
		{name: "change", in: "a " + time + " change:\n  time:   [−1.0% −0.5% +1.0%] (p = 0.5 > 0.05)\n  thrpt:  [−1.0% +0.5% +1.0%]\n", want: sample},
		{name: "look-alike", in: "a " + time + "b time:   [1 ms 1 ms 1 ms] 61 MB/s\n",
			want: sample + "\nwarning: line 2: left out lines that look like Criterion's: they go on after the closing bracket"},
		{name: "console and JSON", in: "a " + time + `{"reason":"benchmark-complete","id":"a","typical":{"estimate":2.01,"unit":"ns"}}` + "\n",
			want: "criterion\na time 2.01e-09 seconds lower"},
	})
}

func TestDivan(t *testing.T) {
	runCases(t, []parseCase{
		{name: "output before the result", in: divanHead + "╰─ a  loading 3 files\n1 s │ 9 s │ 4 s │ 5 s │ 3 │ 3\n",
			want: "divan\nt: a time 4 seconds lower"},
		{name: "no-break spaces", in: strings.ReplaceAll(divanHead+"╰─ a  1 s │ 9 s │ 4 s │ 5 s │ 3 │ 3\n", " ", "\u00a0"),
			want: "divan\nt: a time 4 seconds lower"},
		{name: "name wider than its column", in: divanHead + "╰─ a long  one  1 s │ 9 s │ 4 s │ 5 s │ 3 │ 3\n",
			want: "divan\nt: a long  one time 4 seconds lower"},
		{name: "other code page", in: strings.ReplaceAll(divanHead, "│", "Γöé"),
			want: "error: in:1: divan's tree is not in UTF-8: save the output without converting it (in PowerShell, set [Console]::OutputEncoding to UTF-8)"},
	})
}

// Not even a last line that is half written gives a wrong value.
func TestCargoLogCutAnywhere(t *testing.T) {
	for _, name := range []string{"divan/tree.txt", "libtest/events.jsonl", "libtest/criterion-bencher.txt", "criterion/console.txt"} {
		data, err := os.ReadFile(path.Join(samplesDir, name))
		if err != nil {
			t.Fatal(err)
		}
		var known map[measured]bool
		for n := len(data); n > 0; n-- {
			file, err := parse(t, fstest.MapFS{"in": {Data: data[:n]}}, "in", path.Dir(name))
			if errors.Is(err, result.ErrIncomplete) {
				continue
			} else if err != nil {
				t.Fatalf("%s cut at %d: %v", name, n, err)
			}
			if known == nil {
				known = measurements(file)
			}
			for f := range measurements(file) {
				if !known[f] {
					t.Fatalf("%s cut at %d gives %+v", name, n, f)
				}
			}
		}
	}
}

func TestCriterionFolder(t *testing.T) {
	const (
		estimates = `{"mean":{"point_estimate":4},"median_abs_dev":{},"slope":null,"std_dev":{}}`
		named     = `{"full_id":"a","directory_name":"a","throughput":null}`
	)
	runCases(t, []parseCase{
		{name: "no name yet", in: estimates, cause: result.ErrIncomplete},
		{name: "sample half written", in: estimates, sidecars: map[string]string{"benchmark.json": named, "sample.json": "[[1,2],[4"}, cause: result.ErrIncomplete},
		{name: "old sample", in: estimates, sidecars: map[string]string{"benchmark.json": named, "sample.json": "[[1,2],[4,8]]"},
			want: "criterion\na time 4e-09 seconds lower n=2 ±0"},
		{name: "custom measurement", in: estimates, sidecars: map[string]string{"benchmark.json": named, "raw.csv": "group,unit\na,cycles\n"},
			want: "criterion\na cycles 4 items lower"},
		{name: "two throughputs", in: estimates,
			sidecars: map[string]string{"benchmark.json": `{"title":"a","throughput":{"ElementsAndBytes":{"elements":4,"bytes":8}}}`}, want: `
			criterion
			a time 4e-09 seconds lower
			a bytes_per_second 2000000000 bytes_per_second higher
			a items_per_second 1000000000 items_per_second higher`},
	})
	for name, content := range map[string]string{
		"a/main/estimates.json": estimates,
		"a/report/pdf.svg":      `<svg width="1"></svg>`,
		"report/index.html":     "<!DOCTYPE html>\n<title>Index - Criterion.rs</title>",
	} {
		if _, err := parse(t, fstest.MapFS{name: {Data: []byte(content)}}, name, ""); !errors.Is(err, parsers.ErrCompanion) {
			t.Errorf("%s: error is %v, want a companion", name, err)
		}
	}
}

func TestCriterionFolderAgreesWithConsole(t *testing.T) {
	read := func(name string) *result.File {
		file, err := parse(t, os.DirFS(samplesDir), "criterion/"+name, "")
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	var kept []result.Sample
	for _, dir := range []string{"sum 100", "parse_long module/utf8/2048"} {
		file := read("folder/" + dir + "/new/estimates.json")
		if kept = append(kept, file.Runs[0].Samples...); file.Root != "criterion/folder" {
			t.Errorf("the root of %s is %q", dir, file.Root)
		}
	}
	for i, printed := range read("console.txt").Runs[0].Samples {
		if s := kept[i]; s.Workload != printed.Workload || s.Measure != printed.Measure || math.Abs(s.Value/printed.Value-1) > 1e-4 {
			t.Errorf("the folder has %+v, and the console %+v", s, printed)
		}
	}
}
