package ingest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

func TestLinesAppendedUnderANewSidecarAreItsOwn(t *testing.T) {
	f := newFolder(t)
	var content string
	for i, commit := range []string{"a", "b", "c"} {
		f.label(commit)
		f.read("r", ingest.Unchanged)
		content += line("w", float64(10*i), 0)
		f.drop("r", content, ingest.Added)
		content += line("w", float64(10*i+2), 0)
		f.drop("r", content, ingest.Extended)
	}
	f.label("d")
	f.drop("r", line("w", 40, 0), ingest.Added)
	f.holds("a: w=1", "b: w=11", "c: w=21", "d: w=40")
}

func TestABadLineDoesNotBlockAGrowingFile(t *testing.T) {
	f := newFolder(t)
	content := line("w,commit=a", 1, 0)
	f.drop("r", content, ingest.Added)
	for _, commit := range []string{"b", "c"} {
		content += "w,commit=x time_seconds=\n" + line("w,commit="+commit, 2, 0)
		f.drop("r", content, ingest.Extended)
	}
	f.holds("a: w=1", "b: w=2", "c: w=2")
	if file, err := f.ledger.Drops.File(t.Context(), "r"); err != nil || !strings.HasPrefix(file.Rejection, "r:2:") {
		t.Errorf("got the rejection %q and error %v", file.Rejection, err)
	}
}

func TestAGrowingFileMayHaveTwentyBadLines(t *testing.T) {
	f, content := newFolder(t), "name,time_s\nw,1\n"
	f.drop("r", content, ingest.Added)
	content += strings.Repeat("x,1,1\nv,2\n", 20)
	f.drop("r", content, ingest.Extended)
	const cause = "r:3: the row has 3 cells and the header 2: quote any cell that holds the separator"
	f.listsAsRejected(cause + " (its other lines count)")
	f.drop("r", content+"x,1,1\nu,3\n", ingest.Rejected)
	f.listsAsRejected(cause)
	f.holds(": v=2 w=1")
}

// inEachEncoding gives test a folder, and a function that appends to its file "r".
func inEachEncoding(t *testing.T, test func(f *folder, grow func(lines string, want ingest.Outcome))) {
	t.Helper()
	for name, e := range map[string]encoding.Encoding{
		"UTF-8":    unicode.UTF8,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			f, content := newFolder(t), ""
			test(f, func(lines string, want ingest.Outcome) {
				t.Helper()
				content += lines
				saved, err := e.NewEncoder().String(content)
				must(t, err)
				f.drop("r", saved, want)
			})
		})
	}
}

func (f *folder) listsAsRejected(want string) {
	f.Helper()
	if file, err := f.ledger.Drops.File(f.Context(), "r"); err != nil || file.Rejection != want {
		f.Errorf("got the rejection %q and error %v, want %q", file.Rejection, err, want)
	}
}

func TestLinesAppendedUnderANewSidecarKeepTheirHeader(t *testing.T) {
	// Each row gives w as many seconds as its number, and track is "machine group measure unit".
	for name, c := range map[string]struct{ header, row, track string }{
		"line protocol":     {"", "w time_seconds=%d\n", "  time seconds"},
		"CSV":               {"name,time_s\n", "w,%d\n", "  time seconds"},
		"row of units":      {"name,pause\n,ms\n", "w,%d000\n", "  pause seconds"},
		"title and note":    {"Results\nmachine: m\n\nname;time_ms\r\n", "w;%d000\r\n", "m  time seconds"},
		"later note":        {"# machine: old\nname,time_s\n# machine: a, b\n", "w,%d\n", "a, b  time seconds"},
		"Go":                {"goos: linux\npkg: old\ncpu: m\nUnit s/op better=lower\npkg: p\n", "BenchmarkW 1 %d000000000 ns/op\n", "m p time seconds"},
		"Go with a prefix":  {"c | goos: linux\nc | goarch: arm\nc | pkg: old\nc | pkg: p\n", "c | BenchmarkW 1 %d000000000 ns/op\n", " p time seconds"},
		"another separator": {"sep=|\nname|time_s\n", "w|%d\n", "  time seconds"},
		"libtest": {
			"   Compiling c\n     Running benches/p.rs (target/release/deps/p-0123456789abcdef)\n",
			"test w ... bench: %d,000,000,000 ns/iter (+/- 0)\n", " p time seconds",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachEncoding(t, func(f *folder, grow func(string, ingest.Outcome)) {
				f.label("a")
				grow(c.header+fmt.Sprintf(c.row, 1), ingest.Added)
				f.label("b")
				grow(fmt.Sprintf(c.row, 2), ingest.Added)
				f.start("{}")
				grow(fmt.Sprintf(c.row, 4), ingest.Extended)
				f.label("c")
				grow(fmt.Sprintf(c.row, 5), ingest.Added)
				f.reparse(0)

				var tracks []string
				for _, t := range f.ledger.Tracks() {
					tracks = append(tracks, fmt.Sprintf("%s %s %s %s", t.Machine, t.Group, t.Measure, t.Unit))
				}
				if !slices.Equal(tracks, []string{c.track}) {
					f.Fatalf("got the tracks %q, want %q", tracks, c.track)
				}
				w := f.ledger.Tracks()[0].Workload
				f.holds("a: "+w+"=1", "b: "+w+"=3", "c: "+w+"=5")
			})
		})
	}
}

func TestABadLineInALaterSegmentHasItsLineInTheFile(t *testing.T) {
	inEachEncoding(t, func(f *folder, grow func(string, ingest.Outcome)) {
		f.label("a")
		grow("name,time\n,s\nw,1\nv,1\n", ingest.Added)
		f.label("b")
		grow("w,2\n", ingest.Added)
		grow("x,1,1\nv,3\n", ingest.Extended)
		f.listsAsRejected("r:6: the row has 3 cells and the header 2: quote any cell that holds the separator (its other lines count)")
		f.label("c")
		grow("w,4\n", ingest.Added)
		f.holds("a: v=1 w=1", "b: v=3 w=2", "c: w=4")
		f.reparse(0)
	})
}

func TestRowsBelowAChangedHeaderAreNotReadUnderTheOldOne(t *testing.T) {
	for _, c := range []struct{ what, header, changed, line string }{
		{"columns", "name,time_s\n", "name,time_ms\n", "4"},
		{"units", "name,time\n,s\n", ",ms\n", "5"},
	} {
		t.Run(c.what, func(t *testing.T) {
			t.Parallel()
			inEachEncoding(t, func(f *folder, grow func(string, ingest.Outcome)) {
				cause := "r:" + c.line + ": the " + c.what + " change here: start a new file for the new ones"
				f.label("a")
				grow(c.header+"w,1\n", ingest.Added)
				grow("v,2\n"+c.changed+"x,3000\n", ingest.Extended)
				f.listsAsRejected(cause + " (only the lines above count)")
				f.label("b")
				grow("x,4000\n", ingest.Rejected)
				f.listsAsRejected(cause)
				grow("name,time_us\nx,5\n", ingest.Rejected)
				f.listsAsRejected(cause)
				f.holds("a: v=2 w=1")
				f.reparse(0)
			})
		})
	}
}

func TestANewTableUnderANewSidecarIsReadOnItsOwn(t *testing.T) {
	inEachEncoding(t, func(f *folder, grow func(string, ingest.Outcome)) {
		for i, lines := range []string{
			"# machine: m\n# branch: dev\nname,time\n,s\nw,1\n", "name,time\n,ms\nw,2000\n", "w,3000\n", "time_s,name\n4,w\n", "5,w\n",
			"tool;time / ms\nw;6000,0\n",
		} {
			f.label(fmt.Sprint(i + 1))
			grow(lines, ingest.Added)
		}
		f.holds("1: w=1", "2: w=2", "3: w=3", "4: w=4", "5: w=5", "6: w=6")
		for _, run := range f.ledger.Runs() {
			if run.Machine != "m" || run.Branch != "dev" {
				f.Errorf("the run of %s has the machine %q and the branch %q", run.Commit, run.Machine, run.Branch)
			}
		}
		f.reparse(0)
	})
}

// appendUnderNewSidecar writes the file "r" for the commit a, and appends to it for b.
func (f *folder) appendUnderNewSidecar(first, appended string) {
	f.Helper()
	f.label("a")
	f.drop("r", first, ingest.Added)
	f.label("b")
	f.drop("r", first+appended, ingest.Added)
}

func TestAnAppendedLabelWinsOverTheFilesOwnInAnySpelling(t *testing.T) {
	const report = "-----\nBenchmark   Time   CPU   Iterations\n-----\nw   1 s   1 s   1\n"
	for name, c := range map[string]struct{ first, appended string }{
		"CSV":              {"toolchain: old\nname,time_s\nw,1\n", "# compiler: new\nname,time_ms\nw,1000\n"},
		"Google Benchmark": {"toolchain: old\n" + report, "compiler: new\n" + report},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.appendUnderNewSidecar(c.first, c.appended)
			var got []string
			for _, run := range f.ledger.Runs() {
				got = append(got, run.Commit+" "+run.Toolchain)
			}
			if slices.Sort(got); !slices.Equal(got, []string{"a old", "b new"}) {
				t.Errorf("got the runs %q", got)
			}
		})
	}
}

func TestABadFirstRowUnderANewSidecarIsNoHeader(t *testing.T) {
	f := newFolder(t)
	f.appendUnderNewSidecar("name,time_s\nw,1\n", "test,timeout after 60 ms\nw,2\n")
	f.listsAsRejected(`r:3: column "time_s": "timeout after 60 ms" is not a number (its other lines count)`)
	f.holds("a: w=1", "b: w=2")
}

func TestANewTableMustShareAMeasureWithTheOldOne(t *testing.T) {
	f, content := newFolder(t), "name,time_s\nw,1\n"
	f.label("a")
	f.drop("r", content, ingest.Added)
	f.label("b")
	f.drop("r", content+"Running w, measuring time (ms)\nw,2\n", ingest.Rejected)
	f.listsAsRejected("r:3: the columns change here: start a new file for the new ones")
	f.holds("a: w=1")
}

func TestANarrowerTableUnderANewSidecarIsRead(t *testing.T) {
	f := newFolder(t)
	f.appendUnderNewSidecar("name,note,time_s\nw,,1\n", "name,time_ms\nw,2000\n")
	f.holds("a: w=1", "b: w=2")
}

func TestAppendedRowsKeepTheHostOfAnEarlierReport(t *testing.T) {
	f := newFolder(t)
	f.appendUnderNewSidecar("host_name: box\nname,iterations,real_time,cpu_time,time_unit\nw,1,1,1,s\n", "w,1,2,2,s\n")
	var got []string
	for _, run := range f.ledger.Runs() {
		got = append(got, run.Commit+" "+run.Machine)
	}
	if slices.Sort(got); !slices.Equal(got, []string{"a box", "b box"}) {
		t.Errorf("got the runs %q", got)
	}
}

func TestAppendedRowsDoNotGetTheDateOfAnEarlierReport(t *testing.T) {
	f := newFolder(t)
	f.appendUnderNewSidecar("2001-01-01T00:00:00Z\nRunning ./b\nRun on (2 X 2000 MHz CPU s)\n"+
		"name,iterations,real_time,cpu_time,time_unit\nw,1,1,1,s\n", "w,1,2,2,s\n")
	var dated []string
	for _, run := range f.ledger.Runs() {
		if time.UnixMilli(run.Time).UTC().Year() == 2001 {
			dated = append(dated, run.Commit)
		}
	}
	if !slices.Equal(dated, []string{"a"}) {
		t.Errorf("the runs of %q have the report's date", dated)
	}
}

func TestLabelsOfOneRunDoNotOutliveItsSidecar(t *testing.T) {
	for name, c := range map[string]struct{ top, results string }{
		"Go":                   {"", "goos: linux\nBenchmarkW 1 1 ns/op\n"},
		"CSV":                  {"name,time_s\n", "w,1\n"},
		"Google Benchmark CSV": {"Running ./b\nRun on (2 X 2000 MHz CPU s)\ntag: v1.0\nname,iterations,real_time,cpu_time,time_unit\n", "w,1,1,1,s\n"},
		"Google Benchmark":     {"", "-----\nBenchmark   Time   CPU   Iterations\n-----\nw   1 s   1 s   1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.appendUnderNewSidecar("machine: m\ntag: v1.0\n"+c.top+c.results, c.results)
			var got []string
			for _, run := range f.ledger.Runs() {
				got = append(got, run.Commit+" "+run.Machine+" "+run.Tag)
			}
			if slices.Sort(got); !slices.Equal(got, []string{"a m v1.0", "b m "}) {
				t.Errorf("got the runs %q", got)
			}
		})
	}
}

func TestAProgressDisplayDoesNotShiftABadLine(t *testing.T) {
	f, content := newFolder(t), "name,time_s\nw,1\n"
	f.drop("r", content, ingest.Added)
	f.drop("r", content+"10%\r50%\rdone\nv,2\nx,1,1\ny,3\n", ingest.Extended)
	f.holds(": v=2 w=1 y=3")
}
