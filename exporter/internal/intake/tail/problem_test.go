package tail

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// run runs the tailer until the test ends.
func (r *rig) run() {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Tailer.Run(ctx) })
	r.Cleanup(func() { cancel(); running.Wait() })
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("%s: it did not happen; the ledger holds %q", what, r.state())
		}
	}
}

func TestAFolderThatIsGoneIsAProblemUntilItReturns(t *testing.T) {
	r := newRig(t)
	r.dir = filepath.Join(r.dir, "drops")
	r.write("r.lp", result("a"))
	r.run()
	<-r.CaughtUp()
	r.must(r.Problem())
	r.must(os.RemoveAll(r.dir))
	r.await("a problem", func() bool { return errors.Is(r.Problem(), fs.ErrNotExist) })
	r.write("s/r.lp", result("b"))
	r.await("recovery", func() bool { return r.Problem() == nil && r.state() == "[a] [b]" })
	r.write("s/more.lp", result("c"))
	r.await("events again", func() bool { return r.state() == "[a] [b] [c]" })
}

func TestAnUnreadablePartIsAProblem(t *testing.T) {
	r := newRig(t)
	r.write("s/r.lp", result("a"))
	part := filepath.Join(r.dir, "s")
	r.must(os.Chmod(part, 0))
	_, err := os.ReadDir(part)
	r.pass(time.Second)
	r.must(os.Chmod(part, 0o700))
	if err == nil {
		t.Skip("this user can read any folder")
	}
	if err := r.Problem(); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), part) {
		t.Errorf("got the problem %v", err)
	}
	r.pass(time.Second)
	r.must(r.Problem())
	r.expect("[a]")
}
