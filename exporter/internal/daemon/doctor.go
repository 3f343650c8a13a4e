package daemon

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/sink"
)

// diagnose checks everything that a result passes through: the folders, the
// ledger, the suites' histories and each sink.
func (o *Options) diagnose(ctx context.Context, l *ledger.Ledger, past *history.History, sinks []*sink.Sink) []api.Finding {
	var (
		ofSinks = make([][]api.Finding, len(sinks))
		checks  sync.WaitGroup
	)
	for i, s := range sinks {
		checks.Go(func() { ofSinks[i] = s.Examine(ctx, time.Now()) })
	}
	own := []api.Finding{
		finding("drop folder", "readable", "let the daemon's user read all of --drops", func() (string, error) { return countFiles(o.DropsDir) }),
		finding("drop folder", "results", `run "benchtail runs" to see them all`, func() (string, error) {
			rejected, err := l.Rejections(ctx)
			if len(rejected) > 0 {
				err = fmt.Errorf("%s rejected, such as %s", display.Count(len(rejected), "file"), rejected[0].Cause)
			}
			return "no file is rejected", err
		}),
		finding("data folder", "writable", "make room in --data, and let the daemon's user write there", func() (string, error) {
			return "there is room to write", tryWriting(o.DataDir)
		}),
		finding("ledger", "integrity", "stop the daemon, and put a backup in the place of ledger.db", func() (string, error) {
			return "no damage was found", l.Check(ctx)
		}),
	}
	for _, w := range past.Refresh(ctx).Warnings() {
		own = append(own, api.Finding{Subject: "suite " + w.Suite, Check: w.Topic, Verdict: api.FindingNote, Detail: w.Problem, Advice: w.Advice})
	}
	if len(sinks) == 0 {
		own = append(own, api.Finding{Subject: "sinks", Check: "any", Verdict: api.FindingOK, Detail: "there is none: history is read from benchtail itself"})
	}
	checks.Wait()
	return append(own, slices.Concat(ofSinks...)...)
}

func finding(subject, name, advice string, check func() (detail string, err error)) api.Finding {
	detail, err := check()
	if err != nil {
		return api.Finding{Subject: subject, Check: name, Verdict: api.FindingFault, Detail: err.Error(), Advice: advice}
	}
	return api.Finding{Subject: subject, Check: name, Verdict: api.FindingOK, Detail: detail}
}

func countFiles(dir string) (string, error) {
	files := 0
	err := fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files++
		}
		return err
	})
	return "it has " + display.Count(files, "file"), err
}

// tryWriting writes and removes a temporary file about the size of a large drop.
func tryWriting(dir string) error {
	f, err := os.CreateTemp(dir, "doctor-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if _, err := f.Write(make([]byte, 4<<20)); err != nil {
		return err
	}
	return f.Sync()
}
