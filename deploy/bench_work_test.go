package deploy_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/prometheus/prompb"

	"github.com/benchtail/benchtail/exporter/series"
)

// A benchHistory is a generated year of Google Benchmark files, one for each
// commit.
type benchHistory struct {
	workloads, commits int
	end                time.Time
}

const (
	benchSuite = "compile"
	// extraCommits is the number of commits that are added one at a time after the
	// history is imported.
	extraCommits = 10
)

func (w benchHistory) workload(i int) string { return fmt.Sprintf("Case%d/512", i) }

// file returns the results of one commit, with 1% noise. Every hundredth workload
// gets slower somewhere in the history, and each extra commit makes one workload
// much slower.
func (w benchHistory) file(commit int) []byte {
	random := rand.New(rand.NewPCG(1, uint64(commit)))
	at := w.end.Add(-time.Hour - 350*day/time.Duration(w.commits)*time.Duration(w.commits+extraCommits-commit))
	file := fmt.Appendf(nil, `{"context": {"date": %q, "host_name": "bench-01", "executable": "./bench", "commit": %q}, "benchmarks": [`,
		at.Format(time.RFC3339), commitHash(commit))
	for i := range w.workloads {
		nanos := float64(100+i) * (1 + 0.01*random.NormFloat64())
		if i%100 == 99 && commit >= 10+i*7%(w.commits-20) {
			nanos *= 1.2
		}
		if i < extraCommits && commit >= w.commits+i {
			nanos *= 3
		}
		if i > 0 {
			file = append(file, ',')
		}
		file = fmt.Appendf(file, `
    {
      "name": %[1]q,
      "family_index": %[2]d,
      "per_family_instance_index": 0,
      "run_name": %[1]q,
      "run_type": "iteration",
      "repetitions": 1,
      "repetition_index": 0,
      "threads": 1,
      "iterations": %[3]d,
      "real_time": %.16[4]e,
      "cpu_time": %.16[5]e,
      "time_unit": "ns"
    }`, w.workload(i), i, int(5e8/nanos), nanos, nanos*(0.99+0.001*random.NormFloat64()))
	}
	return append(file, "\n]}\n"...)
}

func (w benchHistory) path(drops string, commit int) string {
	return filepath.Join(drops, benchSuite, fmt.Sprintf("%05d.json", commit))
}

func (w benchHistory) write(t *testing.T, drops string) {
	for commit := range w.commits {
		writeFile(t, w.path(drops, commit), w.file(commit))
	}
}

// requests are remote-write bodies, ready to send.
type requests [][]byte

// record captures the remote-write requests for a daemon's history, in two lists:
// those with bench_result_* samples, and the rest.
func (d *daemon) record(t *testing.T, runs int) (results, rest requests) {
	var (
		mu      sync.Mutex
		batches [2]prompb.WriteRequest
		bodies  [2]requests
	)
	flush := func(i int) {
		plain, err := batches[i].Marshal()
		if err != nil {
			t.Error(err)
		}
		bodies[i], batches[i].Timeseries = append(bodies[i], slices.Clone(snappy.Encode(nil, plain))), nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req prompb.WriteRequest
		body, _ := io.ReadAll(r.Body)
		if plain, err := snappy.Decode(nil, body); err != nil || req.Unmarshal(plain) != nil {
			t.Error("the daemon sent an unreadable request")
		}
		mu.Lock()
		defer mu.Unlock()
		for _, s := range req.Timeseries {
			i := 1
			if strings.HasPrefix(s.Labels[0].Value, string(series.Result)) {
				i = 0
			}
			const batchSamples = 2000
			if batches[i].Timeseries = append(batches[i].Timeseries, s); len(batches[i].Timeseries) == batchSamples {
				flush(i)
			}
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()
	d.start(t, "--remote-write", server.URL)
	d.awaitDelivered(t, runs)
	d.terminate(t)
	flush(0)
	flush(1)
	return bodies[0], bodies[1]
}

// send posts the requests over some connections at once, and returns how long that took.
func (r requests) send(t *testing.T, db *tsdb, connections int) time.Duration {
	var senders sync.WaitGroup
	began := time.Now()
	for c := range connections {
		senders.Go(func() {
			for i := c; i < len(r); i += connections {
				resp, err := http.Post(db.url+"/api/v1/write", "application/x-protobuf", bytes.NewReader(r[i]))
				if err != nil {
					t.Error(err)
					return
				}
				if resp.Body.Close(); resp.StatusCode != http.StatusNoContent {
					t.Errorf("%s answered %s", db.name, resp.Status)
					return
				}
			}
		})
	}
	senders.Wait()
	return time.Since(began)
}

// until polls done at a fixed interval. Unlike eventually, it suits timing, and
// waits long enough for a large history.
func until(t *testing.T, what string, every time.Duration, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Minute); !done(); <-time.After(every) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (d *daemon) awaitDelivered(t *testing.T, runs int) {
	until(t, "delivery", 100*time.Millisecond, func() bool {
		var reply struct{ Sinks []sinkStatus }
		d.get(t, "/api/benchtail/v1/sinks", &reply)
		return reply.Sinks[0].Pending == 0
	})
	if got := len(d.runs(t)); got != runs {
		t.Fatalf("the ledger has %d runs, want %d", got, runs)
	}
}

// procField returns a numeric field of one of the process's files in /proc. It
// works only on Linux.
func (p *process) procField(t *testing.T, file, after string, index int) float64 {
	_, rest, _ := strings.Cut(string(readFile(t, filepath.Join("/proc", strconv.Itoa(p.cmd.Process.Pid), file))), after)
	return parseFloat(t, strings.Fields(rest)[index])
}

func (p *process) peakMB(t *testing.T) float64 {
	return p.procField(t, "status", "VmHWM:", 0) * 1024 / 1e6
}

func (p *process) cpuSeconds(t *testing.T) float64 {
	const user, system, ticksPerSecond = 11, 12, 100
	return (p.procField(t, "stat", ") ", user) + p.procField(t, "stat", ") ", system)) / ticksPerSecond
}
