package parsers_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/benchtail/benchtail/parsers/result"
)

func TestCSVUnits(t *testing.T) {
	var cases []parseCase
	for _, in := range []string{
		"name,time_ms\nfib,1500\n", "name,time （ms）\nfib,1500\n", "Benchmark\tTime (s)\nfib\t1.5\n", "test;time [µs];\nfib;1.500.000,0;\n", "name,timeMs\nfib,1500\n",
		"name,time\nfib,1500 ms\n", "name,time\nfib,0m1.5s\n", "name,elapsed\nfib,0:01.50\n", "name,seconds\nfib,1.5\n",
		"name,value,unit\nfib,1.5,s\n", "name,time,unit\nfib,1.5,s\n", "name,metric,value\nfib,time_ms,1500\n", "name,ns/op\nfib,1.5e9\n",
		"name,mean,stddev,unit\nfib,1.5,0.1,s\n", "name,duration in ms\nfib,1500\n", "algorithm,time_ms_mean\nfib,1500\n",
		",name,time_s\n0,fib,1.5\n", "Nightly run, time in ms\n\nname,time_ms\nfib,1500\n", "# name,time_s\nfib,1.5\n",
	} {
		cases = append(cases, parseCase{name: in, in: in, want: "csv\nfib time 1.5 seconds lower"})
	}
	runCases(t, cases)
}

func TestCSVRowOfUnits(t *testing.T) {
	const want = "csv\na time 1.5 seconds lower\na rss_bytes 2048 bytes lower\nb time 3 seconds lower\nb rss_bytes 1024 bytes lower"
	cases := []parseCase{
		{name: "a unit that is not known", in: "name,time,speed\n,s,fps\na,1,60\n", want: "csv\na time 1 seconds lower\na speed_fps 60 value"},
		{name: "under a parameter", in: "name,threads,time\n,count,s\na,2,1\n", want: "csv\na/threads=2 time 1 seconds lower"},
		{name: "repeated with the header", in: "name,time\n,s\na,1\nname,time\n,s\na,1\n", want: "csv\na time 1 seconds lower n=2 ±0"},
		{name: "a header of units under a title", in: "Nightly, run 5\nname,ms\na,1500\n", want: "csv\na time 1.5 seconds lower"},
		{name: "at odds with the heading", in: "name,time_s\n,ms\na,1\n", want: `error: in:1: the column "time_s" has the unit "ms" below it: remove one of the two`},
		{name: "a benchmark that is named like a unit", in: "name,time_s\nmin,\na,1\ns,\n", want: "csv\na time 1 seconds lower"},
		{name: "under a value", in: "name,value\n,ms\na,1500\n", want: "csv\na time 1.5 seconds lower"},
		{name: "under a commit", in: "name,commit,time\n,hash,s\na,abc1234,1\n", want: "csv commit=abc1234\na time 1 seconds lower"},
		{name: "a header of units under a log line", in: "Running benchmarks, please wait\nms,MB/s\n1500,2\n",
			want: "csv\ntime time 1.5 seconds lower\nbytes_per_second bytes_per_second 2000000 bytes_per_second higher"},
		{name: "a data frame under a title", in: "Benchmark, Linux, gcc\n,name,seconds\n0,a,1\n", want: "csv\na time 1 seconds lower"},
		{name: "a sheet that starts in its second column", in: ",Results,\n,Benchmark,ms\n,a,1500\n", want: "csv\na time 1.5 seconds lower"},
		{name: "min beside max", in: ",time,rss\n,min,max\nname,,\na,1,2\n",
			want: `error: in:4: "time" has no unit: name it as in time_ms or "time (s)", or add a column named unit`},
		{name: "changing", in: "name,time\n,ms\na,1\nname,time\n,s\na,1\n", want: "error: in:5: the units change here: start a new file for the new ones"},
	}
	for _, head := range []string{
		"name,time,rss\n,ms,KiB", "name,time,rss\n-,[ms],(KiB)", "name,time,rss\nUnit,ms,KiB",
		"name,time_ms,rss_kib\n,ms,-", "algorithm,time,rss\nunits,ms,KiB",
	} {
		cases = append(cases, parseCase{name: head, in: head + "\na,1500,2\nb,3000,1\n", want: want})
	}
	runCases(t, cases)
}

func TestCSVColumnsWithoutHeading(t *testing.T) {
	const (
		both    = "csv\na time 1 seconds lower\nb time 2 seconds lower"
		pooled  = "csv\na time 1 seconds lower n=2 ±0"
		leftOut = "\nwarning: line 1: left out column %d, which has no heading: give it one if it holds results or tells rows apart"
	)
	runCases(t, []parseCase{
		{name: "names of rows", in: ",time_s\na,1\nb,2\n", want: both},
		{name: "quoted names of rows", in: `"","time_s","iterations"` + "\n\"a\",1,9\n\"b\",2,9\n", want: both},
		{name: "names of rows beside benchmarks", in: ",name,time_s\nx,a,1\ny,a,2\n", want: "csv\na/row=x time 1 seconds lower\na/row=y time 2 seconds lower"},
		{name: "numbers of sorted rows", in: ",name,time_s\n7,a,1\n3,b,2\n", want: both},
		{name: "numbers of repetitions", in: ",a_s\n0,1\n1,1\n", want: pooled},
		{name: "numbers that may be sizes", in: ",a_s\n10,1\n100,1\n", want: pooled + fmt.Sprintf(leftOut, 1)},
		{name: "text further right", in: "name,,time_s\na,fast,1\na,slow,1\n", want: pooled + fmt.Sprintf(leftOut, 2)},
		{name: "numbers from 1, again and again", in: ",a_s\n1,1\n1,1\n", want: pooled},
		{name: "names of runs", in: ",a_s\nRun 1,1\nRun 2,1\n", want: pooled + fmt.Sprintf(leftOut, 1)},
		{name: "a name that starts with a digit", in: ",time_s\n2to3,1\nb,2\n", want: "csv\n2to3 time 1 seconds lower\nb time 2 seconds lower"},
		{name: "dates", in: ",a_s\n2026-03-01,1\n", want: "csv run_time=2026-03-01T00:00:00Z\na time 1 seconds lower"},
		{name: "an indented log", in: "Building\n\tcompiling lib\n\t3.2 s\nname,time_s\na,1\nb,2\n", want: both},
		{name: "padding", in: ",name,time_s,\n,a,1,\n,b,2,\n", want: both},
	})
}

func TestCSVFooters(t *testing.T) {
	const (
		both = "csv\na time 1 seconds lower\nb time 2 seconds lower\n"
		kept = `warning: line 4: kept "Total" as a benchmark: remove the row if it only sums up others`
	)
	runCases(t, []parseCase{
		{name: "as a name", in: "name,time\na,1000 ms\nb,2 s\nTotal,3 s\n", want: both + "Total time 3 seconds lower\n" + kept},
		{name: "as a parameter", in: "threads,a_s\n1,1\n2,2\nTotal,3\n",
			want: "csv\na/threads=1 time 1 seconds lower\na/threads=2 time 2 seconds lower\na/threads=Total time 3 seconds lower\n" + kept},
		{name: "as a label", in: "machine,a_s,b_s\n,1,2\nTotal,1,2\n", want: both + `warning: line 3: left out a row whose machine is "Total"`},
		{name: "as a trial", in: "trial,a_s,b_s\n1,1,2\nTotal,1,2\n", want: both + `warning: line 3: left out a row whose trial is "Total"`},
		{name: "as a date", in: "date,a_s\n2026-03-01,1\nTotal,1\n",
			want: "csv run_time=2026-03-01T00:00:00Z\na time 1 seconds lower\n" + `warning: line 3: left out a row whose date is "Total"`},
		{name: "a script's total", in: "name,time_s\na,1\nb,2\ntotal,3\n", want: both + "total time 3 seconds lower"},
		{name: "a steady benchmark", in: "name,machine,time_s\nTotal,m,70\nTotal,m,70\nTotal,m,70\n", want: "csv machine=m\nTotal time 70 seconds lower n=3 ±0"},
	})
}

func TestCSV(t *testing.T) {
	const sample = "a time 1 seconds lower"
	runCases(t, []parseCase{
		{name: "parameters", in: "name,rows,mode,time_s,score,threads\na,10,fast,1,7,2\n",
			want: "csv\na/mode=fast/rows=10/threads=2 time 1 seconds lower\na/mode=fast/rows=10/threads=2 score 7 value\n" +
				`warning: line 1: the column "rows" is taken for a parameter: call it param_rows to say so, or give it a unit, as in rows_count, if it is a result`},
		{name: "parameters from a spreadsheet", in: "name;size;time_s;Remarks\na;5 000;1;\na;5000,0;1;checked\n", want: "csv\na/size=5000 time 1 seconds lower n=2 ±0"},
		{name: "a first row that lacks its value", in: "benchmark,metric,value,unit\nparse,time,,ms\na,time,1,s\n", want: "csv\n" + sample},
		{name: "a first row with a word for its value", in: "name,metric,value,unit\nb,time,DNF,ms\na,time,1,s\n",
			want: "csv\n" + sample + "\n" + `warning: line 2: left out value of b, which is "DNF"`},
		{name: "a first row that looks like headings", in: "algorithm,time_s\ntest,\na,1\n", want: "csv\n" + sample},
		{name: "a first row that timed out", in: "algorithm,time_s\ntest,timeout\na,1\n",
			want: "csv\n" + sample + "\n" + `warning: line 2: left out time_s of test, which is "timeout"`},
		{name: "a comment among the rows labels those below", in: "# commit: x\nname,time_s\na,1\n# commit: y\n# a remark: none\nname,time_s\na,1\n",
			want: "csv commit=x\n" + sample + "\ncsv commit=y\n" + sample},
		{name: "a later comment wins in any spelling", in: "# commit: x\nname,time_s\na,1\n# git_sha: y\na,1\n",
			want: "csv commit=x\n" + sample + "\ncsv commit=y\n" + sample},
		{name: "a row's own cell wins over a comment", in: "# commit: z\nsha,name,time_s\nx,a,1\n# commit: x\ny,a,1\n",
			want: "csv commit=x\n" + sample + "\ncsv commit=y\n" + sample},
		{name: "comments that number trials", in: "name,time_s\n# run: 1\na,1\n# run: 2\na,1\n", want: "csv\n" + sample + " n=2 ±0"},
		{name: "comments that give no label", in: "name,time_s\n# commit: \n# commit_time: noon\na,1\n", want: "csv\n" + sample + `
			warning: line 2: a comment gives no commit, so the rows below it keep that of the rows above
			warning: line 3: left out a comment: commit_time: "noon" is not a time such as 2026-01-31T15:04:05Z`},
		{name: "a header again in capitals", in: "name,time_s\na,1\nName,Time_s\na,1\n", want: "csv\n" + sample + " n=2 ±0"},
		{name: "a label with a comma is no header", in: "# machine: Xeon, 64 GB\n# name,time_s\na,1\n", want: "csv machine=Xeon, 64 GB\n" + sample},
		{name: "a remark with a comma is no header", in: "# cpu: Xeon, 8 cores, 64 GB\n# name,time_s\na,1\n", want: "csv\n" + sample},
		{name: "a header in a comment may look like a remark", in: "# name,time_s,note: free text\na,1,\n", want: "csv\n" + sample},
		{name: "other headings in a comment", in: "name,time_s\n# name,time_s\n# name,time_ms\na,1\n",
			want: "csv\n" + sample + "\nwarning: line 3: a comment has other headings, but the rows below it were read under the first ones"},
		{name: "a bad first row is no header", in: "name,time_s\ntest,timeout after 60 ms\na,1\n",
			want: `error: in:2: column "time_s": "timeout after 60 ms" is not a number`},
		{name: "no direction", in: "name,time_s,better\na,1,neither\n", want: "csv\na time 1 seconds"},
		{name: "out of memory", in: "name,time_s,status\na,1,ok\nb,0,OOM\n",
			want: "csv\n" + sample + "\n" + `warning: line 3: left out b, whose status is "OOM"`},
		{name: "a status that may be a failure", in: "name,time_s,status\na,1,DNF\na,1,DNF\na,1,Passed\na,1,1\n",
			want: "csv\n" + sample + " n=4 ±0\n" + `warning: line 2: kept rows whose status is "DNF": write ok or failed to say which that is
				warning: line 5: kept rows whose status is "1": write ok or failed to say which that is`},
		{name: "killed", in: "name,time_s,status\na,1,ok\nb,0,SIGSEGV\n",
			want: "csv\n" + sample + "\n" + `warning: line 3: left out b, whose status is "SIGSEGV"`},
		{name: "bits", in: "name,up (Mb/s),down Gb/s\na,8,8\n",
			want: "csv\na up_bytes_per_second 1000000 bytes_per_second higher\na down_bytes_per_second 1000000000 bytes_per_second higher"},
		{name: "a size that is a result", in: "name,binary_size,time_s\na,5,1\n", want: "csv\na binary_size 5 value\n" + sample},
		{name: "CPU times", in: "name,time_s,user\na,1,2\n", want: "csv\n" + sample + "\na user 2 value"},
		{name: "programs' versions", in: "name,version,time_s\na,3.45,1\nb,16.2,1\n",
			want: "csv\na/version=3.45 time 1 seconds lower\nb/version=16.2 time 1 seconds lower"},
		{name: "repetitions", in: "run,name,time_s\n1,a,1\n2,a,1\n", want: "csv\n" + sample + " n=2 ±0"},
		{name: "no workload", in: "commit,build_s,rss (MiB),ok\nabc,2,1,true\n",
			want: "csv commit=abc\nbuild time 2 seconds lower\nrss rss_bytes 1048576 bytes lower"},
		{name: "rates", in: "name,throughput (Mops/s),read MB/s,hit %\na,2,3,50\n", want: `
			csv
			a items_per_second 2000000 items_per_second higher
			a read_bytes_per_second 3000000 bytes_per_second higher
			a hit_ratio 0.5 ratio`},
		{name: "Go's names", in: "name\titerations\tns/op\nBenchmarkA\t10\t2\n", want: "csv\nBenchmarkA time 2e-09 seconds lower"},
		{name: "labels above", in: "# commit: abc\nname,host,time_s\na,lab,1\n", want: "csv commit=abc machine=lab\n" + sample},
		{name: "failures", in: "name,time_s,exit_code\na,1,0\nb,0,1\nc,timeout,0\nKilled\n", want: "csv\n" + sample + `
			warning: line 3: left out b, whose exit_code is "1"
			warning: line 4: left out time_s of c, which is "timeout"
			warning: line 5: left out "Killed", which is not a row of the table`},
		{name: "sizes pooled", in: "name,size_kb\na,1\na,3\n", want: "csv\na size_bytes 2000 bytes lower n=2 ±0.707\n" +
			`warning: line 3: rows that differ in "size_kb" were read as repetitions: if it is a parameter, name it param_size_kb`},
		{name: "day first", in: "date,name,s\n02/03/2026,a,1\n13/03/2026 9:30,a,1\n",
			want: "csv run_time=2026-03-02T00:00:00Z\n" + sample + "\ncsv run_time=2026-03-13T09:30:00Z\n" + sample},
		{name: "date and time", in: "date,time,name,s\n2026-03-02,10:15:00,a,1\n", want: "csv run_time=2026-03-02T10:15:00Z\n" + sample},
		{name: "Unix time", in: "time,name,elapsed_s\n1772446500000,a,1\n", want: "csv run_time=2026-03-02T10:15:00Z\n" + sample},
		{name: "ambiguous date", in: "date,name,s\n02/03/2026,a,1\n",
			want: `error: in:2: the date "02/03/2026" is ambiguous: write the year first, as in 2026-01-31`},
		{name: "no unit", in: "name,time\na,1\n",
			want: `error: in:2: "time" has no unit: name it as in time_ms or "time (s)", or add a column named unit`},
		{name: "two units", in: "name,time_ms,time_s\na,1000,1\n",
			want: `error: in:2: the columns "time_ms" and "time_s" both give the measure "time": remove or rename one`},
		{name: "unquoted comma", in: "name,time_s\na,1\nb,1,5\n",
			want: "error: in:3: the row has 3 cells and the header 2: quote any cell that holds the separator"},
		{name: "header changes", in: "name,time_s,rss_kb\na,1,2\nname,rss_kb,time_s\na,2,1\n",
			want: "error: in:3: the columns change here: start a new file for the new ones"},
		{name: "mangled commit", in: "commit,name,s\n1.23E+10,a,1\n",
			want: "error: in:2: a spreadsheet has made the number 1.23E+10 of a commit: import that column as text"},
		{name: "header only", in: "name,time_s\n", cause: result.ErrIncomplete},
		{name: "cut in a row", in: "name,time_s,commit\na,1,\nb,2",
			want: "csv\n" + sample + "\nwarning: line 3 has no line break and was left out: the row has too few cells\nunterminated"},
		{name: "named", in: "city,population\nOslo,7\n", format: "csv", want: "csv\nOslo population 7 value"},
	})
}

func TestCSVTellsAnotherHeaderFromABadRow(t *testing.T) {
	for in, want := range map[string]bool{
		"name,time_s\na,1\nname,time_ms":                          true,
		"name,time_s\na,1\nbenchmark,elapsed (ms)":                true,
		"name,time_s\na,1\nname,score":                            true,
		"name,seconds\na,1\nname,ms":                              true,
		"name,time_s\na,1\nTest name,Time (ms)":                   true,
		"name,time_s\na,1\nbenchmark,wall time (ms)":              true,
		"name,time_s\na,1\nbenchmark,time / ms":                   true,
		"name,time_s\na,1\nbenchmark,ms":                          true,
		"name,time_s\na,1\ntool,time/ms":                          true,
		"name,time_s\na,1\ntool,p99 ms":                           true,
		"name,time_s\na,1\ntool,timeout_ms":                       true,
		"name,time_s\na,1\nname;time_ms":                          true,
		"name,n,time_s\na,1,1\ntool,time_ms,size":                 true,
		"name,rate (MB/s)\na,1\nname,rate (Mb/s)":                 true,
		"name,time_s\na,1\ntool,wall time in ms":                  true,
		"name,time_s\na,1\nWarming up, takes a few seconds":       false,
		"name;time_s\na;1\nWarming up, one second":                false,
		"name;time_s\na;1\nStarting, test":                        false,
		"name,time_s\na,1\nw,ms":                                  false,
		"name,time_s\na,1\nbuild_ms,oops":                         false,
		"name,time_s\na,1\nslow; took 12 ms":                      false,
		"name,metric,value,unit\na,time,1,s\nw,time,oops,ms":      false,
		"name,threads,time_s\na,1,1\nname,time_ms":                true,
		"name,threads,time_s\na,1,1\ntool,time_ms":                true,
		"name,time_s,50%\na,1,1\nname,time_ms,50%":                true,
		"name,time_s\na,1\ntool,elapsed":                          true,
		"name,time_s\na,1\ntool,heap growth (MB)":                 true,
		"name,time_s\na,1\nbenchmark;value":                       true,
		"name,time_s\na,1\nreal\t0m1.234s":                        false,
		"name,time_s\na,1\nBenchmark done; elapsed time":          false,
		"name,time_s\na,1\nDone, total time":                      false,
		"name,time_s\na,1\nw,N/A ms":                              false,
		"name,time_s\na,1\nw,-ms":                                 false,
		"name,time_s\na,1\nw,timed out (60 s)":                    false,
		"name,time_s\na,1\nWarning: slow, elapsed (ms)":           false,
		"name,clock,time_s\na,real,1\nw,real,DNF":                 false,
		"name,time_s,note\na,1,\nw,DNF,over limit (10 GB)":        false,
		"name,time_s\na,1\n,ms":                                   true,
		"# name,time_s\na,1\n# name,time_ms":                      true,
		"name,time_s\na,1\n# name,time_ms":                        false,
		"name,time_s\na,1\ntest,exceeded 60 s":                    false,
		"name,time_s\na,1\ntest,timeout":                          false,
		"name,time_s\na,1\nname,failed":                           false,
		"commit,time_ms\na,1\nb,NaN ms":                           false,
		"commit,time_ms\na,1\nb,<1 ms":                            false,
		"commit,time_s\na,1\nWarning: slow, retrying in a second": false,
	} {
		_, err := parseBytes(t, []byte(in+"\nb,2\n"))
		if located, ok := errors.AsType[*result.Error](err); want != (ok && located.Onward && located.Line == 3) {
			t.Errorf("%q: got the error %v; want one of a changed header: %v", in, err, want)
		}
	}
}
