package tail

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

// blockLarge returns the content of a large file, which cannot be read until release is called.
func (r *rig) blockLarge(commit string) (content string, release func()) {
	c := config.Default()
	c.Limits.ReadMemoryMiB = 1
	reader, err := ingest.NewReader(c, "")
	r.must(err)
	r.ingester.SetReader(reader)
	content = result(commit) + strings.Repeat("# padding\n", 30_000)
	v, err := r.ingester.Prepare(r.Context(), fstest.MapFS{"r": {Data: []byte(content)}}, "r", time.Now())
	r.must(err)
	return content, v.Close
}

func TestASlowFileHoldsUpOnlyItsOwnFolder(t *testing.T) {
	r := newRig(t)
	large, release := r.blockLarge("a")
	r.write("s/1.lp", large)
	r.write("s/2.lp", result("b"))
	r.write("t/3.lp", result("c"))
	r.run()
	r.await("the other folder", func() bool { return r.state() == "[c]" })
	reports, err := r.ingester.Upload(t.Context(), ingest.InMemory("r", []byte(result("d"))), "id", time.Now())
	r.must(err)
	r.must(reports[0].Err)
	select {
	case <-r.CaughtUp():
		t.Error("it has caught up with two files unread")
	default:
	}
	release()
	<-r.CaughtUp()
	r.expect("[a] [b] [c] [d]")
	if third := r.ledger.Run(3).Commit; third != "a" {
		t.Errorf("the third run is that of %s", third)
	}
}

func TestANewFileDoesNotOvertakeTheOneThatHadItsName(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("moves are known by their inodes on Linux only")
	}
	r := newRig(t)
	large, release := r.blockLarge("a")
	release()
	r.write("s/r.lp", large)
	r.write("archive/other.lp", result("b"))
	r.pass(time.Second)

	_, release = r.blockLarge("a")
	r.must(os.Rename(filepath.Join(r.dir, "s/r.lp"), filepath.Join(r.dir, "archive/r.lp")))
	r.write("s/r.lp", result("c"))
	r.scan(".", r.now)
	r.now = r.now.Add(time.Second)
	r.await("the new file's turn", func() bool {
		r.readDue(t.Context(), r.now)
		return !r.files["s/r.lp"].queued
	})
	release()
	r.pass(0)
	r.pass(time.Minute)
	r.expect("[a] [b] [c]")
}

func TestAnotherFolderGoesAheadOfABacklog(t *testing.T) {
	r := newRig(t)
	for _, names := range [][]string{{"s/1", "s/2", "log.1"}, {"s/3", "log", "t/1"}} {
		for _, name := range names {
			r.files[name] = new(file)
		}
		r.enqueue(names)
	}
	var order []string
	for _, e := range r.backlog {
		order = append(order, e.name)
	}
	if got := fmt.Sprint(order); got != "[t/1 s/1 s/2 log.1 s/3 log]" {
		t.Errorf("got the order %s", got)
	}
}
