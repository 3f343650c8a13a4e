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

// lineByLine is the slow definition of ParseLenient: it leaves out the first
// bad line and parses the file again, up to 20 times.
func lineByLine(in string) (file *result.File, badLine *result.Error, err error) {
	data := []byte(in)
	for n := 0; ; n++ {
		file, err = parsers.Parse(sharedBytes(data), "in", "")
		bad, _ := errors.AsType[*result.Error](err)
		if bad == nil && (n == 0 || file.Grows) {
			return file, badLine, nil
		}
		if badLine == nil {
			badLine = bad
		}
		if bad == nil || n == 20 || errors.Is(bad, result.ErrIncomplete) {
			return nil, nil, badLine
		}
		var ok bool
		if data, ok = parsers.LeaveOut(data, bad); !ok {
			return nil, nil, badLine
		}
		if bad.Onward {
			badLine = bad
		}
	}
}

func renderLenient(file *result.File, badLine *result.Error, err error) string {
	if badLine == nil {
		return render(file, err)
	}
	return render(file, err) + "bad line: " + badLine.Error() + "\n"
}

// parseLenient checks ParseLenient against lineByLine, and returns its result
// as text and how often it read the file.
func parseLenient(t *testing.T, in string) (got string, reads int) {
	t.Helper()
	want, count := renderLenient(lineByLine(in)), parsers.CountReads(t)
	got = renderLenient(parsers.ParseLenient(fstest.MapFS{"in": {Data: []byte(in)}}, "in", ""))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-line by line +lenient):\n%s", diff)
	}
	return got, *count
}

const (
	hyperfineHeader = "command,mean,stddev,median,user,system,min,max\n"
	jmhHeader       = "Benchmark,Mode,Threads,Samples,Score,Unit\n"
	gbenchHeader    = "name,iterations,real_time,cpu_time,time_unit\n"
	gbenchConsole   = "-----\nBenchmark   Time   CPU   Iterations\n-----\n"
)

func TestAnyNumberOfBadLinesTakesTwoPasses(t *testing.T) {
	// In good and bad, # is the number of the repeat.
	for name, c := range map[string]struct{ header, good, bad string }{
		"line protocol, syntax":    {"", "w# time_ms=1\n", "w# time_ms=\n"},
		"line protocol, unit":      {"", "w# load_ms=1\n", "v# load=1\n"},
		"CSV, cells":               {"name,time_s\n", "w#,1\n", "v#,1,1\n"},
		"CSV, number":              {"name,time_s\n", "w#,1\n", "v#,1.2.3\n"},
		"hyperfine, cells":         {hyperfineHeader, "w#,1,0,1,1,1,1,1\n", "v#,1,0,1,1,1,1,1,1\n"},
		"hyperfine, repeat":        {hyperfineHeader, "w#,1,0,1,1,1,1,1\n", "w#,2,0,2,1,1,1,1\n"},
		"JMH":                      {jmhHeader, "a.w#,avgt,1,5,1,ms/op\n", "a.v#,fast,1,5,1,ms/op\n"},
		"Google Benchmark CSV":     {gbenchHeader, "w#,1,1,1,s\n", "v#,1,1,1,parsec\n"},
		"Google Benchmark console": {gbenchConsole, "w#'  1 s  1 s  1\n", "w#`  1 s  1 s  1\n"},
		"Go, label":                {"goos: linux\n", "commit_time: 2026-01-01\nBenchmarkW# 1 1 ns/op\n", "commit_time: soon\nBenchmarkV# 1 1 ns/op\n"},
		"Go, unit":                 {"goos: linux\n", "BenchmarkW# 1 1 ns/op\n", "BenchmarkV# 1 1 ns/op 1 time\n"},
		"libtest, event":           {"", "test w# ... bench: 1 ns/iter (+/- 0)\n", `{"type":"bench","name":"v#","median":x}` + "\n"},
		"libtest, name":            {"", "test w#' ... bench: 1 ns/iter (+/- 0)\n", "test w#` ... bench: 1 ns/iter (+/- 0)\n"},
		"Catch2":                   {"benchmark name   samples  iterations   mean\n", "w#'  1  1  1 ns\n", "w#`  1  1  1 ns\n"},
	} {
		for _, bad := range []int{0, 1, 20, 21, 100} {
			t.Run(fmt.Sprint(name, "/", bad), func(t *testing.T) {
				in := c.header
				for i := range bad + 1 {
					lines := c.good + c.bad
					if i == bad {
						lines = c.good
					}
					in += strings.ReplaceAll(lines, "#", fmt.Sprint(i))
				}
				got, reads := parseLenient(t, in)
				if want := min(bad+1, 2); reads != want {
					t.Errorf("the file was read %d times, want %d", reads, want)
				}
				if strings.HasPrefix(got, "error: ") != (bad > 20) || strings.Contains(got, "bad line: ") != (0 < bad && bad <= 20) {
					t.Errorf("got:\n%s", got)
				}
			})
		}
	}
}

// In each case the benchmark "good" must survive.
func TestABadLineCostsNoGoodOne(t *testing.T) {
	const hyperfine2 = "command,time_wall_clock_unit,time_wall_clock_median,time_cpu_unit,time_cpu_median\n"
	for name, c := range map[string]struct {
		in    string
		reads int
	}{
		"by its unit":           {"a load_ms=1\nb hits_ms=1,load=1\ngood hits=1\n", 2},
		"by its direction":      {"a load_ms=1,n=1\nb,better=lower n=1,load=1\ngood,better=higher n=1\n", 2},
		"by its name":           {"a load_ms=1\ngood` load=1\ngood' load_ms=1\n", 2},
		"by its phase":          {"a load_ms=1\nb,phase=x` load=1\ngood,phase=x' load_ms=1\n", 2},
		"by its measurement":    {"m,group=g,workload=good load_ms=1\nn,group=g,workload=good hits=1,load_ms=1\nm,group=g,workload=good hits=2\n", 2},
		"by its first values":   {hyperfine2 + "a,s,1,s,1\ngood,s,1,parsec,1\ngood,s,2,s,2\n", 2},
		"by its decimal mark":   {"name\ttime_s\na\t0.5\nb\t2,5\t1\ngood\t1.234\n", 2},
		"by its date":           {"name,date,time_s\na,2026-01-30,1\nb,01/31/2026,1,1\ngood,31/01/2026,1\n", 2},
		"by being first":        {"program,time_s\n2026-01-01 10:00:00,123 INFO up\n2026-01-01 10:00:01,123 INFO on\ngood,1\n", 2},
		"above the real header": {"name,time_s\na,1.2.3\nname,time_ms\ngood,1\n", 2},
		"above other columns":   {hyperfineHeader + "a,x,0,x,1,1,1,1\ngood,1,0,1,1,1,1,1\n" + strings.Replace(hyperfineHeader, "min,max", "max,min", 1) + "c,x\n", 2},
		"before an unfinished":  {"good ms=1\nb ms=\nc ms=1\nd ms=", 3},
		"by another format":     {"good ms=1\n" + `{"context":{},"benchmarks":x}` + "\nb ms=\nc ms=\n", 3},
	} {
		t.Run(name, func(t *testing.T) {
			got, reads := parseLenient(t, c.in)
			if !strings.Contains(got, "good") || !strings.Contains(got, "bad line: ") || reads != c.reads {
				t.Errorf("got after %d reads, want %d:\n%s", reads, c.reads, got)
			}
		})
	}
}

func TestLinesAreNotLeftOutOfADocument(t *testing.T) {
	for _, bad := range []int{1, 20} {
		got, reads := parseLenient(t, `{"context": {}, "benchmarks": [`+"\n"+strings.Repeat("oops\n", bad)+`{"name": "a", "real_time": 1}]}`+"\n")
		if !strings.HasPrefix(got, "error: in:2:") || reads > 3 {
			t.Errorf("got after %d reads:\n%s", reads, got)
		}
	}
}
