package deploy_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/series"
)

// TestBench is what "make bench" runs. It prints measurements and applies no
// thresholds: it fails only if the servers disagree or a result is lost.
func TestBench(t *testing.T) {
	if os.Getenv("BENCHTAIL_BENCH") == "" {
		t.Skip(`"make bench" runs it`)
	}
	workloads, err := strconv.Atoi(cmp.Or(os.Getenv("BENCHTAIL_WORKLOADS"), "2652"))
	if err != nil {
		t.Fatal(err)
	}
	usual := benchHistory{workloads: workloads, commits: 365, end: time.Now()}
	d := plainBuild.newDaemon(t)
	usual.write(t, d.drops)
	own := d.measureImport(t, usual)
	d.terminate(t)
	report("ledger", "%.0f MB with the files, %.1f bytes a result", sizeMB(t, d.data), sizeMB(t, d.data)*1e6/float64(2*usual.workloads*usual.commits))

	recorded := sync.OnceValues(func() (requests, requests) { return d.record(t, usual.commits) })
	t.Run("peers", func(t *testing.T) {
		results, rest := recorded()
		d.measureBesidePeers(t, own, results, rest)
	})
	t.Run("sending", func(t *testing.T) {
		results, rest := recorded()
		for _, kind := range []string{kindVictoria, kindPrometheus} {
			t.Run(kind, func(t *testing.T) { d.measureSending(t, usual, kind, slices.Concat(results, rest)) })
		}
	})
	t.Run("alone", func(t *testing.T) {
		began := time.Now()
		d.start(t)
		report("restart", "ready after %.2f s", time.Since(began).Seconds())
		d.measureGrowth(t, "usual", usual)
		d.measurePages(t)
		d.measurePushes(t, usual)
	})
	t.Run("idle", measureIdle)
	t.Run("limits", func(t *testing.T) { feedLargeInputs(t, report) })
	for name, w := range map[string]benchHistory{
		"workloads": {10 * usual.workloads, usual.commits, usual.end},
		"commits":   {usual.workloads, 10 * usual.commits, usual.end},
		"both":      {10 * usual.workloads, 10 * usual.commits, usual.end},
	} {
		t.Run("tenfold-"+name, func(t *testing.T) {
			if name == "both" && os.Getenv("BENCHTAIL_HUNDREDFOLD") == "" {
				t.Skip("it needs 40 GB of temporary space: set BENCHTAIL_HUNDREDFOLD to run it")
			}
			d := plainBuild.newDaemon(t)
			w.write(t, d.drops)
			took := d.measureImport(t, w).took
			d.measureGrowth(t, "tenfold "+name, w)
			report("tenfold "+name, "import %.1f times the usual; peak %.0f MB", took.Seconds()/own.took.Seconds(), d.peakMB(t))
		})
	}
}

func report(what, format string, args ...any) {
	fmt.Printf("%-28s %s\n", what, fmt.Sprintf(format, args...))
}

func sizeMB(t *testing.T, dir string) (mb float64) {
	if err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			mb += float64(info.Size()) / 1e6
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return mb
}

type cost struct {
	took   time.Duration
	peakMB float64
}

// measureImport starts the daemon on files that it has not seen.
func (d *daemon) measureImport(t *testing.T, w benchHistory) cost {
	began := time.Now()
	d.process = startProcess(t, d.binary, "serve", "--drops", d.drops, "--data", d.data, "--listen", d.addr)
	d.await(t, d.url+"/-/healthy", "")
	until(t, "the import", 50*time.Millisecond, func() bool {
		status, _ := d.request(t, http.MethodGet, "/-/ready", nil)
		return status == http.StatusOK && len(d.steps(t)) >= 2*(w.workloads/100)
	})
	c := cost{time.Since(began), d.peakMB(t)}
	if got := len(d.runs(t)); got != w.commits {
		t.Fatalf("the ledger has %d runs, want %d", got, w.commits)
	}
	report("import", "%d workloads, %d commits: %.1f s, peak %.0f MB", w.workloads, w.commits, c.took.Seconds(), c.peakMB)
	return c
}

// measureSending times sending the history to a server. It also reports the
// server's memory and disk use, for sizing one.
func (d *daemon) measureSending(t *testing.T, w benchHistory, kind string, all requests) {
	db := readyTSDB(t, kind)
	db.startInUse(t)
	bare := all.send(t, db, 1)
	db.kill()

	db = readyTSDB(t, kind)
	db.startInUse(t)
	// The sink starts with the daemon, and reads nothing back until it has sent all.
	began := time.Now()
	d.start(t, withSinks(t, 30*time.Second, db.reachedAt(db.url))...)
	d.awaitDelivered(t, w.commits)
	sent := time.Since(began)
	until(t, "the read-back", time.Second, func() bool { return d.sink(t, kind).State == "equal" })
	report("sending to "+kind, "%.1f s, %.2f times a bare sender's %.1f s; read back after %.0f s; server peak %.0f MB, %.0f MB on disk",
		sent.Seconds(), sent.Seconds()/bare.Seconds(), bare.Seconds(), time.Since(began).Seconds(), db.peakMB(t), sizeMB(t, db.data))
}

// startInUse starts the server. A Prometheus also gets a current sample, as any
// that scrapes has, which makes all history out of order.
func (db *tsdb) startInUse(t *testing.T) {
	if db.start(t); db.kind == kindPrometheus {
		db.advance(t, time.Now())
	}
}

// meanwhile repeats a query in the background until stop is called, which returns
// the longest response time.
func (d *daemon) meanwhile(t *testing.T, expr string) (stop func() time.Duration) {
	done, longest := make(chan struct{}), make(chan time.Duration)
	go func() {
		var most time.Duration
		for {
			select {
			case <-done:
				longest <- most
				return
			case <-time.After(100 * time.Millisecond):
				took, err := d.time(instant(expr, time.Now()))
				if most = max(most, took); err != nil {
					t.Error(err)
				}
			}
		}
	}()
	return func() time.Duration {
		close(done)
		return <-longest
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// measureGrowth times the operations that should not slow down as the ledger
// grows.
func (d *daemon) measureGrowth(t *testing.T, name string, w benchHistory) {
	until(t, "rest", 0, func() bool {
		before := d.cpuSeconds(t)
		<-time.After(time.Second)
		return d.cpuSeconds(t)-before < 0.1
	})
	expr := fmt.Sprintf(`bench_result_seconds{workload=%q, measure="time"}[1y]`, w.workload(w.workloads/2))
	report(name+": one workload", "its year in %.1f ms", d.best(t, instant(expr, time.Now())).Seconds()*1e3)
	scrape := func(when string) {
		began := time.Now()
		_, page := d.request(t, http.MethodGet, "/metrics", nil)
		report(name+": a scrape", "%.2f s, %.1f MB, %s", time.Since(began).Seconds(), float64(len(page))/1e6, when)
	}
	scrape("the first since the start")

	times := map[string][]time.Duration{}
	stop := d.meanwhile(t, expr)
	for i := range extraCommits {
		file := w.file(w.commits + i)
		<-time.After(time.Second) // Drops that follow at once are judged together, as an import.
		began, way := time.Now(), []string{"the drop folder", "upload"}[i%2]
		if way != "upload" {
			writeFile(t, w.path(d.drops, w.commits+i), file)
		} else {
			d.upload(t, file)
		}
		until(t, "the verdict", 10*time.Millisecond, func() bool {
			return len(d.query(t, fmt.Sprintf("%s{workload=%q, commit=%q}", series.StepInfo, w.workload(i), commitHash(w.commits+i)), time.Now())) > 0
		})
		times[way] = append(times[way], time.Since(began))
	}
	report(name+": one more drop", "judged after %.2f s by the drop folder and %.2f s by upload (medians of %d); queries meanwhile took at most %.0f ms",
		median(times["the drop folder"]).Seconds(), median(times["upload"]).Seconds(), extraCommits/2, stop().Seconds()*1e3)
	scrape("the first since those drops")
}

func (d *daemon) upload(t *testing.T, file []byte) {
	reply, err := http.Post(d.url+"/api/benchtail/v1/drops?suite="+benchSuite, "", bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if reply.Body.Close(); reply.StatusCode != http.StatusOK {
		t.Fatalf("an upload got %s", reply.Status)
	}
}

func (d *daemon) measurePages(t *testing.T) {
	for _, page := range []string{"/", "/incidents/i1", "/runs/r365", "/suite?name=" + benchSuite, "/compare?base=r360&head=r365"} {
		path, query, _ := strings.Cut(page, "?")
		form, _ := url.ParseQuery(query)
		began := time.Now()
		if status, body := d.request(t, http.MethodGet, path, form); status != http.StatusOK {
			t.Errorf("%s: status %d: %.200s", page, status, body)
		}
		report("the page", "%.0f ms for %s", time.Since(began).Seconds()*1e3, page)
	}
}

func (d *daemon) measurePushes(t *testing.T, w benchHistory) {
	const runners = 50
	var (
		dir, before = t.TempDir(), len(d.runs(t))
		pushes      []*exec.Cmd
		running     sync.WaitGroup
	)
	for i := range runners {
		path := filepath.Join(dir, fmt.Sprint(i), "results.json")
		writeFile(t, path, w.file(i))
		// Allow no time for retries, so that a refused upload fails the test.
		push := exec.CommandContext(t.Context(), d.binary, "push", "--server", d.url, "--retry-for", "1ms",
			"--suite", benchSuite, "--branch", "nightly", "--commit", commitHash(-1-i), path)
		push.Dir, push.Env = dir, []string{}
		pushes = append(pushes, push)
	}
	stop := d.meanwhile(t, `topk(10, last_over_time(bench_track_seconds{measure="time"}[30d]))`)
	began := time.Now()
	for _, push := range pushes {
		running.Go(func() {
			if out, err := push.CombinedOutput(); err != nil {
				t.Errorf("a push failed: %v\n%s", err, out)
			}
		})
	}
	running.Wait()
	took, longest := time.Since(began), stop()
	whole := slices.DeleteFunc(d.runs(t), func(r listedRun) bool { return r.Results != 2*w.workloads })
	if len(whole) != before+runners {
		t.Errorf("%d of %d pushes are in the ledger", len(whole)-before, runners)
	}
	report("50 runners at once", "%d stored in %.1f s; queries meanwhile took at most %.2f s", len(whole)-before, took.Seconds(), longest.Seconds())
}

// measureIdle measures the CPU cost of watching a large drop folder. The files are
// tiny, so that the import is quick.
func measureIdle(t *testing.T) {
	const files, perFolder, span = 100_000, 100, 2 * time.Minute
	d := plainBuild.newDaemon(t)
	for i := range files {
		writeFile(t, filepath.Join(d.drops, benchSuite, fmt.Sprint(i/perFolder), fmt.Sprint(i, ".lp")), fmt.Appendf(nil, "w,commit=%d time_ms=1\n", i/perFolder))
	}
	var served time.Duration
	ready := func() time.Duration {
		began := time.Now()
		d.process = startProcess(t, d.binary, "serve", "--drops", d.drops, "--data", d.data, "--listen", d.addr)
		d.await(t, d.url+"/-/healthy", "")
		d.upload(t, fmt.Appendf(nil, "w,commit=%d time_ms=1\n", began.Unix()))
		d.query(t, "count("+string(series.Latest)+"_seconds)", time.Now())
		served = time.Since(began)
		until(t, "the import", 100*time.Millisecond, func() bool {
			status, _ := d.request(t, http.MethodGet, "/-/ready", nil)
			return status == http.StatusOK
		})
		return time.Since(began)
	}
	first := ready()
	d.terminate(t)
	again := ready()
	<-time.After(5 * time.Second)
	before := d.cpuSeconds(t)
	<-time.After(span)
	report("100,000 files", "idle at %.2f%% of a core over %v, in %.0f MB; read in %.0f s; after a restart, an upload and a query were served in %.2f s, and it was ready in %.1f s",
		100*(d.cpuSeconds(t)-before)/span.Seconds(), span, d.peakMB(t), first.Seconds(), served.Seconds(), again.Seconds())
}

// cores is the number of connections over which another server is sent samples, so
// that it can use all CPUs as benchtail does.
var cores = runtime.GOMAXPROCS(0)
