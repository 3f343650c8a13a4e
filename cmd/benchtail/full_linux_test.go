package main

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFullDiskRefusesAndRecovers(t *testing.T) {
	t.Parallel()
	t.Run("tmpfs", func(t *testing.T) {
		t.Parallel()
		const size = 4 << 20
		data := t.TempDir()
		if err := unix.Mount("tmpfs", data, "tmpfs", 0, "size=4m"); err != nil {
			t.Skip("cannot mount a tmpfs:", err)
		}
		t.Cleanup(func() { check(t, unix.Unmount(data, unix.MNT_DETACH)) })
		ballast := filepath.Join(data, "ballast")
		checkFullDisk(t, data, func(*process) {
			if os.WriteFile(ballast, make([]byte, size), 0o600) == nil {
				t.Fatal("the disk did not fill")
			}
			// Leave a little room, so that a write fails half way through.
			info, err := os.Stat(ballast)
			check(t, err)
			check(t, os.Truncate(ballast, info.Size()-20<<10))
		}, func(*process) { check(t, os.Remove(ballast)) })
	})
	t.Run("quota", func(t *testing.T) {
		t.Parallel()
		limit := func(size uint64) func(*process) {
			return func(p *process) {
				check(t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
			}
		}
		checkFullDisk(t, t.TempDir(), limit(32<<10), limit(unix.RLIM_INFINITY))
	})
}

func checkFullDisk(t *testing.T, data string, fill, makeRoom func(*process)) {
	t.Helper()
	drops, scratch := t.TempDir(), t.TempDir()
	upload := filepath.Join(scratch, "upload.lp")
	check(t, os.WriteFile(filepath.Join(drops, "first.lp"), history(0, 1, 100), 0o600))
	check(t, os.WriteFile(upload, history(1, 2, 1000), 0o600))
	p := startProcess(t, drops, data)
	succeeds := func(want string, args ...string) {
		t.Helper()
		if out, err := p.run(args...); err != nil || !strings.Contains(out, want) {
			t.Fatalf("%s: got %q and error %v, want %q", args, out, err, want)
		}
	}
	eventually(t, "the first file", func() bool { return p.runs() == 1 })

	fill(p)
	const full = "the disk of the daemon's data folder is full"
	if status, reply := p.request(http.MethodPost, "/api/benchtail/v1/drops", bytes.NewReader(history(1, 2, 1000))); status != http.StatusInsufficientStorage {
		t.Errorf("an upload got %d %s", status, reply)
	}
	if out, err := p.run("push", upload, "--no-detect", "--retry-for", "0s"); err == nil || !strings.Contains(out, full) {
		t.Errorf("push said %q, with error %v", out, err)
	}
	check(t, os.WriteFile(filepath.Join(drops, "waiting.lp"), history(2, 3, 1000), 0o600))
	eventually(t, "the refusal of the dropped file", func() bool { return p.logged("file=waiting.lp") })
	succeeds("100", "query", "count(bench_latest_seconds)")
	succeeds(": 1 run,", "backup", filepath.Join(scratch, "during.db"))

	makeRoom(p)
	succeeds("Stored 1000 results", "push", upload, "--no-detect")
	eventually(t, "the file that waited", func() bool { return p.runs() == 3 })
	succeeds("2100", "query", "sum(count_over_time(bench_result_seconds[99y]))")
	succeeds(": 3 runs,", "backup", filepath.Join(scratch, "after.db")) // A backup checks every page of the database.
	p.terminate()
}
