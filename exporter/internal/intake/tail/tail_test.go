package tail

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// A rig is a tailer whose data folder lies inside its drop folder.
type rig struct {
	*testing.T
	*Tailer
	ledger *ledger.Ledger
	now    time.Time
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	c, log, dir := config.Default(), slog.New(slog.DiscardHandler), t.TempDir()
	c.Tail.RescanInterval.Duration, c.Tail.Ignore = time.Hour, []string{"*.log", "s/scratch"}
	reader, err := ingest.NewReader(c, "")
	if err != nil {
		t.Fatal(err)
	}
	l := ledgertest.Open(t, filepath.Join(dir, "data"))
	tailer, err := New(dir, filepath.Join(dir, "data"), c.Tail, ingest.New(reader, l.Drops, log, prometheus.NewRegistry()), log)
	if err != nil {
		t.Fatal(err)
	}
	return &rig{t, tailer, l, time.Now()}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, content string) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
	r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600))
}

// pass rescans, with no events, and reads what is due after a time on its own clock.
func (r *rig) pass(d time.Duration) {
	r.scan(".", r.now)
	r.now = r.now.Add(d)
	for range 2 { // The second reads what the first has queued.
		r.await("reading", func() bool {
			r.readDue(r.Context(), r.now)
			return r.hasRead(r.numbered)
		})
	}
}

// state lists the commits of the live runs, and then "!" and each rejected file.
func (r *rig) state() string {
	var words []string
	for _, run := range r.ledger.Runs() {
		if run.Results > 0 {
			words = append(words, "["+run.Commit+"]")
		}
	}
	slices.Sort(words)
	rejections, err := r.ledger.Rejections(r.Context())
	r.must(err)
	for _, rejection := range rejections {
		words = append(words, "!"+rejection.Path)
	}
	return strings.Join(words, " ")
}

func (r *rig) expect(want string) {
	r.Helper()
	if got := r.state(); got != want {
		r.Fatalf("got %q, want %q", got, want)
	}
}

func result(commit string) string { return fmt.Sprintf("w,commit=%s time_seconds=1\n", commit) }

func TestHiddenTemporaryAndIgnoredFilesArePassedOver(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{".r.lp", ".git/r.lp", "r.lp~", "#r.lp#", "r.lp.SWP", "r.lp.part", "r.crdownload", "x.tmp/r.lp", "~$r.lp", "s/deep/build.log", "s/scratch/a/r.lp"} {
		r.write(name, result("no"))
	}
	r.write("#12/deep/r.lp", result("yes"))
	r.pass(time.Second)
	r.expect("[yes]")
}

func TestAHalfWrittenFileIsWaitedFor(t *testing.T) {
	r := newRig(t)
	const whole = `{"context": {"commit": "a"}, "benchmarks": [{"name": "B", "real_time": 12, "cpu_time": 12, "time_unit": "ns"}]}`
	for _, n := range []int{0, 10, 75} {
		r.write("r.json", whole[:n])
		r.pass(r.config.IncompleteTimeout.Duration / 2)
		r.expect("")
	}
	r.pass(r.config.IncompleteTimeout.Duration)
	r.expect("!r.json")
	r.write("r.json", whole)
	r.pass(time.Second)
	r.expect("[a]")
}

func TestALastLineWithNoBreakCountsAfterAWhile(t *testing.T) {
	r := newRig(t)
	r.write("r.lp", result("a")+strings.TrimSpace(result("b")))
	r.pass(time.Second)
	r.expect("[a]")
	r.pass(lastLinePatience)
	r.expect("[a] [b]")
}

func TestSinksWaitUntilGoTestHasFinished(t *testing.T) {
	r := newRig(t)
	var content string
	for _, more := range []string{"pkg: p\nBenchmarkA \t1\t30 ns/op\nBenchmarkA \t", "1\t10 ns/op\n", "BenchmarkA \t", "1\t10 ns/op\nPASS\n"} {
		content += more
		r.write("go.txt", content)
		r.pass(time.Second)
		r.pass(time.Minute)
		pending, err := r.ledger.Deliveries.Pending(t.Context(), "sink")
		if err != nil || len(pending) != 1 || pending[0].HeldUntil.IsZero() != strings.Contains(more, "PASS") {
			t.Fatalf("after %q: got %+v and error %v", more, pending, err)
		}
	}
}

func TestAFileThatChangesAfterARescanSettlesFirst(t *testing.T) {
	r := newRig(t)
	r.write("r.lp", result("a"))
	r.scan(".", r.now)
	r.write("r.lp", result("longer"))
	r.readDue(t.Context(), r.now.Add(settleTime))
	r.expect("")
	r.pass(time.Second)
	r.expect("[longer]")
}

func TestSidecarsReachTheFilesBelowThem(t *testing.T) {
	r := newRig(t)
	r.write("s/deep/r.lp", "w time_seconds=1\n")
	r.pass(time.Second)
	r.expect("[]")
	r.write("s/benchtail.json", `{"commit": "a"}`)
	r.pass(time.Second)
	r.expect("[a]")

	r.write("t/benchtail.json", `{"comit": "b"}`)
	r.write("t/r.lp", result("c"))
	r.pass(time.Second)
	r.expect("[a] !t/r.lp")
	r.must(os.Remove(filepath.Join(r.dir, "t/benchtail.json")))
	r.pass(time.Second)
	r.expect("[a] [c]")
}

func TestDeletingRemovesRejectionsButNoResults(t *testing.T) {
	r := newRig(t)
	r.write("s/good.lp", result("a"))
	r.write("s/bad.json", "just some words\n")
	r.pass(time.Second)
	r.expect("[a] !s/bad.json")
	r.must(os.RemoveAll(filepath.Join(r.dir, "s")))
	r.pass(time.Second)
	r.expect("[a]")
}

func TestCompleteLinesCountWhileTheLastIsUnfinished(t *testing.T) {
	r := newRig(t)
	content := result("a") + result("b") + result("c")
	for _, step := range []struct {
		size int
		want string
	}{{5, ""}, {len(result("a")) + 3, "[a]"}, {len(content) - 1, "[a] [b]"}, {len(content), "[a] [b] [c]"}} {
		r.write("r.lp", content[:step.size])
		r.pass(time.Second)
		r.expect(step.want)
	}
	if head, _ := r.ledger.Head(); head != 3 {
		t.Errorf("got %d journal entries for 3 lines", head)
	}
}

func TestAMovedFileKeepsItsLabelsAndItsPlace(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("moves are known by their inodes on Linux only")
	}
	r := newRig(t)
	move := func(from, to string) { r.must(os.Rename(filepath.Join(r.dir, from), filepath.Join(r.dir, to))) }
	r.write("s/benchtail.json", `{"commit": "a"}`)
	r.write("s/r.lp", "w time_seconds=1\n")
	r.pass(time.Second)

	// It is rotated with a line that has not been read yet.
	r.write("s/r.lp", "w time_seconds=1\nv time_seconds=1\n")
	move("s/r.lp", "s/older.lp")
	r.pass(time.Second)
	r.write("s/benchtail.json", `{"commit": "b"}`)
	move("s/older.lp", "s/oldest.lp")
	r.write("s/r.lp", "w time_seconds=2\n")
	r.pass(time.Second)
	move("s", "archive")
	r.pass(time.Second)
	r.expect("[a] [b]")
	if got := r.ledger.Run(1).Results; got != 2 {
		t.Errorf("the first run has %d results, want 2", got)
	}
}

func TestLinksDoNotLeadOutside(t *testing.T) {
	r := newRig(t)
	outside := filepath.Join(t.TempDir(), "r.lp")
	r.must(os.WriteFile(outside, []byte(result("a")), 0o600))
	r.must(os.Symlink(outside, filepath.Join(r.dir, "link.lp")))
	r.pass(time.Second)
	r.expect("!link.lp")
}

func TestEventsBringNewFoldersAndRenames(t *testing.T) {
	r := newRig(t)
	r.write("there.lp", result("a"))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Tailer.Run(ctx) })
	defer running.Wait()
	defer cancel()
	<-r.CaughtUp()
	r.expect("[a]")

	await := func(want string) {
		t.Helper()
		for _, grown := r.ledger.Head(); r.state() != want; _, grown = r.ledger.Head() {
			select {
			case <-grown:
			case <-time.After(time.Minute):
				r.expect(want)
			}
		}
	}
	r.write("s/new/deep/r.lp", result("b"))
	await("[a] [b]")
	r.write("s/.staging/r.lp", result("c"))
	r.must(os.Rename(filepath.Join(r.dir, "s/.staging"), filepath.Join(r.dir, "s/done")))
	await("[a] [b] [c]")
	r.must(os.Rename(filepath.Join(r.dir, "s/new"), filepath.Join(r.dir, "s/old")))
	r.write("s/old/deep/more.lp", result("d"))
	await("[a] [b] [c] [d]")
	r.write("s/old/deep/last.lp", result("e"))
	await("[a] [b] [c] [d] [e]")
}
