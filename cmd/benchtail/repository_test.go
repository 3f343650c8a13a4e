//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// harness prints two Go benchmarks with 1% of noise, whose times are in the commit's file.
const harness = `read parse render < costs
[ "$parse" = broken ] && { echo 'syntax error' >&2; exit 2; }
noise() { echo $(( $1 + $1 * ($(od -An -N1 -tu1 /dev/urandom) - 128) / 12800 )); }
echo 'goos: linux'
echo BenchmarkParse | grep -Eq "$BENCHTAIL_FILTER" && echo "BenchmarkParse-8 100 $(noise $parse) ns/op"
echo BenchmarkRender | grep -Eq "$BENCHTAIL_FILTER" && echo "BenchmarkRender-8 100 $render ns/op"
echo PASS
`

// A repository has commits on master that are an hour apart, numbered from 1.
type repository struct {
	*testing.T
	dir    string
	hashes []string
}

func newRepository(t *testing.T, commits int, costs func(n int) string) repository {
	r := repository{T: t, dir: t.TempDir()}
	var script strings.Builder
	for n := 1; n <= commits; n++ {
		fmt.Fprintf(&script, "commit refs/heads/master\ncommitter author-%d <a@example.com> %d +0000\ndata <<E\nChange %d\nE\n",
			n, time.Now().Add(time.Duration(n-commits-1)*time.Hour).Unix(), n)
		fmt.Fprintf(&script, "M 644 inline costs\ndata <<E\n%s\nE\nM 644 inline bench.sh\ndata <<E\n%sE\n", costs(n), harness)
	}
	r.git("", "init", "-b", "master")
	r.git(script.String(), "fast-import", "--quiet")
	r.git("", "reset", "--hard")
	r.hashes = append([]string{""}, strings.Fields(r.git("", "rev-list", "--reverse", "master"))...)
	check(t, os.WriteFile(filepath.Join(r.dir, "costs"), []byte("an edit that is not committed\n"), 0o600))
	return r
}

func (r repository) git(input string, args ...string) string {
	r.Helper()
	cmd := exec.Command("git", append([]string{"-C", r.dir}, args...)...)
	cmd.Stdin, cmd.Env = strings.NewReader(input), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// state is all that a user would notice of the clone.
func (r repository) state() string {
	return r.git("", "status", "--branch", "--porcelain") + r.git("", "diff") + r.git("", "worktree", "list") + r.git("", "show-ref") + r.git("", "reflog", "--all")
}

func (r repository) command(p *process, args ...string) *exec.Cmd {
	cmd := binary(args...)
	cmd.Dir, cmd.Env = r.dir, append(cmd.Env, "BENCHTAIL_SERVER="+p.url)
	return cmd
}

// expect runs benchtail in the clone, and checks its exit status and that it prints some texts.
func (r repository) expect(p *process, status int, args []string, texts ...string) {
	r.Helper()
	cmd := r.command(p, args...)
	out, _ := cmd.CombinedOutput() // The status tells of any error.
	if cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(out), text) }) {
		r.Fatalf("%s: want the status %d and %q, got %v:\n%s", args, status, texts, cmd.ProcessState, out)
	}
}

// newReceiver returns the URL of a webhook, and the status and name of each alert that it has got.
func newReceiver(t *testing.T) (url string, got func() string) {
	var (
		mu   sync.Mutex
		list []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m struct{ Status, Alert string }
		if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		list = append(list, m.Status+" "+m.Alert)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(list, ", ")
	}
}

func TestFromACloneToTheCommitAndItsTeam(t *testing.T) {
	t.Parallel()
	r := newRepository(t, 100, func(n int) string {
		if n == 30 || n == 72 {
			return "broken"
		}
		return fmt.Sprint(10000+3000*(n/74), " 500")
	})
	before := r.state()
	parsers, parsersGot := newReceiver(t)
	graphics, graphicsGot := newReceiver(t)
	config := filepath.Join(t.TempDir(), "benchtail.yml")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `
detection:
  - {workload: "BenchmarkParse.*", min_change: 5%%, alert_labels: {team: parsers}}
  - {workload: "BenchmarkRender.*", alert_labels: {team: graphics}}
notify:
  - {match: {team: parsers}, url: %q}
  - {match: {team: graphics}, url: %q}
`, parsers, graphics), 0o600))
	p := startProcess(t, t.TempDir(), t.TempDir(), "--config", config)
	told := func(want string) {
		t.Helper()
		eventually(t, want, func() bool { return len(parsersGot()) >= len(want) })
		if parsersGot() != want || graphicsGot() != "" {
			t.Fatalf("its team got %q, and the other %q", parsersGot(), graphicsGot())
		}
	}
	const fired, resolved = "firing BenchmarkRegression", "resolved BenchmarkRegression"
	fields, span := strings.Fields, func(base, commit int) string { return r.hashes[base][:9] + ".." + r.hashes[commit][:9] }

	backfill := fields("backfill --suite s --last 100 --every 5 -- sh bench.sh")
	r.expect(p, 0, backfill, "[1/20] "+r.hashes[5][:9]+" Change 5", "left] "+r.hashes[100][:9], "syntax error", "results of 19 commits", "No results from 1 commit:\n  "+r.hashes[30][:9])
	told(fired)
	r.expect(p, 0, fields("steps"), span(70, 75))
	r.expect(p, 0, backfill, "Skipping 19 of 20")

	r.expect(p, 1, fields("bisect i1 -- echo BenchmarkParse-2 100 7 ns/op"), "does not show on this machine")
	r.expect(p, 0, fields("bisect i1 -- sh bench.sh"), r.hashes[72][:9]+" is skipped", r.hashes[74]+" author-74: Change 74")
	r.expect(p, 0, fields("steps"), span(73, 74))
	if p.runs() != 19 || r.state() != before {
		t.Errorf("there are %d runs, and the clone has gone from\n%s\nto\n%s", p.runs(), before, r.state())
	}

	r.expect(p, 0, fields("dismiss i1 --by first --note noise"), "dismissed")
	told(fired + ", " + resolved)
	r.expect(p, 0, fields("reopen i1 --by second --note real"), "open, alerting", span(73, 74), "dismissed by first", `"noise"`)
	told(fired + ", " + resolved + ", " + fired)
	if _, page := p.request(http.MethodGet, "/incidents/i1", nil); !strings.Contains(page, "<b>dismissed</b> by first") || !strings.Contains(page, "author-74") {
		t.Errorf("the page is %s", page)
	}
}

func TestBackfillTakesTagsAndFilesAndKeepsToItsTime(t *testing.T) {
	t.Parallel()
	r, p := newRepository(t, 4, func(n int) string { return fmt.Sprint(n, "00 1") }), startProcess(t, t.TempDir(), t.TempDir())
	for n, tag := range []string{"v1.9.0", "v1.10.0-rc1", "v1.10.0", "nightly"} {
		r.git("", "tag", tag, r.hashes[n+1])
	}
	// The second tag writes no file, and must not get that of the first.
	script := `echo '*.txt' > .gitignore; grep -q 200 costs || sh bench.sh > out.txt`
	r.expect(p, 0, append(strings.Fields("backfill --suite s --tags v* --results *.txt -- sh -c"), script), "[1/3] v1.9.0", "results of 2 commits", "v1.10.0-rc1: the command wrote no file")
	r.expect(p, 0, []string{"runs"}, "releases", "v1.9.0", "v1.10.0")
	r.expect(p, 1, strings.Fields("backfill --suite s --last 1 --timeout 50ms -- sleep 600"), "took more than 50ms")
	r.expect(p, 1, strings.Fields("backfill --suite s --last 1 -- echo hello"), "holds no results")
	r.expect(p, 1, strings.Fields("backfill --suite s --results ../* -- true"), "must be a relative path")
}

func TestAnInterruptedBackfillLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			if sig == syscall.SIGHUP && signal.Ignored(sig) {
				t.Skip("under nohup, the command ignores it too")
			}
			interruptBackfill(t, sig)
		})
	}
}

func interruptBackfill(t *testing.T, sig os.Signal) {
	t.Parallel()
	r, p := newRepository(t, 2, func(int) string { return "1 1" }), startProcess(t, t.TempDir(), t.TempDir())
	before, temp, pipe := r.state(), t.TempDir(), filepath.Join(t.TempDir(), "pipe")
	check(t, syscall.Mkfifo(pipe, 0o600))
	cmd := r.command(p, "backfill", "--suite", "s", "--", "sh", "-c", `sleep 600 > "$0"; true`, pipe)
	cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	check(t, cmd.Start())
	child, err := os.Open(pipe) // It opens once the command's child has started, and ends with it.
	check(t, err)
	defer child.Close()
	check(t, cmd.Process.Signal(sig))
	_, err = io.ReadAll(child)
	check(t, err)
	failure := cmd.Wait()
	if left, _ := os.ReadDir(temp); failure == nil || len(left) > 0 || r.state() != before {
		t.Errorf("it ended with %v, and left %v and\n%s", failure, left, r.state())
	}
}

func TestBisectDoesNotNarrowAStepThatTwoCommitsMade(t *testing.T) {
	t.Parallel()
	r := newRepository(t, 60, func(n int) string { return fmt.Sprint("1000 ", 1000+240*(n/37)+260*(n/39)) })
	p := startProcess(t, t.TempDir(), t.TempDir())
	span := func(base, commit int) string { return r.hashes[base][:9] + ".." + r.hashes[commit][:9] }
	r.expect(p, 0, strings.Fields("backfill --suite s --last 60 --every 5 -- sh bench.sh"))
	eventually(t, "the step", func() bool {
		out, _ := r.command(p, "steps").Output() // A failure prints no range.
		return strings.Contains(string(out), span(35, 40))
	})
	// A command that misses the second commit gives a wrong finding, which the next search must take back.
	r.expect(p, 0, []string{"bisect", "i1", "--", "sh", "-c", "sh bench.sh | sed s/1500/1240/"}, "Change 37")
	r.expect(p, 0, []string{"steps"}, span(36, 37))
	r.expect(p, 1, strings.Fields("bisect i1 -- sh bench.sh"), "made part of it", "Change 39", "More of it came in "+span(35, 38), "is not narrowed")
	r.expect(p, 0, []string{"steps"}, span(35, 40))
}
