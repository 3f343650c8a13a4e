package ingest_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// A folder is a drop folder with a clock, read after every write.
type folder struct {
	*testing.T
	files    fstest.MapFS
	now      time.Time
	ledger   *ledger.Ledger
	ingester *ingest.Ingester
	log      strings.Builder
	version  *ingest.Version // the last that was read
}

func newFolder(t *testing.T) *folder {
	t.Parallel()
	f := &folder{T: t, files: fstest.MapFS{}, now: ledgertest.Day(100), ledger: ledgertest.Open(t, t.TempDir())}
	f.start("limits: {file_mib: 1}")
	return f
}

// start does what a daemon with these settings does when it starts.
func (f *folder) start(settings string) {
	f.Helper()
	name := filepath.Join(f.TempDir(), "config.yml")
	writeErr := os.WriteFile(name, []byte(settings), 0o600)
	c, loadErr := config.Load(name)
	c.Labels.Defaults.Suite = "s"
	reader, err := ingest.NewReader(c, "")
	if err := errors.Join(writeErr, loadErr, err); err != nil {
		f.Fatal(err)
	}
	log := slog.New(slog.NewTextHandler(&f.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	f.ingester = ingest.New(reader, f.ledger.Drops, log, prometheus.NewRegistry())
	if err := f.ingester.RenameHistory(f.Context(), f.now); err != nil {
		f.Fatal(err)
	}
}

// rejects checks that a file is rejected, with a cause that holds want.
func (f *folder) rejects(name, content, want string) {
	f.Helper()
	f.drop(name, content, ingest.Rejected)
	if file, err := f.ledger.Drops.File(f.Context(), name); err != nil || !strings.Contains(file.Rejection, want) {
		f.Errorf("%s: got the cause %q and error %v, want %q", name, file.Rejection, err, want)
	}
}

// write writes a file without reading it.
func (f *folder) write(name, content string) {
	f.now = f.now.Add(time.Second)
	f.files[name] = &fstest.MapFile{Data: []byte(content), ModTime: f.now}
}

func (f *folder) read(name string, want ingest.Outcome) {
	f.Helper()
	got := ingest.Unchanged
	v, err := f.ingester.Prepare(f.Context(), f.files, name, f.now)
	if f.version = v; v != nil {
		got, err = f.ingester.Commit(f.Context(), v, f.now)
	}
	if err != nil || got != want {
		rejections, _ := f.ledger.Rejections(f.Context())
		f.Fatalf("%s: got %q and error %v, want %q; rejections: %v", name, got, err, want, rejections)
	}
}

func (f *folder) drop(name, content string, want ingest.Outcome) {
	f.Helper()
	f.write(name, content)
	f.read(name, want)
}

func (f *folder) label(commit string) {
	f.write("benchtail.json", fmt.Sprintf(`{"commit": %q}`, commit))
}

// holds checks the live runs, oldest first, each as "commit: workload=value ...".
func (f *folder) holds(want ...string) {
	f.Helper()
	byRun := map[ledger.RunID][]string{}
	if err := f.ledger.Points(f.Context(), f.ledger.Tracks(), ledger.Always(), func(t *ledger.Track, points []ledger.Point) error {
		for _, p := range points {
			byRun[p.Run] = append(byRun[p.Run], fmt.Sprint(t.Workload, "=", p.Value))
		}
		return nil
	}); err != nil {
		f.Fatal(err)
	}
	var got []string
	for _, run := range slices.SortedFunc(slices.Values(f.ledger.Runs()), func(a, b *ledger.Run) int { return int(a.Time - b.Time) }) {
		if run.Results > 0 {
			slices.Sort(byRun[run.ID])
			got = append(got, run.Commit+": "+strings.Join(byRun[run.ID], " "))
		}
	}
	if !slices.Equal(got, want) {
		f.Fatalf("the ledger holds %q, want %q", got, want)
	}
}

// line is a result in line protocol; day 0 leaves its time out.
func line(head string, value float64, day int) string {
	if day == 0 {
		return fmt.Sprintf("%s time_seconds=%v\n", head, value)
	}
	return fmt.Sprintf("%s time_seconds=%v %d\n", head, value, ledgertest.Day(day).UnixNano())
}

func TestOverwritingOnEachCommitKeepsTheHistory(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("w,commit=a", 1, 0), ingest.Added)
	f.drop("r", line("w,commit=b", 2, 0), ingest.Added)
	f.read("r", ingest.Unchanged)
	f.holds("a: w=1", "b: w=2")
}

func TestWithNeitherCommitNorTimeEachVersionIsARun(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("w", 1, 0), ingest.Added)
	f.drop("r", line("w", 2, 0), ingest.Added)
	f.drop("r", line("v", 3, 0), ingest.Added)
	f.holds(": w=1", ": w=2", ": v=3")
}

func TestRewriteReplacesAndRerunDoesNot(t *testing.T) {
	f := newFolder(t)
	first := line("w,commit=a", 1, 1) + line("gone,commit=a", 5, 1)
	f.drop("r", first, ingest.Added)
	f.drop("r", line("w,commit=a", 2, 1), ingest.Replaced)
	f.holds("a: w=2")
	f.drop("r", first, ingest.Replaced)
	f.drop("r", line("w,commit=a", 3, 2), ingest.Added)
	f.drop("r", line("w,commit=a,toolchain=other", 4, 2), ingest.Added)
	f.holds("a: gone=5 w=1", "a: w=3", "a: w=4")
}

func TestDuplicatesNeedEqualBytesAndEqualLabels(t *testing.T) {
	f := newFolder(t)
	f.label("a")
	f.drop("r", line("w", 1, 0), ingest.Added)
	f.drop("r", line("w", 1, 0), ingest.Duplicate)
	f.drop("moved/r", line("w", 1, 0), ingest.Duplicate)
	f.label("b")
	f.drop("r", line("w", 1, 0), ingest.Added)
	f.holds("a: w=1", "b: w=1")
}

func TestShardsJoinAndATrackThatComesAgainIsARerun(t *testing.T) {
	f := newFolder(t)
	f.drop("one", line("x,commit=a", 1, 0), ingest.Added)
	f.drop("two", line("y,commit=a", 2, 0), ingest.Added)
	f.drop("one-again", line("x,commit=a", 3, 0), ingest.Added)
	f.drop("two-again", line("y,commit=a", 4, 0), ingest.Added)
	f.drop("elsewhere/three", line("z,commit=a", 5, 0), ingest.Added)
	f.drop("job1/r", line("x,commit=b,run=7", 6, 0), ingest.Added)
	f.drop("job2/r", line("y,commit=b,run=7", 7, 0), ingest.Added)
	f.holds("a: x=1 y=2", "a: x=3 y=4", "a: z=5", "b: x=6 y=7")
}

func TestAFolderAloneJoinsOnlyFilesOfTheSameHour(t *testing.T) {
	f := newFolder(t)
	f.drop("one", line("x", 1, 0), ingest.Added)
	f.drop("two", line("y", 2, 0), ingest.Added)
	f.now = f.now.Add(24 * time.Hour)
	f.drop("three", line("z", 3, 0), ingest.Added)
	f.holds(": x=1 y=2", ": z=3")
}

func TestAppendsExtendADrop(t *testing.T) {
	f := newFolder(t)
	content := line("x", 1, 0)
	f.drop("r", content, ingest.Added)
	content += line("x", 3, 0) + line("y", 5, 0)
	f.drop("r", content, ingest.Extended)
	f.holds(": x=2 y=5")

	// A line that was taken for finished is corrected, run and all.
	f.drop("r", content+"z,commit=a time_seconds=1", ingest.Extended)
	f.drop("r", content+line("z,commit=a", 12, 3), ingest.Extended)
	f.holds("a: z=12", ": x=2 y=5")
}

func TestARotatedLogIsNotCountedTwice(t *testing.T) {
	f := newFolder(t)
	f.drop("log", line("w,commit=a", 1, 1), ingest.Added)
	f.drop("old-log", line("w,commit=a", 1, 1)+line("w,commit=b", 2, 2), ingest.Added)
	f.drop("log", line("w,commit=c", 3, 3), ingest.Added)
	f.holds("a: w=1", "b: w=2", "c: w=3")
}

func TestRunnerWritesTheSidecarFirst(t *testing.T) {
	f := newFolder(t)
	for i, commit := range []string{"a", "b", "c"} {
		f.label(commit)
		f.read("r", ingest.Unchanged)
		f.drop("r", line("w", float64(i), 0), ingest.Added)
	}
	f.holds("a: w=0", "b: w=1", "c: w=2")
}

func TestRunnerWritesTheSidecarLast(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("w", 1, 0), ingest.Added)
	f.label("a")
	f.read("r", ingest.Relabelled)

	// Beside the old sidecar, the next results look like a correction.
	f.drop("r", line("w", 2, 0), ingest.Replaced)
	f.label("b")
	f.read("r", ingest.Relabelled)
	f.holds("a: w=1", "b: w=2")

	f.drop("r", line("w", 2, 0), ingest.Duplicate)
	f.label("c")
	f.read("r", ingest.Relabelled)
	f.holds("a: w=1", "b: w=2", "c: w=2")
}

func TestRunnerWritesNewFilesAndThenOneSidecar(t *testing.T) {
	f := newFolder(t)
	f.write("benchtail.json", `{"machine": "m"}`)
	for i, commit := range []string{"a", "b", "c"} {
		f.drop(commit, line("w", float64(i), 0), ingest.Added)
		f.write("benchtail.json", fmt.Sprintf(`{"machine": "m", "commit": %q}`, commit))
		for _, older := range []string{"a", "b"}[:i] {
			f.read(older, ingest.Unchanged)
		}
		f.read(commit, ingest.Relabelled)
	}
	f.holds("a: w=0", "b: w=1", "c: w=2")
}

func TestCompressingAnOldFileAddsNothing(t *testing.T) {
	f := newFolder(t)
	f.label("a")
	f.drop("r", line("w", 1, 0), ingest.Added)
	f.drop("log", line("v", 1, 0), ingest.Added)
	f.label("b")
	f.drop("r.gz", gzipOf(t, line("w", 1, 0)), ingest.Unchanged)
	f.drop("log.1.gz", gzipOf(t, line("v", 1, 0)), ingest.Unchanged)
	f.holds("a: v=1 w=1")
}

func TestUploads(t *testing.T) {
	f := newFolder(t)
	upload := func(id, content string) {
		if _, err := f.ingester.Upload(t.Context(), ingest.InMemory("r", []byte(content)), id, f.now); err != nil {
			t.Fatal(err)
		}
	}
	var log string
	for i, commit := range []string{"a", "b", "c"} {
		log += line("w,commit="+commit, float64(i), 0)
		upload(commit, log)
	}
	upload("pairs", tarOf(t, "1/x", line("x", 1, 0), "1/y", line("y", 1, 0), "2/x", line("x", 2, 0), "2/y", line("y", 2, 0)))
	f.holds("a: w=0", "b: w=1", "c: w=2", ": x=1 y=1", ": x=2 y=2")
}

func TestCopyingAndTruncatingALogLosesNoLine(t *testing.T) {
	f := newFolder(t)
	f.label("a")
	f.drop("log", line("x", 1, 0), ingest.Added)
	f.drop("log.1", line("x", 1, 0)+line("y", 2, 0), ingest.Extended)
	f.drop("log", line("z", 3, 0), ingest.Added)
	f.holds("a: x=1 y=2 z=3")
}

func TestRewritingACopyLeavesTheOriginal(t *testing.T) {
	f := newFolder(t)
	f.drop("one/r", line("x,commit=a", 1, 0), ingest.Added)
	f.drop("two/r", line("x,commit=a", 1, 0), ingest.Duplicate)
	f.drop("two/r", line("y,commit=a", 2, 0), ingest.Added)
	f.holds("a: x=1", "a: y=2")
}

func TestATouchedFileStillOwnsItsDrop(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("x", 1, 0), ingest.Added)
	f.drop("r", line("x", 1, 0), ingest.Duplicate)
	f.drop("r", line("x", 1, 0)+line("y", 2, 0), ingest.Extended)
	f.drop("r", line("x", 1, 0)+line("y", 2, 0), ingest.Duplicate)
	f.label("a")
	f.read("r", ingest.Relabelled)
	f.holds("a: x=1 y=2")
}

func TestALateURLKeepsTheRun(t *testing.T) {
	f := newFolder(t)
	f.label("a")
	f.drop("r", line("w", 1, 0), ingest.Added)
	f.write("benchtail.json", `{"commit": "a", "url": "u"}`)
	f.read("r", ingest.Relabelled)
	if head, _ := f.ledger.Head(); head != 2 || len(f.ledger.Runs()) != 1 || f.ledger.Run(1).URL != "u" {
		t.Errorf("got %d journal entries and the first of %d runs %+v", head, len(f.ledger.Runs()), f.ledger.Run(1))
	}
}

func TestRulesKeepDropAndRename(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("old(1),commit=a", 1, 0)+line("both,commit=a", 2, 0)+line("new-both,commit=a", 3, 0), ingest.Added)
	const settings = `rules:
  - {action: drop, workload: "noisy.*"}
  - {action: keep, suite: other, workload: none}
  - {action: keep, measure: time}
  - {action: rename, workload: "old(1)", to: {workload: w}}
  - {action: rename, workload: "(both|w)", to: {workload: "new-${1}"}}
`
	for range 2 {
		f.start(settings)
		f.holds("a: both=2 new-both=3 new-w=1")
	}
	f.drop("r", line("old(1),commit=b", 4, 0)+line("noisy1,commit=b", 5, 0)+"x,commit=b rss_kib=1\n", ingest.Added)
	f.drop("all-dropped", line("noisy1", 5, 0), ingest.Added)
	f.holds("a: both=2 new-both=3 new-w=1", "b: new-w=4")
	f.rejects("r", line("w", 1, 0)+line("new-w", 2, 0), "the rules make one track")
}

func TestLimitsOnRunsAndTracks(t *testing.T) {
	f := newFolder(t)
	f.start("limits: {results_per_run: 2, new_tracks_per_hour: 3}")
	f.drop("one", line("x,commit=a", 1, 0)+line("y,commit=a", 1, 0), ingest.Added)
	f.rejects("two", line("z,commit=a", 1, 0), "limits.results_per_run")
	f.rejects("three", line("u,commit=b", 1, 0)+line("v,commit=b", 1, 0), "limits.new_tracks_per_hour")
	f.now = f.now.Add(time.Hour)
	f.read("three", ingest.Added)
	f.holds("a: x=1 y=1", "b: u=1 v=1")
}

func TestASharedSidecarDoesNotRelabelOldFiles(t *testing.T) {
	f := newFolder(t)
	f.label("a")
	f.drop("old", line("w", 1, 0), ingest.Added)
	f.label("b")
	f.drop("new", line("w", 2, 0), ingest.Added)
	f.read("old", ingest.Unchanged)
	delete(f.files, "benchtail.json")
	f.read("old", ingest.Unchanged)
	f.holds("a: w=1", "b: w=2")
}

func TestALateCommitTimeMovesTheRun(t *testing.T) {
	f := newFolder(t)
	f.drop("first/r", line("w,commit=a", 1, 5), ingest.Added)
	f.drop("late/r", line("w,commit=b", 2, 6), ingest.Added)
	f.write("late/benchtail.json", fmt.Sprintf(`{"time": %q}`, ledgertest.Day(1).Format(time.RFC3339)))
	f.read("late/benchtail.json", ingest.Companion)
	f.read("late/r", ingest.Relabelled)
	f.holds("b: w=2", "a: w=1")
}

func TestRejectionsNameTheCauseAndLoseNothing(t *testing.T) {
	f := newFolder(t)
	f.drop("r", line("w,commit=a", 1, 0), ingest.Added)
	for content, want := range map[string]string{
		"Dear reader,\nthis is prose.\n":                      "r: ",
		line("w", 1, 0) + "w time_seconds=oops\n":             "r:2:",
		line(strings.Repeat("w", 3000), 1, 0):                 "a label may have 2048",
		strings.Repeat("\n", 1<<20+1):                         "limits.file_mib",
		"w,measure=time,unit=bytes,commit=b value=1\n":        `suite "s" has it with the unit seconds`,
		"w,measure=time,unit=seconds,better=higher value=1\n": "has it with lower as better",
	} {
		f.rejects("r", content, want)
		f.read("r", ingest.Unchanged)
		f.holds("a: w=1")
	}
	f.drop("r", line("w,commit=a", 2, 0), ingest.Replaced)
	if got, err := f.ledger.Rejections(f.Context()); err != nil || len(got) > 0 {
		t.Errorf("got %v and error %v after the file was repaired", got, err)
	}
}

func TestASummaryThatCameFirstIsWithdrawn(t *testing.T) {
	f := newFolder(t)
	f.label("a")
	f.drop("v/summary.csv", "run,gpu_frame_ms\n1,3000\n", ingest.Added)
	f.holds("a: gpu_frame=3")
	f.drop("v/run01/gpu-trace/BASE/FRAME.xls", "GPU frame time\t2000\n", ingest.Added)
	f.holds("a: gpu_frame=2")
	f.read("v/summary.csv", ingest.Unchanged)

	const report = `{"Title":"A-1","HostEnvironmentInfo":{},"Benchmarks":[{"Method":"M","Statistics":{"Median":%d}}]}`
	f.drop("n/A-report-brief.json", fmt.Sprintf(report, 4_000_000_000), ingest.Added)
	f.drop("n/A-report-full.json", fmt.Sprintf(report, 5_000_000_000), ingest.Added)
	f.holds("a: gpu_frame=2", "a: M=5")
}
