package ingest_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

// numbered repeats a text n times, with a number for each {n}.
func numbered(text string, n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(text, "{n}", fmt.Sprint(i)))
	}
	return b.String()
}

func TestReadingStopsAtTheLimitOnMemory(t *testing.T) {
	f := newFolder(t)
	f.start("limits: {read_memory_mib: 1}")
	const n, broken = 8000, "\nw,commit=\n" // Reading on would find this.
	var entries []string
	for i := range 2000 {
		entries = append(entries, fmt.Sprint(i), "")
	}
	for name, content := range map[string]string{
		"csv":         "name,time_s\n" + numbered("w{n},1\n", n) + "w,1,1\n",
		"repetitions": "name,time_s\n" + strings.Repeat("w,1\n", 40_000),
		"wide":        "name,time_s\nw,1\n" + strings.Repeat(",", 20_000) + "\n",
		"lines":       numbered("w{n} time_ms=1\n", n) + broken,
		"runs":        numbered("w,commit={n} time_ms=1\n", 500),
		"labels":      "machine: " + strings.Repeat("m", 2000) + "\nname,time_s\n" + numbered("w{n},1\n", 600),
		"go":          "goos: linux\n" + numbered("BenchmarkW{n} 1 1 ns/op\n", n),
		"cargo":       strings.Repeat("test w ... bench: 1 ns/iter (+/- 0)\n", 2000),
		"json":        `{"context": {}, "benchmarks": [` + strings.Repeat("{},", n) + "{}]}",
		"console":     "-----\nBenchmark   Time   CPU   Iterations\n-----\n" + strings.Repeat("w   1 s   1 s   1\n", n),
		"zip":         zipOf(t, entries...),
		"member":      gzipOf(t, numbered("w{n} time_ms=1\n", n)),
	} {
		f.rejects(name, content, "limits.read_memory_mib")
		reports, err := f.ingester.Upload(t.Context(), ingest.InMemory(name, []byte(content)), "id", f.now)
		if err != nil || !strings.Contains(fmt.Sprint(reports[0].Err), "limits.read_memory_mib") {
			t.Errorf("%s: got %v and error %v", name, reports, err)
		}
	}
	f.holds()
}

func TestAnArchivesLogsAreNotHeldTogether(t *testing.T) {
	f := newFolder(t)
	f.start("limits: {read_memory_mib: 1}")
	files := []string{"r", line("w", 1, 0)}
	for i := range 10 {
		files = append(files, fmt.Sprint(i, ".log"), strings.Repeat(strings.Repeat("building ", 100)+"\n", 600))
	}
	f.drop("a.zip", zipOf(t, append(files, "last", line("v", 2, 0))...), ingest.Added)
	f.holds(": v=2 w=1")
}

func TestASmallFileDoesNotWaitForALargeOne(t *testing.T) {
	f := newFolder(t)
	f.start("limits: {read_memory_mib: 1}")
	f.write("large", numbered("w{n} time_ms=1\n", 1000))
	if _, err := f.ingester.PrepareAhead(t.Context(), f.files, "large", f.now); !errors.Is(err, ingest.ErrMustWait) {
		t.Errorf("got the error %v", err)
	}
	large, err := f.ingester.Prepare(t.Context(), f.files, "large", f.now)
	must(t, err)
	defer large.Close()
	f.drop("small", line("w", 1, 0), ingest.Added)
}

func TestLimitsOnAFilesRunsAndOnAllTracks(t *testing.T) {
	f := newFolder(t)
	f.start("limits: {runs_per_file: 2, tracks_per_file: 2, tracks: 3}")
	f.rejects("runs", numbered("w,commit={n} time_ms=1\n", 3), "limits.runs_per_file")
	f.rejects("tracks", numbered("w{n} time_ms=1\n", 3), "limits.tracks_per_file")
	f.drop("one", numbered("w,commit={n} time_ms=1\nv,commit={n} time_ms=1\n", 2), ingest.Added)
	f.rejects("two", numbered("x{n} time_ms=1\n", 2), "(limits.tracks)")
	f.drop("three", line("w,commit=a", 1, 0), ingest.Added)
}

func TestAFileThatIsReadInThreeCrashesIsPassedOver(t *testing.T) {
	f, data := newFolder(t), t.TempDir()
	restart := func() {
		f.start("{}")
		must(t, f.ingester.UseDataFolder(data))
	}
	beginReading := func(times int) {
		for range times {
			restart()
			_, err := f.ingester.Prepare(t.Context(), f.files, "r", f.now)
			must(t, err)
		}
	}
	f.write("r", line("w,commit=a", 1, 0))
	beginReading(3)
	f.ingester.Stop() // The third time was no crash.
	beginReading(2)
	restart()
	f.read("r", ingest.Added)

	f.write("r", line("w,commit=b", 2, 0))
	beginReading(3)
	for _, want := range []ingest.Outcome{ingest.Rejected, ingest.Unchanged} {
		restart()
		f.read("r", want)
	}
	f.listsAsRejected("r: it is passed over, since the daemon crashed or was killed 3 times running while it read it: change or touch the file to have it read again")
	f.drop("r", line("w,commit=b", 2, 0), ingest.Added)
	f.holds("a: w=1", "b: w=2")
	if left, err := os.ReadDir(data + "/reading"); err != nil || len(left) > 0 {
		t.Errorf("got the markers %v and error %v", left, err)
	}
}

func TestOneFileMayHoldTheHistoryOfHundredsOfSuites(t *testing.T) {
	f := newFolder(t)
	var lines strings.Builder
	for n := range 400 * 40 {
		fmt.Fprintf(&lines, "w,suite=s%d,commit=c%d time_ms=1 %d000000000\n", n%400, n/400, 1735689600+n)
	}
	f.drop("all.lp", lines.String(), ingest.Added)
}
