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
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/alerting"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/sink"
)

// diagnose runs the health checks, and adds what takes time to find out: about the
// folders, the ledger, the suites' histories and each sink.
func (o *Options) diagnose(ctx context.Context, checks *health.List, l *ledger.Ledger, past *history.History, alerter *alerting.Alerter, sinks []*sink.Sink) []api.Finding {
	var (
		ofSinks = make([][]api.Finding, len(sinks))
		exams   sync.WaitGroup
	)
	for i, s := range sinks {
		exams.Go(func() { ofSinks[i] = s.Examine(ctx, time.Now()) })
	}
	probes := map[string]func() (string, error){
		checkReadable:  func() (string, error) { return countFiles(o.DropsDir) },
		checkWritable:  func() (string, error) { return "there is room to write", tryWriting(o.DataDir) },
		checkIntegrity: func() (string, error) { return "no damage was found", l.Check(ctx) },
	}
	var own []api.Finding
	for _, r := range checks.Run(time.Now()) {
		if probe := probes[r.Name]; probe != nil && r.Err == nil {
			r.OK, r.Err = probe()
		}
		// A sink's own examination says more.
		if r.Name != checkDelivery {
			own = append(own, finding(r))
		}
		if r.Name == checkReadable {
			own = append(own, finding(rejectedFiles(ctx, l)))
		}
	}
	for _, w := range past.Refresh(ctx).Warnings() {
		own = append(own, api.Finding{Subject: "suite " + w.Suite, Check: w.Topic, Verdict: api.FindingNote, Detail: w.Problem, Advice: w.Advice})
	}
	// With destinations, this is a health check. Without, the daemon cannot know whether rules deliver them.
	if err := alerter.Unrouted(); err != nil && len(alerter.Destinations()) == 0 {
		own = append(own, api.Finding{
			Subject: "alerts", Check: "destinations", Verdict: api.FindingNote, Detail: err.Error(),
			Advice: "add an entry to notify, unless Prometheus, vmalert or Grafana evaluates the rules",
		})
	}
	if len(sinks) == 0 {
		own = append(own, api.Finding{Subject: "sinks", Check: "any", Verdict: api.FindingOK, Detail: "there is none: history is read from benchtail itself"})
	}
	exams.Wait()
	return append(own, slices.Concat(ofSinks...)...)
}

func finding(r health.Result) api.Finding {
	if r.Err != nil {
		return api.Finding{Subject: r.Subject, Check: r.Name, Verdict: api.FindingFault, Detail: r.Err.Error(), Advice: r.Advice}
	}
	return api.Finding{Subject: r.Subject, Check: r.Name, Verdict: api.FindingOK, Detail: r.OK}
}

// rejectedFiles is not among the health checks, since it has an alert and a list of its own.
func rejectedFiles(ctx context.Context, l *ledger.Ledger) health.Result {
	rejected, err := l.Rejections(ctx)
	if len(rejected) > 0 {
		err = fmt.Errorf("%s rejected, such as %s", display.Count(len(rejected), "file"), rejected[0].Cause)
	}
	return health.Result{Err: err, Check: health.Check{Subject: "drop folder", Name: "results", OK: "no file is rejected", Advice: `run "benchtail runs" to see them all`}}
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
