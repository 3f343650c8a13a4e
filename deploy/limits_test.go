package deploy_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// memoryCapMB is what no input may take the daemon past, with the default limits.
const memoryCapMB = 1000

// csvOf returns a table of at least the given size, with that many workloads to a commit.
func csvOf(mib, workloads int) []byte {
	file := []byte("commit,workload,time_ns\n")
	for i := 0; len(file) < mib<<20; i++ {
		file = fmt.Appendf(file, "%07x,w%d,%d\n", i/workloads, i%workloads, 100+i%7)
	}
	return file
}

// artifactWithLogs returns an archive with one result and a gigabyte of logs.
func artifactWithLogs(t *testing.T) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	add := func(name string, content []byte) {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write(content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	const line = "[ 42%] Building CXX object src/CMakeFiles/core.dir/parser.cpp.o\n"
	log := bytes.Repeat([]byte(line), 200e6/len(line))
	for i := range 5 {
		add(fmt.Sprint(i, ".log"), log)
	}
	add("results.lp", []byte("in-artifact,commit=a time_ms=1\n"))
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestNoInputTakesTheDaemonDown(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads the peak memory from /proc")
	}
	t.Parallel()
	feedLargeInputs(t, func(what, format string, args ...any) { t.Log(what, fmt.Sprintf(format, args...)) })
}

// feedLargeInputs reports the peak memory after each input, and how long another suite's drops waited.
func feedLargeInputs(t *testing.T, report func(what, format string, args ...any)) {
	d := plainBuild.newDaemon(t)
	benchHistory{workloads: 500, commits: 100, end: time.Now()}.write(t, d.drops)
	d.start(t)

	others := 0
	// survives has another suite drop files until the input has been dealt with.
	survives := func(name string, done func() bool) {
		var longest time.Duration
		start := time.Now()
		eventuallyEqual(t, name, true, func() bool {
			others++
			began := time.Now()
			writeFile(t, filepath.Join(d.drops, "other", fmt.Sprint(others, ".lp")), fmt.Appendf(nil, "w,commit=%d time_ms=1\n", others))
			until(t, "another suite's drop", 20*time.Millisecond, func() bool {
				return len(d.query(t, fmt.Sprintf(`last_over_time(bench_result_seconds{suite="other", commit="%d"}[1h])`, others), time.Now().Add(time.Minute))) > 0
			})
			longest = max(longest, time.Since(began))
			return done()
		})
		peak := d.peakMB(t)
		if report(name, "%.0f s; peak %.0f MB so far; another suite's drop took at most %.1f s", time.Since(start).Seconds(), peak, longest.Seconds()); peak > memoryCapMB {
			t.Errorf("%s took the daemon to %.0f MB", name, peak)
		}
	}
	drops := func(name string, content []byte, route, want string) {
		path := filepath.Join(d.drops, "large", name)
		writeFile(t, path+".tmp", content)
		if err := os.Rename(path+".tmp", path); err != nil {
			t.Fatal(err)
		}
		survives(name, func() bool {
			_, reply := d.request(t, http.MethodGet, route, nil)
			_, about, _ := strings.Cut(string(reply), name)
			about, _, _ = strings.Cut(about, "rejected_at")
			return strings.Contains(about, want) || route != runsRoute && strings.Contains(string(reply), want)
		})
	}
	drops("100-mib.csv", csvOf(100, 2652), runsRoute, "(limits.")
	drops("250-mib.csv", csvOf(250, 2652), runsRoute, "(limits.")
	drops("5-million-workloads.csv", csvOf(100, 5e6), runsRoute, "(limits.")
	drops("a-year.csv", csvOf(16, 2652), "/api/v1/label/suite/values", `"large"`)
	drops("artifact.zip", artifactWithLogs(t), "/api/v1/label/workload/values", "in-artifact")

	for expr, times := range map[string]int{
		`max_over_time(bench_latest_seconds[1y:1ms])`:                             1,
		`count(count_over_time(bench_result_seconds[1y]))`:                        6,
		`quantile_over_time(0.5, last_over_time(bench_track_seconds[1y])[1y:1d])`: 6,
	} {
		var asking sync.WaitGroup
		for range times {
			asking.Go(func() { _, _ = d.time(instant(expr, time.Now())) }) // It may be refused.
		}
		answered := make(chan struct{})
		go func() { asking.Wait(); close(answered) }()
		survives(expr, func() bool {
			select {
			case <-answered:
				return true
			default:
				return false
			}
		})
	}

	d.terminate(t)
	// A start tries each rejected file again, and one is enough to show what that costs.
	for _, name := range []string{"100-mib.csv", "5-million-workloads.csv"} {
		if err := os.Remove(filepath.Join(d.drops, "large", name)); err != nil {
			t.Fatal(err)
		}
	}
	d.start(t)
	survives("a restart", func() bool { return true })
}
